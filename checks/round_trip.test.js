// Models go from Blender through `undula bake` with an effect, and back into Blender.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertSameMaterials, assertSamePoints, bottle, character, gapBetween, importIntoBlender, prop, ROUNDING, undulaPoints } from './models.js';
import { attempt, render, RENDER_SIDE, undula, validate, write } from './tools.js';

/** The animation in which a bake plays its effects. */
const EFFECTS_ACTION = 'undula';
/** Shares of an animation's length. They are uneven, so that they fall between frames, where the error is largest. */
const MOMENTS = [0, 0.13, 0.37, 0.52, 0.71, 0.96];
/** Enough new vertices to check subdivision, and few enough to compare each with every other. */
const SUBDIVISION = ['--max-edge', '0.25'];
/** In metres. An effect that does less than this would let a bake without it pass. */
const CLEAR_CHANGE = 0.02;
/** Of a picture's pixels. A thin model covers several times this. */
const LEAST_COVERAGE = 0.01;

const MODELS = [
  { file: 'bottle.glb', original: bottle, actions: [] },
  { file: 'prop_default.fbx', original: prop, actions: [] },
  { file: 'character.glb', original: character, actions: ['Bow', 'Sway'] },
  { file: 'character_default.fbx', original: character, actions: ['Rig|Bow', 'Rig|Sway'] },
];

/**
 * Bakes an animation, and returns the length and the error that Undula prints.
 * @type {(input: string[], glb: string) => { duration: number, error: number }}
 */
function bakeAnimation(input, glb) {
  const { status, stdout, stderr } = attempt('bake', ...input, '-o', glb);
  assert.equal(status, 0, stderr);
  const summary = /frames over (\S+) s, .*worst error (\S+) /.exec(stdout);
  assert.ok(summary, `there is no summary in: ${stdout}`);
  return { duration: Number(summary[1]), error: Number(summary[2]) };
}

/** @type {(found: any, original: any) => void} */
function assertSameStructure(found, original) {
  assertSameMaterials(found, original);
  assert.deepEqual(found.bones, original.bones);
  // There may be more objects, since Blender's importer adds one for a skinned mesh whose shape keys are animated.
  for (const [name, parent] of Object.entries(original.objects)) {
    assert.ok(name in found.objects, `${name} is not among ${Object.keys(found.objects)}`);
    // A skinned mesh follows its bones and not a parent, and Blender's FBX exporter gives it none.
    if (name !== 'Body') {
      assert.equal(found.objects[name], parent, `the parent of ${name}`);
    }
  }
}

/** @type {(played: number[][][], times: number[], input: string[], error: number) => void} */
function assertPlaysAsUndula(played, times, input, error) {
  for (const [index, seconds] of times.entries()) {
    assertSamePoints(played[index], undulaPoints(seconds, ...input), error + ROUNDING, `at ${seconds} s`);
  }
}

/** @type {(glb: string) => void} */
function assertVisible(glb) {
  // A scene file has no floor unless it asks for one, so whatever is not the background is the model.
  const pixel = render(write('view.toml', `background = "#0000ff"\n[[object]]\nmodel = "${glb}"`), '--time', 0.3);
  const background = String(pixel(0, 0));
  let covered = 0;
  for (let row = 0; row < RENDER_SIDE; row++) {
    for (let column = 0; column < RENDER_SIDE; column++) {
      if (String(pixel(column, row)) !== background) {
        covered++;
      }
    }
  }
  assert.ok(covered > LEAST_COVERAGE * RENDER_SIDE ** 2, `${glb} covers only ${covered} pixels`);
}

