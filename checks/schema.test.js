// The JSON Schema, in Ajv.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv';
import { parse } from 'smol-toml';
import { effects, undula, write } from './tools.js';

const validate = new Ajv({ allowUnionTypes: true, strictTuples: false }).compile(JSON.parse(undula('schema')));
const accepts = (text) => validate(parse(text));
const withEffect = (lines) => `[[object]]\nshape = "bottle"\n[[object.effect]]\n${lines}`;

test('every built-in scene and every default is valid', () => {
  const folder = process.env.UNDULA_SCENES ?? '';
  const scenes = readdirSync(folder).filter((name) => name.endsWith('.toml')).map((name) => readFileSync(join(folder, name), 'utf8'));
  const defaults = effects.map(({ name, params }) => {
    const lines = params.filter((param) => param.default !== null && param.type !== 'mover').map((param) => `${param.name} = ${JSON.stringify(param.default)}`);
    return withEffect([`type = "${name}"`, ...lines].join('\n'));
  });
  assert.ok(scenes.length > 20);
  for (const text of [...scenes, ...defaults]) assert.ok(accepts(text), `${JSON.stringify(validate.errors)} in ${text}`);
});

test('it refuses what the command refuses', () => {
  const mistakes = ['type = "wvae"', 'type = "wave"\nangle = 1', 'type = "liquid"\nfill = 2', 'type = "noise"\noctaves = 1.5', 'type = "snow"\ncolor = "white"', 'type = "wave"\nspeed = { keys = [1] }'];
  for (const text of [...mistakes.map(withEffect), 'duration = 1', '[camera]\nzoom = 1\n[[object]]\nshape = "cube"']) {
    assert.ok(!accepts(text), text);
    assert.throws(() => undula('bake', write('bad.toml', text), '-o', 'bad.ply'), /bad.toml/);
  }
});
