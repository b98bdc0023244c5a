import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { applyUndula, parameters } from './undula.js';

const model = (await new GLTFLoader().loadAsync(document.body.dataset.model ?? '')).scene.children[0];
const box = new THREE.Box3().setFromObject(model);
const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
const effect = applyUndula(model);
model.traverse((part) => Object.assign(part, { castShadow: true, receiveShadow: true }));

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.setPixelRatio(devicePixelRatio);
renderer.shadowMap.enabled = true;
document.body.append(renderer.domElement);

const scene = new THREE.Scene();
scene.background = new THREE.Color(0x20242c);
scene.fog = new THREE.Fog(scene.background, 4 * radius, 9 * radius);
scene.environment = new THREE.PMREMGenerator(renderer).fromScene(new RoomEnvironment()).texture;
scene.environmentIntensity = 0.25;

const sun = new THREE.DirectionalLight(0xfff6ea, 2.4);
sun.position.set(-1.2, 3, 2).multiplyScalar(radius).add(center);
sun.target.position.copy(center);
sun.castShadow = true;
const reach = 1.5 * radius;
Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, near: radius, far: 10 * radius });
Object.assign(sun.shadow, { normalBias: 0.015 * radius, radius: 3, mapSize: new THREE.Vector2(1024, 1024) });

const floor = new THREE.Mesh(new THREE.CircleGeometry(30 * radius), new THREE.MeshStandardMaterial({ color: 0x596170 }));
floor.rotateX(-Math.PI / 2).position.set(center.x, box.min.y - (box.max.y - box.min.y < 0.3 * radius ? 0.2 : 0.02) * radius, center.z);
floor.receiveShadow = true;
scene.add(model, sun, sun.target, floor);

const camera = new THREE.PerspectiveCamera(40, 1, 0.01 * radius, 100 * radius);
camera.position.set(1.9, 1.4, 2.5).multiplyScalar(radius).add(center);
const controls = new OrbitControls(camera, renderer.domElement);
controls.target.copy(center);
controls.update();

function fit() {
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.setSize(innerWidth, innerHeight);
}
addEventListener('resize', fit);
fit();

for (const { name, value, min, max, step, doc } of parameters) {
  value.forEach((number, i) => {
    const far = value.length === 4 ? 1 : 3 * Math.max(...value.map(Math.abs)) || 1;
    const limits = value.length === 4 ? { min: 0, max: 1 } : { min: min ?? -far, max: max ?? Math.max(far, step ? 100 : 0) };
    const slider = Object.assign(document.createElement('input'), { type: 'range', step: step ?? 'any', ...limits, value: number });
    const shown = Object.assign(document.createElement('output'), { value: number.toPrecision(3) });
    slider.oninput = () => {
      const held = effect.params[name];
      effect.params[name] = Array.isArray(held) ? held.with(i, slider.valueAsNumber) : slider.valueAsNumber;
      shown.value = slider.valueAsNumber.toPrecision(3);
    };
    const label = Object.assign(document.createElement('label'), { title: doc });
    label.append(`${name.replaceAll('_', ' ')} ${['', '', 'xy', 'xyz', 'rgba'][value.length][i] ?? ''}`, slider, shown);
    document.forms[0].append(label);
  });
}

renderer.setAnimationLoop((milliseconds) => {
  effect.update(milliseconds / 1000);
  renderer.render(scene, camera);
});
Object.assign(globalThis, { undula: { renderer, model, effect } });
