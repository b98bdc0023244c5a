// The JSON Schema, in Ajv.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv';
import { parse } from 'smol-toml';
import { attempt, effects, undula, write } from './tools.js';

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
  const mistakes = ['type = "wvae"', 'type = "wave"\nangle = 1', 'type = "liquid"\nfill = 2', 'type = "noise"\noctaves = 1.5', 'type = "snow"\ncolor = "whyte"', 'type = "wave"\nspeed = { keys = [1] }'];
  for (const text of [...mistakes.map(withEffect), 'duration = 1', '[camera]\nzoom = 1\n[[object]]\nshape = "cube"']) {
    assert.ok(!accepts(text), text);
    assert.throws(() => undula('bake', write('bad.toml', text), '-o', 'bad.ply'), /bad.toml/);
  }
});

const withObject = (lines) => `[[object]]\nshape = "cube"\n${lines}`;
const withKey = (effect, key) => (value) => withObject(`[[object.effect]]\ntype = "${effect}"\n${key} = ${value}`);

const COLORS = {
  good: ['"white"', '"rebeccapurple"', '"#fff"', '"#FFF8"', '"#a0b1c2"', '"#a0b1c2d3"', '[0, 0.5, 1]', '[0, 0.5, 1, 0.5]'],
  bad: ['"whyte"', '""', '"#ff"', '"#fffff"', '"#ggg"', '"rgb(1, 2, 3)"', '[1, 1]', '[1, 1, 1, 1, 1]', '[255, 0, 0]', '[-0.1, 0, 0]', '0.5'],
  either: ['"White"', '"RED"', '"transparent"', '"fff"', '" red"'],
};

const picture = (fields) => `{ file = "builtin:checker", ${fields} }`;
const PICTURES = {
  good: ['"builtin:checker"', '{ file = "builtin:checker" }', ...['uv_scale = 2', 'uv_scale = [2, -3], uv_offset = [0.5, 0]', 'wrap = "clamp"', 'wrap = ["mirror", "repeat"]'].map(picture)],
  bad: ['1', '{}', '{ uv_scale = 2 }', '{ file = 1 }', ...['scale = 2', 'uv_scale = [1, 2, 3]', 'uv_offset = "1"', 'wrap = "tile"', 'wrap = ["clamp"]', 'srgb = 1'].map(picture)],
  either: ['srgb = true', 'srgb = false', 'uv_scale = 0', 'wrap = "Clamp"', 'uv_scale = { keys = [[0, 1], [1, 2]] }'].map(picture),
};

// A built-in shape has no named parts.
const named = write('named.obj', 'o Lid\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\no Jar\nv 0 0 1\nf 1 2 4\n');
const withParts = (tables) => `[[object]]\nmodel = "${named}"\neffect = [${tables}]`;
const NAMES = {
  good: ['"Lid"', '"L*"', '["Lid"]', '["Lid", "L*"]', '[]'],
  bad: ['1', 'true', '["Lid", 1]', '[["Lid"]]', '{ keys = [[0, "Lid"], [1, "Jar"]] }'],
  either: ['{ keys = [[0, "Lid"]] }'],
};

const KEYS = {
  good: ['{ keys = [[0, 1]] }', '{ keys = [[0, 0], [1, 0], [1, 1]] }', '{ ease = "smooth", keys = [[0, 0], [0.5, 1]] }'],
  bad: ['{}', '{ keys = [] }', '{ keys = [[0]] }', '{ keys = [[0, 1, 1]] }', '{ keys = [["0", 1]] }', '{ keys = [[0, 2]] }', '{ ease = "bounce", keys = [[0, 1]] }', '{ loop = true, keys = [[0, 1]] }'],
  either: ['{ keys = [[-1, 0], [1, 1]] }', '{ ease = "Smooth", keys = [[0, 1]] }'],
};

const SHARES = { good: ['0', '1', '0.5'], bad: ['-0.1', '1.1', '"0.5"', 'true', '[0.5]', 'nan', 'inf'], either: [] };

