// What the checks share. `scripts/interop` sets the environment.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import validator from 'gltf-validator';
import { PNG } from 'pngjs';

export const folder = mkdtempSync(join(tmpdir(), 'undula-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

/** @type {(program: string, ...words: (string | number)[]) => string} */
export const run = (program, ...words) => execFileSync(program, words.map(String), { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

/** @type {(...words: (string | number)[]) => string} */
export const undula = (...words) => run(process.env.UNDULA ?? 'undula', ...words);

/**
 * Runs Undula, and returns all that it says, whether or not it succeeds.
 * @type {(...words: (string | number)[]) => { status: number | null, stdout: string, stderr: string }}
 */
export const attempt = (...words) => spawnSync(process.env.UNDULA ?? 'undula', words.map(String), { cwd: folder, encoding: 'utf8' });

/** @type {(script: string, ...words: (string | number)[]) => string} */
export const blender = (script, ...words) => run(process.env.BLENDER_PYTHON ?? 'python3', join(import.meta.dirname, script), ...words);

/** @type {(name: string) => Buffer} */
export const read = (name) => readFileSync(join(folder, name));

/** @type {(name: string, text: string | Uint8Array) => string} */
export const write = (name, text) => (writeFileSync(join(folder, name), text), name);

/** @type {{ name: string, kind: string, params: { name: string, type: string, default: unknown }[] }[]} */
export const effects = JSON.parse(undula('effects', '--json'));

/** An asymmetric loop of two seconds, on an object that turns. */
export const lopsided = write(
  'lopsided.toml',
  `[[object]]
  shape = "torus"
  texture = "builtin:checker"
  position = [0.3, 1, 0]
  scale = [2, 1, 1.5]
  rotation = { keys = [[0, [10, 0, 0]], [2, [10, 360, 0]]] }
  max_edge = "off"
  effect = [{ type = "wave" }, { type = "noise", speed = 6.2831853 }, { type = "snow" }]`,
);

/**
 * The CPU's vertices, three numbers each.
 * @type {(seconds: number, ...input: string[]) => number[]}
 */
export function cpuVertices(seconds, ...input) {
  undula('bake', ...input, '--time', seconds, '-o', 'still.obj');
  const lines = read('still.obj').toString().split('\n');
  return lines.filter((line) => line.startsWith('v ')).flatMap((line) => line.split(' ').slice(1, 4).map(Number));
}

const GLTF_ERROR = 0;

/**
 * Fails if the Khronos validator finds an error in a GLB.
 * @type {(name: string, about?: string) => Promise<void>}
 */
export async function validate(name, about = name) {
  const { issues } = await validator.validateBytes(new Uint8Array(read(name)));
  const errors = issues.messages.filter((message) => message.severity === GLTF_ERROR);
  assert.equal(issues.numErrors, 0, `${about}: ${JSON.stringify(errors.slice(0, 3))}`);
}

export const RENDER_SIDE = 64;

/**
 * Draws a small square picture, and returns a function that gives a pixel's red, green and blue. Rows count from the top.
 * @type {(...input: (string | number)[]) => (column: number, row: number) => number[]}
 */
export function render(...input) {
  undula('render', ...input, '--size', `${RENDER_SIDE}x${RENDER_SIDE}`, '-o', 'drawn.png');
  const { data } = PNG.sync.read(read('drawn.png'));
  return (column, row) => {
    const start = 4 * (row * RENDER_SIDE + column);
    return [...data.subarray(start, start + 3)];
  };
}