for (const { file, original, actions } of MODELS) {
  test(`${file} comes back whole from a still effect`, async () => {
    const input = [file, '-e', 'twist', ...SUBDIVISION];
    undula('bake', ...input, '-o', 'still.glb');
    await validate('still.glb');

    const found = importIntoBlender('still.glb');
    assertSameStructure(found, original);
    assert.deepEqual(found.shapeKeys, original.shapeKeys);
    // In glTF, the shape key's action is an animation of its own. In FBX it is a part of the others.
    assert.deepEqual(found.actions, file === 'character.glb' ? original.actions : actions);

    // Each of the character's animations starts in the rest pose, which is where a still effect is applied.
    const twisted = undulaPoints(0, ...input);
    assertSamePoints(found.points, twisted, ROUNDING, 'at rest');
    assert.ok(gapBetween(twisted, undulaPoints(0, file, ...SUBDIVISION)) > CLEAR_CHANGE);
    assertVisible('still.glb');
  });

  test(`${file} comes back whole from a moving effect, which Blender plays within the printed error`, async () => {
    const input = [file, '-e', 'wave', ...SUBDIVISION];
    const { duration, error } = bakeAnimation(input, 'moving.glb');
    assert.ok(error < CLEAR_CHANGE, `the error is ${error}`);
    await validate('moving.glb');

    const times = MOMENTS.map((share) => share * duration);
    const found = importIntoBlender('moving.glb', EFFECTS_ACTION, times);
    assertSameStructure(found, original);
    for (const action of [...actions, EFFECTS_ACTION]) {
      assert.ok(found.actions.includes(action), `${action} is not among ${found.actions}`);
    }
    assertPlaysAsUndula(found.played, times, input, error);
    assert.ok(gapBetween(found.played[0], found.played[2]) > CLEAR_CHANGE);
    assertVisible('moving.glb');
  });
}

test("an FBX character's own animations play in Blender as they did before the export", () => {
  undula('bake', 'character_default.fbx', '--max-edge', 'off', '-o', 'plain.glb');
  for (const action of ['Bow', 'Sway']) {
    const poses = character.poses.filter((pose) => pose.action === action);
    const { played } = importIntoBlender('plain.glb', `Rig|${action}`, poses.map((pose) => pose.seconds));
    for (const [index, { seconds, points }] of poses.entries()) {
      assertSamePoints(played[index], points, ROUNDING, `${action} at ${seconds} s`);
    }
  }
});

test('an animation of shape keys alone is kept beside a moving effect, or a warning names it', () => {
  const { status, stderr } = attempt('bake', 'character.glb', '-e', 'wave', ...SUBDIVISION, '-o', 'moving.glb');
  assert.equal(status, 0, stderr);
  const isKept = importIntoBlender('moving.glb').actions.includes('Breathe');
  assert.ok(isKept || /^warning: .*Breathe/m.test(stderr), `Breathe is gone, and Undula said only:\n${stderr}`);
});

test('an effect on one part leaves the others where they were', () => {
  undula('bake', 'bottle.glb', '-e', 'wave: parts=Cork', '--max-edge', 'off', '-o', 'cork.glb');
  const { corners } = importIntoBlender('cork.glb');
  assertSamePoints(corners.Glass, bottle.corners.Glass, ROUNDING, 'the glass');
  assertSamePoints(corners.Paper, bottle.corners.Paper, ROUNDING, 'the label');
  assert.ok(gapBetween(corners.Wood, bottle.corners.Wood) > 100 * ROUNDING, 'the cork has not moved');
});

/** In seconds. The first is on one of Blender's frames, and the second between two. */
const JUMP_TIMES = [0.5, 1.3];
/** In seconds: far less than a frame of any game. */
const INSTANT = 0.002;

const [early, late] = JUMP_TIMES;
const JUMPS = {
  'a position': `position = { keys = [[0, [0, 0, 0]], [${early}, [0.2, 0, 0]], [${early}, [1, 0.5, 0]], [${late}, [1, 0.7, 0]], [${late}, [-1, 0, 0]], [2, [0, 0, 0]]] }`,
  "an effect's parameter": `effect = [{ type = "twist", angle = { keys = [[0, 0], [${early}, 20], [${early}, 150], [${late}, 120], [${late}, -60], [2, 0]] } }]`,
};

for (const [name, line] of Object.entries(JUMPS)) {
  test(`Blender keeps a jump in ${name}`, async () => {
    const input = [write('jump.toml', `[[object]]\nmodel = "prop_default.fbx"\n${line}`)];
    const { error } = bakeAnimation(input, 'jump.glb');
    assert.ok(error < CLEAR_CHANGE, `the error is ${error}`);
    await validate('jump.glb');

    // Times well away from the jumps show whether a lost key has bent the motion that leads to one.
    const times = [early - INSTANT, early + INSTANT, late - INSTANT, late + INSTANT, 0.25, 0.9, 1.7];
    const { played } = importIntoBlender('jump.glb', EFFECTS_ACTION, times);
    assertPlaysAsUndula(played, times, input, error);
    assert.ok(gapBetween(played[0], played[1]) > CLEAR_CHANGE);
    assert.ok(gapBetween(played[2], played[3]) > CLEAR_CHANGE);
    assertVisible('jump.glb');
  });
}
