// What the checks share. `scripts/interop` sets the environment.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const folder = mkdtempSync(join(tmpdir(), 'undula-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

/** @type {(program: string, ...words: (string | number)[]) => string} */
export const run = (program, ...words) => execFileSync(program, words.map(String), { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

/** @type {(...words: (string | number)[]) => string} */
export const undula = (...words) => run(process.env.UNDULA ?? 'undula', ...words);

/** @type {(name: string) => Buffer} */
export const read = (name) => readFileSync(join(folder, name));

/** @type {(name: string, text: string) => string} */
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
