// Undula's effects for three.js:
//
//     const effect = applyUndula(gltf.scene.children[0]);
//     effect.params.wave_amplitude = 0.2;
//     renderer.setAnimationLoop((ms) => { effect.update(ms / 1000); renderer.render(scene, camera); });
//
// With model.glb the result is exact. On another model, effects that move along normals need smooth normals.

import * as THREE from 'three';

/**
 * @typedef {{ name: string, value: number[], min: number | null, max: number | null, step: number | null, doc: string }} Parameter
 * @typedef {{ planes: number, shades: boolean, twoSided: boolean, blends: boolean, maps: string[], parameters: Parameter[], glsl: string[] }} Stack
 * @typedef {Record<string, THREE.IUniform>} Uniforms
 */

/** @type {Stack} */
const stack = /** @type {never} */ (null);

/** Each parameter's name, starting value, limits and meaning. */
export const parameters = stack.parameters;

/**
 * Gives every mesh at or below `object` the effects, in its shadows too. Its materials are replaced by copies.
 * @param {THREE.Object3D} object
 * @returns {{ params: Record<string, number | number[]>, update: (seconds: number) => void }}
 */
export function applyUndula(object) {
  const params = Object.fromEntries(parameters.map(({ name, value }) => [name, value.length > 1 ? [...value] : value[0]]));
  /** @type {Uniforms} */
  const shared = { undulaParams: { value: params }, undulaTime: { value: 0 }, undulaToWorld: { value: object.matrixWorld } };
  stack.maps.forEach((url, i) => (shared[`undula_map${i}`] = { value: loadMap(url) }));
  /** @type {[THREE.Mesh, THREE.Matrix4][]} */
  const parts = [];
  object.traverse((part) => {
    if (part instanceof THREE.Mesh) {
      const toObject = new THREE.Matrix4();
      dress(part, { ...shared, undulaToObject: { value: toObject } });
      parts.push([part, toObject]);
    }
  });
  /** @param {number} seconds */
  const update = (seconds) => {
    shared.undulaTime.value = seconds;
    object.updateWorldMatrix(true, true);
    parts.forEach(([part, toObject]) => toObject.copy(object.matrixWorld).invert().multiply(part.matrixWorld));
  };
  update(0);
  return { params, update };
}

/** @param {string} url */
function loadMap(url) {
  const map = new THREE.TextureLoader().load(url);
  return Object.assign(map, { flipY: false, wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping });
}

/**
 * @param {THREE.Mesh} mesh
 * @param {Uniforms} uniforms
 */
function dress(mesh, uniforms) {
  const hasSurface = mesh.geometry.hasAttribute('_surface0');
  /** @type {<M extends THREE.Material>(material: M) => M} */
  const patched = (material) => {
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, uniforms);
      shader.vertexShader = patchVertex(shader.vertexShader, hasSurface);
      shader.fragmentShader = stack.shades ? patchFragment(shader.fragmentShader) : shader.fragmentShader;
    };
    material.customProgramCacheKey = () => `${stack.glsl.join('')}${hasSurface}`;
    return material;
  };
  /** @param {THREE.Material} own */
  const copied = (own) =>
    Object.assign(patched(own.clone()), stack.twoSided && { side: THREE.DoubleSide }, stack.blends && { transparent: true });
  mesh.material = Array.isArray(mesh.material) ? mesh.material.map(copied) : copied(mesh.material);
  mesh.customDepthMaterial = patched(new THREE.MeshDepthMaterial());
  mesh.customDistanceMaterial = patched(new THREE.MeshDistanceMaterial());
  // Its box is that of the mesh at rest.
  mesh.frustumCulled = false;
}

const planes = Array.from({ length: stack.planes }, (_, i) => `surface${i}`);
/** What pixels are told about the vertex at rest. */
const carried = [['vec3', 'position'], ['vec3', 'normal'], ['vec2', 'uv'], ...planes.map((plane) => ['vec4', plane])];
const declarations = `${stack.glsl.join('\n')}
uniform UndulaParams undulaParams;
uniform float undulaTime;
uniform mat4 undulaToWorld;
${stack.shades ? carried.map(([type, name]) => `varying ${type} undula_${name};`).join('\n') : ''}
`;

/** The steps that pose a vertex. Each material has some of them, in its own order; the effects need all, first. */
const POSING = ['beginnormal', 'morphnormal', 'skinbase', 'skinnormal', 'begin', 'morphtarget', 'skinning'].map(
  (step) => `#include <${step}_vertex>`,
);

/**
 * @param {string} source
 * @param {boolean} hasSurface
 */
function patchVertex(source, hasSurface) {
  // With no surface, the vertex's own normal stands in, and every map and mask is 1.
  /** @type {(i: number) => string} */
  const standIn = (i) => (i === 0 ? 'vec4(undulaRest.normal, 0.0)' : `vec4(0.0, 0.0, 0.0, ${i < 5 ? '0.0' : '1.0'})`);
  const deform = `
    mat3 undulaForNormals = transpose(inverse(mat3(undulaToObject)));
    UndulaVertex undulaRest;
    undulaRest.position = (undulaToObject * vec4(transformed, 1.0)).xyz;
    undulaRest.normal = normalize(undulaForNormals * objectNormal);
    undulaRest.tangent = vec4(1.0);
    undulaRest.uv = uv;
    #ifdef USE_TANGENT
      undulaRest.tangent.xyz = mat3(undulaToObject) * objectTangent;
    #endif
    ${planes.map((plane, i) => `undulaRest.${plane} = ${hasSurface ? `_${plane}` : standIn(i)};`).join('\n')}
    ${stack.shades ? carried.map(([, name]) => `undula_${name} = undulaRest.${name};`).join('\n') : ''}
    UndulaVertex undulaMoved = undula_deform(undulaRest, undulaTime, undulaToWorld, undulaParams);
    transformed = (inverse(undulaToObject) * vec4(undulaMoved.position, 1.0)).xyz;
    objectNormal = undulaMoved.normal * mat3(undulaToObject);
    #ifdef USE_TANGENT
      objectTangent = undulaMoved.tangent.xyz * undulaForNormals;
    #endif`;
  const attributes = hasSurface ? planes.map((plane) => `attribute vec4 _${plane};\n`).join('') : '';
  return POSING.reduce((rest, step) => rest.replace(step, ''), source)
    .replace('void main() {', `${declarations}${attributes}uniform mat4 undulaToObject;\nvoid main() {`)
    .replace('#include <batching_vertex>', `#include <batching_vertex>\n${POSING.join('\n')}${deform}`);
}

/** @param {string} source */
function patchFragment(source) {
  const isStandard = source.includes('#include <metalnessmap_fragment>');
  const own = isStandard ? 'totalEmissiveRadiance, roughnessFactor, metalnessFactor' : 'vec3(0.0), 0.5, 0.0';
  const shade = `
    UndulaVertex undulaRest;
    ${carried.map(([, name]) => `undulaRest.${name} = undula_${name};`).join('\n')}
    UndulaLook undulaLook = undula_shade(undulaRest, UndulaLook(diffuseColor, ${own}, 0.0), undulaTime, undulaToWorld, undulaParams);
    if (undulaLook.cut > 0.0) discard;
    diffuseColor = undulaLook.color;
    ${isStandard ? 'totalEmissiveRadiance = undulaLook.emission; roughnessFactor = undulaLook.roughness; metalnessFactor = undulaLook.metallic;' : ''}`;
  const after = isStandard ? '#include <emissivemap_fragment>' : '#include <alphatest_fragment>';
  return source.replace('void main() {', `${declarations}void main() {`).replace(after, `${after}${shade}`);
}
