// The three.js export and the texture bake, run in headless Chromium.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { cpuVertices, effects, folder, lopsided, read, undula, write } from './tools.js';

const quiet = ['--disable-background-networking', '--disable-component-update', '--disable-sync'];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: [...quiet, '--enable-unsafe-swiftshader'] });
after(() => browser.close());

/** Exports a page and opens it from disk. What it asks of the web is answered from the installed package. */
async function open(...input) {
  undula('export', ...input, '--to', 'three', '-o', 'page');
  const page = await browser.newPage({ viewport: { width: 800, height: 500 } });
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  await page.route(/^http/, (route) => {
    const path = join(import.meta.dirname, 'node_modules/three', route.request().url().split(/three@[\d.]+\//)[1]);
    return route.fulfill({ path, headers: { 'access-control-allow-origin': '*' } });
  });
  await page.goto(pathToFileURL(join(folder, 'page/index.html')).href);
  await page.waitForFunction(() => globalThis.undula?.renderer.info.render.frame > 10).catch(() => assert.fail(errors.join('\n')));
  await page.evaluate(() => globalThis.undula.renderer.setAnimationLoop(null));
  await page.evaluate(`globalThis.readVertices = ${readVertices}`);
  return { page, errors };
}

/** In the page: draws each vertex as a pixel whose colour is `expression`, and reads them back. */
async function readVertices(mesh, material, expression) {
  const [THREE, { renderer }] = [await import('three'), globalThis.undula];
  const [width, count, own] = [512, mesh.geometry.attributes.position.count, material.onBeforeCompile];
  const target = new THREE.WebGLRenderTarget(width, width, { type: THREE.FloatType });
  const probe = Object.assign(material.clone(), { blending: THREE.NoBlending, customProgramCacheKey: () => expression });
  probe.onBeforeCompile = (shader) => {
    own(shader);
    const place = `(vec2(gl_VertexID % ${width}, gl_VertexID / ${width}) + 0.5) / ${width / 2}.0 - 1.0`;
    const ending = `found = ${expression}; gl_Position = vec4(${place}, 0.0, 1.0); gl_PointSize = 1.0; }`;
    shader.vertexShader = `varying vec3 found;\n${shader.vertexShader.replace(/}\s*$/, ending)}`;
    shader.fragmentShader = 'varying vec3 found; void main() { gl_FragColor = vec4(found, 1.0); }';
  };
  const points = Object.assign(new THREE.Points(mesh.geometry.clone().setIndex(null), probe), { frustumCulled: false });
  points.applyMatrix4(mesh.matrixWorld);
  const pixels = new Float32Array(4 * width * width);
  renderer.setRenderTarget(target);
  renderer.render(points, new THREE.PerspectiveCamera());
  renderer.readRenderTargetPixels(target, 0, 0, width, width, pixels);
  renderer.setRenderTarget(null);
  return [...pixels.subarray(0, 4 * count)].filter((_, i) => i % 4 < 3);
}

function largestGap(gpu, cpu) {
  assert.equal(gpu.length, cpu.length);
  return gpu.reduce((worst, number, i) => Math.max(worst, Math.abs(number - cpu[i])), 0);
}

test('every effect runs in three.js, with the vertices of the CPU in its picture and its shadow', async () => {
  const knot = write('knot.toml', '[[object]]\nshape = "knot"\nrotation = [20, 30, 0]\nscale = [2, 1, 1]\nmax_edge = "off"');
  const names = effects.filter(({ kind }) => kind !== 'material').map(({ name }) => name);
  // A few at a time, to save page loads. The masks come last in the catalogue, so one effect leads each group.
  const groups = names.flatMap((_, i) => (i % 4 ? [] : [['wave', ...names.slice(i, i + 4)]]));
  let worst = 0;
  for (const group of [...groups, ['displace: map="builtin:ribs"', 'explosion: ramp="builtin:flag"']]) {
    const input = [knot, ...group.flatMap((effect) => ['-e', effect])];
    const { page, errors } = await open(...input);
    for (const material of ['material', 'customDepthMaterial']) {
      const gpu = await page.evaluate((material) => {
        const { model, effect } = globalThis.undula;
        effect.update(0.7);
        return globalThis.readVertices(model.children[0], model.children[0][material], '(modelMatrix * vec4(transformed, 1.0)).xyz');
      }, material);
      const gap = largestGap(gpu, cpuVertices(0.7, ...input)) / 2;
      // The browser's software sine is rough, within what GLSL allows.
      assert.ok(gap < 1e-3, `${gap} for ${group}`);
      worst = Math.max(worst, gap);
    }
    assert.deepEqual(errors, [], `${group}`);
    await page.close();
  }
  console.log(`Chromium ${browser.version()}: exports are at most ${worst.toExponential(1)} of their size off`);
});

test('a slider changes its parameter', async () => {
  const { page } = await open('wave');
  await page.locator('label', { hasText: 'wave1 amplitude' }).locator('input').fill('0.25');
  assert.equal(await page.evaluate(() => globalThis.undula.effect.params.wave1_amplitude), 0.25);
  await page.close();
});

test('the decoder plays a texture bake within its stated error', async () => {
  undula('bake', lopsided, '--vat', '--frames', 40, '-o', 'vat.glb');
  const [vat, glsl] = [JSON.parse(read('vat.json').toString()), read('vat_vat.glsl').toString()];
  const urls = [vat.mesh, vat.positions, vat.normals].map((name) => `data:;base64,${read(name).toString('base64')}`);
  const { page, errors } = await open('skew');
  for (const seconds of [0, 0.437, 1.99]) {
    const gpu = await page.evaluate(
      async ({ vat, glsl, urls, seconds }) => {
        const [THREE, { GLTFLoader }] = [await import('three'), await import('three/addons/loaders/GLTFLoader.js')];
        const mesh = (await new GLTFLoader().loadAsync(urls[0])).scene.children[0];
        const load = async (url) => ({ value: Object.assign(await new THREE.TextureLoader().loadAsync(url), { flipY: false }) });
        const uniforms = { positions: await load(urls[1]), normals: await load(urls[2]), vat: { value: vat } };
        const vertexShader = `${glsl} uniform sampler2D positions, normals; uniform UndulaVat vat; attribute vec2 uv1;
          void main() { vec3 moved, turned; undula_vat(positions, normals, vat, uv1, ${(seconds + 2).toFixed(4)}, moved, turned); }`;
        return globalThis.readVertices(mesh, Object.assign(new THREE.ShaderMaterial({ vertexShader }), { onBeforeCompile: (shader) => Object.assign(shader.uniforms, uniforms) }), 'moved');
      },
      { vat, glsl, urls, seconds },
    );
    const gap = largestGap(gpu, cpuVertices(seconds, lopsided));
    assert.ok(gap <= (seconds ? vat.error : 1e-4), `${gap} at ${seconds} s, against ${vat.error}`);
  }
  assert.deepEqual(errors, []);
});

test("the manual's lines put the effect on a model in an app of one's own", async () => {
  const { page, errors } = await open('snow');
  const manual = `import { applyUndula } from './undula.js';

const effect = applyUndula(gltf.scene.children[0]);
effect.params.snow_coverage = 0.5;
effect.update(seconds); // in each frame`;
  const heights = await page.evaluate(async (manual) => {
    const THREE = await import('three');
    const ball = new THREE.Mesh(globalThis.undula.model.getObjectByProperty('isMesh', true).geometry.clone(), new THREE.MeshStandardMaterial());
    Object.assign(globalThis, { gltf: { scene: new THREE.Group().add(ball) }, seconds: 1 });
    const source = `${manual.replace('./undula.js', 'undula')}\nexport { effect };`;
    const { effect } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
    const height = async () => (await globalThis.readVertices(ball, ball.material, 'transformed')).reduce((sum, y, i) => sum + (i % 3 === 1 ? y : 0), 0);
    const snowy = await height();
    effect.params.snow_coverage = 0;
    return [snowy, await height()];
  }, manual);
  assert.ok(heights[0] > heights[1] + 1, `${heights}`);
  assert.deepEqual(errors, []);
});
