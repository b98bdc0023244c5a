// KTX2 textures from Binomial's encoder, in a glTF that has no other picture to fall back on.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encodeToKTX2 } from 'ktx2-encoder';
import { PNG } from 'pngjs';
import { read, render, RENDER_SIDE, undula, validate, write } from './tools.js';

/** Unequal, and no multiples of a block's 4 pixels at the smaller mip levels, so that a wrong row length shows. */
const [WIDTH, HEIGHT] = [40, 24];
/** The picture's quarters, top row first. Mid-tones show a wrong colour space, where pure colours would not. */
const QUARTERS = [
  [[220, 40, 30], [40, 180, 70]],
  [[50, 70, 210], [128, 128, 128]],
];

/** Where a KTX2 header says how its data is packed. */
const SCHEME_OFFSET = 44;
const SCHEMES = { none: 0, basisLz: 1, zstd: 2 };

/** A tolerance is out of 255. ETC1S has only 5 bits for each of a block's red, green and blue. */
const ENCODINGS = [
  { name: 'ETC1S', options: { isUASTC: false, needSupercompression: false }, scheme: SCHEMES.basisLz, tolerance: 10 },
  { name: 'UASTC', options: { isUASTC: true, needSupercompression: false }, scheme: SCHEMES.none, tolerance: 4 },
  { name: 'UASTC with zstd', options: { isUASTC: true, needSupercompression: true }, scheme: SCHEMES.zstd, tolerance: 4 },
];

/** @type {(options: object) => Promise<Buffer>} */
async function encodeQuarters(options) {
  const picture = new PNG({ width: WIDTH, height: HEIGHT });
  for (let row = 0; row < HEIGHT; row++) {
    for (let column = 0; column < WIDTH; column++) {
      const color = QUARTERS[row < HEIGHT / 2 ? 0 : 1][column < WIDTH / 2 ? 0 : 1];
      picture.data.set([...color, 255], 4 * (row * WIDTH + column));
    }
  }
  const imageDecoder = async (bytes) => PNG.sync.read(bytes);
  return Buffer.from(await encodeToKTX2(PNG.sync.write(picture), { ...options, imageDecoder }));
}

/**
 * Writes an unlit square, 2 wide, that faces +Z. In glTF, V is 0 at the top of a picture.
 * @type {(ktx2: Buffer) => string}
 */
function writeQuad(ktx2) {
  const FLOAT = 5126;
  const positions = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, -1, 0, 1, 1, 0, -1, 1, 0]);
  const uvs = new Float32Array([0, 1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0]);
  const bytes = Buffer.concat([Buffer.from(positions.buffer), Buffer.from(uvs.buffer)]);
  const gltf = {
    asset: { version: '2.0' },
    extensionsUsed: ['KHR_texture_basisu', 'KHR_materials_unlit'],
    extensionsRequired: ['KHR_texture_basisu'],
    scene: 0,
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, extensions: { KHR_materials_unlit: {} } }],
    textures: [{ extensions: { KHR_texture_basisu: { source: 0 } } }],
    images: [{ uri: write('quarters.ktx2', ktx2), mimeType: 'image/ktx2' }],
    accessors: [
      { bufferView: 0, componentType: FLOAT, count: 6, type: 'VEC3', min: [-1, -1, 0], max: [1, 1, 0] },
      { bufferView: 1, componentType: FLOAT, count: 6, type: 'VEC2' },
    ],
    bufferViews: [
      { buffer: 0, byteLength: positions.byteLength },
      { buffer: 0, byteOffset: positions.byteLength, byteLength: uvs.byteLength },
    ],
    buffers: [{ uri: write('quad.bin', bytes), byteLength: bytes.length }],
  };
  return write('quad.gltf', JSON.stringify(gltf));
}

/** @type {(model: string, tolerance: number) => void} */
function assertShowsQuarters(model, tolerance) {
  // The camera sees the square and nothing else.
  const pixel = render(write('view.toml', `camera = { position = [0, 0, 3], target = [0, 0, 0], ortho_height = 2 }\n[[object]]\nmodel = "${model}"`));
  const middles = [RENDER_SIDE / 4, (3 * RENDER_SIDE) / 4];
  for (const [down, row] of middles.entries()) {
    for (const [across, column] of middles.entries()) {
      const [found, expected] = [pixel(column, row), QUARTERS[down][across]];
      for (const channel of [0, 1, 2]) {
        assert.ok(Math.abs(found[channel] - expected[channel]) <= tolerance, `${model} has ${found} at ${column}, ${row}, not ${expected}`);
      }
    }
  }
}

for (const { name, options, scheme, tolerance } of ENCODINGS) {
  test(`a texture in ${name} is drawn the right way up, and a bake keeps it`, async () => {
    const ktx2 = await encodeQuarters(options);
    assert.equal(ktx2.readUInt32LE(SCHEME_OFFSET), scheme, 'the encoder has not packed it as asked');
    const quad = writeQuad(ktx2);
    assertShowsQuarters(quad, tolerance);

    // Along Z, the wave changes nothing that the camera can see.
    undula('bake', quad, '-e', 'wave: axis=[0,0,1]', '--max-edge', 0.5, '-o', 'baked.glb');
    await validate('baked.glb');
    assert.ok(read('baked.glb').includes(ktx2), 'the bake does not hold the same KTX2 file');
    assertShowsQuarters('baked.glb', tolerance);
  });
}
