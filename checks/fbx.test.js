// FBX files that Blender exports, read by Undula.

import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertSameMaterials, assertSamePoints, character, importIntoBlender, prop, ROUNDING, undulaPoints } from './models.js';
import { attempt, folder, undula, validate } from './tools.js';

/** @type {(points: number[][], factor: number) => number[][]} */
const scaled = (points, factor) => points.map((point) => point.map((number) => number * factor));

/**
 * Copies a file to a folder of its own, away from its picture.
 * @type {(file: string) => string}
 */
function isolate(file) {
  const copy = join(`only_${file}`, file);
  mkdirSync(join(folder, `only_${file}`));
  copyFileSync(join(folder, file), join(folder, copy));
  return copy;
}

for (const { file, metres, points } of prop.exports) {
  test(`${file} has Blender's vertices, in metres with Y up`, () => {
    assertSamePoints(undulaPoints(0, file, '--max-edge', 'off'), scaled(points, metres), ROUNDING * metres, file);
  });
}

test("an effect's lengths are in metres, whatever units an FBX is written in", () => {
  const effect = ['-e', 'wave: amplitude=0.1, frequency=3', '--max-edge', 'off'];
  assertSamePoints(undulaPoints(0.3, 'prop_default.fbx', ...effect), undulaPoints(0.3, 'prop_metres.fbx', ...effect), ROUNDING, 'the wave');
});

for (const { file, metres } of character.exports) {
  test(`${file} has Blender's poses in each animation`, () => {
    for (const { action, seconds, points } of character.poses) {
      // Blender's exporter puts the armature's name before the action's.
      const found = undulaPoints(seconds, file, '--animation', `Rig|${action}`, '--max-edge', 'off');
      assertSamePoints(found, scaled(points, metres), ROUNDING * metres, `${action} at ${seconds} s`);
    }
  });
}

for (const [place, file] of [['beside it', 'prop_default.fbx'], ['inside it', isolate('prop_embedded.fbx')]]) {
  test(`an FBX keeps its hierarchy, its materials and a picture ${place}`, async () => {
    undula('bake', file, '--max-edge', 'off', '-o', 'prop.glb');
    await validate('prop.glb');
    const found = importIntoBlender('prop.glb');
    assert.deepEqual(found.objects, prop.objects);
    assertSameMaterials(found, prop);
    for (const [name, corners] of Object.entries(prop.corners)) {
      assertSamePoints(found.corners[name], corners, ROUNDING, `the corners and UVs of ${name}`);
    }
  });
}

test('an FBX whose picture is missing is read, with a warning that names the picture', () => {
  const { status, stderr } = attempt('bake', isolate('prop_default.fbx'), '-o', 'prop.glb');
  assert.equal(status, 0, stderr);
  assert.match(stderr, /^warning: .*label\.png/m);
});
