// Bakes and shaders, read by the Khronos validator, Blender and glslang.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { blender, effects, lopsided, read, run, undula, validate, write } from './tools.js';

const corpus = process.env.UNDULA_MODELS;
const names = corpus ? readdirSync(corpus, { recursive: true, encoding: 'utf8' }) : [];
const models = names.filter((name) => /\.(glb|gltf|fbx|obj|ply|stl)$/i.test(name)).map((name) => join(corpus ?? '', name));

test('every kind of GLB passes the Khronos validator', async () => {
  const scenes = [...effects.map(({ name }) => name), 'showcase', 'pouring', lopsided];
  for (const input of [...scenes, ...models]) {
    for (const options of [['--time', 0.7], ['--frames', 3], ['--frames', 2, '--vat']]) {
      try {
        undula('bake', input, ...(models.includes(input) ? ['-e', 'wave', '-e', 'snow'] : []), '--max-edge', 'off', ...options, '-o', 'a.glb');
      } catch (error) {
        assert.match(String(error), /no surface/);
        continue;
      }
      await validate('a.glb', `${input} ${options.join(' ')}`);
    }
  }
  for (const options of [['rug'], [lopsided, '--frames', 256]]) {
    undula('bake', ...options, '-o', 'a.glb');
    await validate('a.glb', options.join(' '));
  }
  undula('export', lopsided, '--to', 'three', '-o', 'page');
  await validate('page/model.glb', 'the three.js model');
});

test('Blender plays morph bakes as Undula does', () => {
  const foxes = models.filter((model) => model.endsWith('Fox.glb')).map((fox) => [fox, '-e', 'snow', '--max-edge', 'off']);
  for (const input of [[lopsided], ['rug', '--object', 'rug', '--max-edge', '0.1'], ...foxes]) {
    const loops = undula('bake', ...input, '--frames', 9, '--duration', 1, '-o', 'played.glb').includes(' s, looping');
    const stills = [0, 2, 5, 8].map((frame) => {
      const seconds = frame / (loops ? 9 : 8);
      undula('bake', ...input, '--time', seconds, '-o', `${frame}.obj`);
      return `${seconds}=${frame}.obj`;
    });
    console.log(blender('blender_import.py', 'played.glb', ...stills));
  }
});

test('glslang compiles the GLSL and the HLSL of every effect, and the decoders', () => {
  const stacks = effects.filter(({ kind }) => kind !== 'material').map(({ name }) => [name]);
  const maps = ['twist', '-e', 'explosion: noise_map="builtin:ribs", ramp="builtin:flag"'];
  for (const input of [...stacks, maps]) {
    for (const language of ['glsl', 'hlsl']) {
      undula('export', ...input, '--to', language, '-o', `a.${language}`);
    }
    compile('a', 'UndulaVertex v; gl_Position = vec4(undula_deform(v, 1.0, mat4(1.0), undula_defaults()).position, 1.0);');
  }
  undula('bake', lopsided, '--vat', '--frames', 2, '-o', 'b.glb');
  compile('b_vat', 'gl_Position = vec4(0.0);');
});

/** @type {(stem: string, main: string) => void} */
function compile(stem, main) {
  for (const version of ['330 core', '300 es']) {
    run('glslangValidator', write('whole.vert', `#version ${version}\n${read(`${stem}.glsl`)}\nvoid main() { ${main} }`));
  }
  const hlsl = write('whole.hlsl', `${read(`${stem}.hlsl`)}\nfloat4 main() : SV_Position { return 0; }`);
  run('glslangValidator', '-D', '-V', '-S', 'vert', '-e', 'main', '--keep-uncalled', '--auto-map-bindings', hlsl);
}
