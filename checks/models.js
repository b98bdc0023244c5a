// Models that Blender makes for the checks, and ways to compare what comes back with them.

import assert from 'node:assert/strict';
import { blender, cpuVertices, read } from './tools.js';

/** In metres. It allows for 32-bit numbers and for the digits of an OBJ, on models a metre or two tall. */
export const ROUNDING = 2e-5;
const MATERIAL_TOLERANCE = 1e-3;

blender('blender_models.py');

/** Each model as Blender had it before the export. `blender_scene.py` has the fields. */
export const { prop, bottle, character } = JSON.parse(read('models.json').toString());

/**
 * What Blender finds in a GLB. Its field `played` has the vertices at each of `times` in the animation `action`.
 * @type {(glb: string, action?: string, times?: number[]) => any}
 */
export function importIntoBlender(glb, action = '', times = []) {
  blender('blender_describe.py', glb, ...times.map((seconds) => `${action}=${seconds}`));
  return JSON.parse(read('described.json').toString());
}

/** @type {(seconds: number, ...input: string[]) => number[][]} */
export function undulaPoints(seconds, ...input) {
  const numbers = cpuVertices(seconds, ...input);
  const points = [];
  for (let start = 0; start < numbers.length; start += 3) {
    points.push(numbers.slice(start, start + 3));
  }
  return points;
}

/** @type {(points: number[][], others: number[][]) => number} */
function farthestFrom(points, others) {
  let farthest = 0;
  for (const point of points) {
    let nearest = Infinity;
    for (const other of others) {
      let squares = 0;
      for (let axis = 0; axis < point.length; axis++) {
        squares += (point[axis] - other[axis]) ** 2;
      }
      nearest = Math.min(nearest, squares);
    }
    farthest = Math.max(farthest, nearest);
  }
  return Math.sqrt(farthest);
}

/**
 * Each program splits and orders vertices in its own way, so a point is compared with the nearest one of the other list.
 * @type {(points: number[][], others: number[][]) => number}
 */
export function gapBetween(points, others) {
  assert.ok(points.length > 0 && others.length > 0, 'there are no points to compare');
  return Math.max(farthestFrom(points, others), farthestFrom(others, points));
}

/** @type {(found: number[][], expected: number[][], allowed: number, about: string) => void} */
export function assertSamePoints(found, expected, allowed, about) {
  const gap = gapBetween(found, expected);
  assert.ok(gap <= allowed, `${about}: a point is ${gap} off, and ${allowed} is allowed`);
}

/** @type {(found: any, original: any) => void} */
export function assertSameMaterials(found, original) {
  assert.deepEqual(Object.keys(found.materials).sort(), Object.keys(original.materials).sort());
  for (const [name, expected] of Object.entries(original.materials)) {
    const material = found.materials[name];
    assert.equal(material.source, expected.source, `${name}'s colour comes from ${material.source}, not ${expected.source}`);
    assert.deepEqual(material.pixels, expected.pixels, `${name} has another picture`);
    for (const [key, value] of Object.entries(expected.numbers)) {
      assert.ok(Math.abs(material.numbers[key] - value) < MATERIAL_TOLERANCE, `${name}'s ${key} is ${material.numbers[key]}, not ${value}`);
    }
  }
}