/**
 * Places for a value, with values to try there. Both must take the `good` ones and refuse the `bad` ones. The others may go
 * either way, if both go the same way. What a schema cannot know is left out: whether a file or a part exists, or keys are in order.
 */
const PLACES = [
  ["an object's colour", (value) => withObject(`color = ${value}`), COLORS],
  ["an effect's colour", withKey('snow', 'color'), COLORS],
  ['a keyed colour', (value) => withKey('snow', 'color')(`{ keys = [[0, "#000"], [1, ${value}]] }`), COLORS],
  ["a ramp's colour", (value) => withKey('explosion', 'ramp')(`[[0, "#000"], [1, ${value}]]`), COLORS],
  ["the ground's colour", (value) => `ground = ${value}\n${withObject('')}`, COLORS],
  ['a texture', (value) => withObject(`texture = ${value}`), PICTURES],
  ['a normal map', (value) => withObject(`normal_map = ${value}`), PICTURES],
  ["an effect's map", withKey('displace', 'map'), PICTURES],
  ['parts', (value) => withParts(`{ type = "wave", parts = ${value} }`), NAMES],
  ['except', (value) => withParts(`{ type = "wave", except = ${value} }`), NAMES],
  ["a mask's parts", (value) => withParts(`{ type = "wave" }, { type = "sphere_mask", parts = ${value} }`), { good: [], bad: NAMES.bad, either: NAMES.good }],
  ["an object's keys", (value) => withObject(`roughness = ${value}`), KEYS],
  ["an effect's keys", withKey('snow', 'coverage'), KEYS],
  ["an object's share", (value) => withObject(`metallic = ${value}`), SHARES],
  ["an effect's share", withKey('snow', 'coverage'), SHARES],
  ['a whole number', withKey('noise', 'octaves'), { good: ['1', '3'], bad: ['-1', '1.5', '1000', '{ keys = [[0, 1], [1, 2]] }'], either: ['0', '2.0', '{ keys = [[0, 1]] }'] }],
  ['a direction', withKey('wave', 'axis'), { good: ['[0, 0, -2]'], bad: ['[0, 0, 0]', '[0, 1]', '1'], either: ['"x"'] }],
  ['a scale', (value) => withObject(`scale = ${value}`), { good: ['2', '[1, -2, 3]'], bad: ['[1, 2]', '"2"'], either: ['0', '[1, 0, 1]'] }],
  ['a field of view', (value) => `camera = { fov = ${value} }\n${withObject('')}`, { good: ['0.1', '179'], bad: ['0', '180'], either: [] }],
  ['a duration', (value) => `duration = ${value}\n${withObject('')}`, { good: ['0.01', '5'], bad: ['0', '-1', '{ keys = [[0, 1]] }'], either: [] }],
  ['a longest edge', (value) => withObject(`max_edge = ${value}`), { good: ['"auto"', '"off"', '0.5'], bad: ['0', '"none"', 'false'], either: ['"0.5"', '"Off"'] }],
];

for (const [place, sceneWith, { good, bad, either }] of PLACES) {
  test(`the schema and the command agree on ${place}`, () => {
    const faults = [];
    for (const value of [...good, ...bad, ...either]) {
      const text = sceneWith(value);
      const { status, stderr } = attempt('bake', write('tried.toml', text), '--max-edge', 'off', '-o', 'tried.ply');
      assert.ok(status === 0 || stderr.includes('tried.toml'), `${value} fails for another reason: ${stderr}`);
      const loads = status === 0;
      if (accepts(text) !== loads) {
        faults.push(`only the ${loads ? 'command' : 'schema'} takes ${value}`);
      } else if (loads ? bad.includes(value) : good.includes(value)) {
        faults.push(`both ${loads ? 'take' : 'refuse'} ${value}`);
      }
    }
    assert.deepEqual(faults, []);
  });
}
