//! Parameter sets for every registered effect, made from its metadata alone.

use std::f32::consts::TAU;

use undula::effects::Wave;
use undula::glam::{Affine3A, EulerRot, Quat, Vec3};
use undula::mesh::Mesh;
use undula::param::{Map, Mover, ParamInfo, ParamKind, Pixels, Ramp, Rgba, Value};
use undula::{AnyEffect, EffectInfo, Kind, Stack};

/// A smooth picture that repeats.
pub fn smooth_map() -> Map {
    let texel = |i: usize| {
        let [u, v] = [i % 256, i / 256].map(|n| (n as f32 + 0.5) / 256.0);
        let level =
            |shift: f32| ((0.5 + 0.25 * (TAU * u + shift).sin() * (TAU * v).sin()) * 255.0).round() as u16 * 257;
        [level(0.0), level(1.0), level(2.0), u16::MAX]
    };
    Map::new(Pixels::new(256, (0..256 * 256).map(texel).collect()).unwrap())
}

/// With smooth vertex colours, for masks to read.
pub fn painted(mesh: Mesh) -> Mesh {
    let size = mesh.bounds().size();
    Mesh { colors: mesh.positions.iter().map(|position| (position / size * 0.8 + 0.5).extend(1.0)).collect(), ..mesh }
}

/// The effect alone; a mask, after a wave that it can limit.
pub fn alone(effect: Box<dyn AnyEffect>) -> Stack {
    let mut stack = if effect.info().kind == Kind::Mask { Stack::new().with(Wave::default()) } else { Stack::new() };
    stack.effects.push(effect);
    stack
}

pub fn vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.f32() * 2.0 - 1.0))
}

/// Turned, moved a little, and scaled unevenly.
pub fn transform(random: &mut fastrand::Rng) -> Affine3A {
    let [x, y, z] = (vector(random) * 3.0).to_array();
    Affine3A::from_scale_rotation_translation(
        vector(random) * 0.25 + 1.0,
        Quat::from_euler(EulerRot::XYZ, x, y, z),
        vector(random) * 0.2,
    )
}

/// A value that suits an object of size 1, or `None` to keep the default.
fn value(param: &ParamInfo, round: usize, random: &mut fastrand::Rng) -> Option<Value> {
    let (min, max) = (*param.range.start(), *param.range.end());
    Some(match (param.kind, &param.default) {
        (ParamKind::Number, _) if max.is_finite() && min >= 0.0 => {
            Value::Number(min + (max - min) * (0.3 + 0.5 * random.f32()))
        }
        (ParamKind::Number, Value::Number(default)) => {
            Value::Number((default * (0.5 + 0.5 * random.f32()) + 0.1 * random.f32()).min(max))
        }
        // Only the effect knows how large an unset length should be.
        (ParamKind::Number, _) => return None,
        (ParamKind::Flag, _) => Value::Flag(random.bool()),
        (ParamKind::Vectors | ParamKind::Names, _) => return None,
        (ParamKind::Whole, Value::Number(default)) if max.is_finite() => Value::Number(default + (round % 2) as f32),
        (ParamKind::Whole, _) => Value::Number(f32::from(random.u16(..))),
        (ParamKind::Pair, _) => Value::Vector(vector(random).with_z(0.0) * 0.2),
        (ParamKind::Mover, _) if round.is_multiple_of(2) => return None,
        (ParamKind::Mover, _) => Value::Movers(vec![Mover::at(vector(random) * 0.2, 0.12)]),
        (ParamKind::Vector, Value::Unset) if !param.is_point => return None,
        (ParamKind::Vector, _) => Value::Vector(vector(random) * 0.2),
        (ParamKind::Direction, _) => Value::Vector(vector(random) + Vec3::Y * 1.1),
        (ParamKind::Color, _) => Value::Color(Rgba((vector(random) * 0.4 + 0.5).extend(1.0).into())),
        (ParamKind::Choice(words), _) if param.name == "space" => Value::Choice(words[round / 2 % words.len()]),
        (ParamKind::Choice(words), _) => Value::Choice(words[round % words.len()]),
        (ParamKind::Map | ParamKind::Ramp, _) if !round.is_multiple_of(3) => return None,
        (ParamKind::Map, _) => Value::Map(smooth_map()),
        (ParamKind::Ramp, _) => Value::Ramp(Ramp::Map(smooth_map())),
        (ParamKind::Movers, _) => {
            Value::Movers((0..round).map(|_| Mover::at(vector(random) * Vec3::new(0.4, 0.02, 0.4), 0.12)).collect())
        }
    })
}

/// The effect alone: with its defaults, then with seeded parameters that go through every choice.
pub fn variants(info: &EffectInfo) -> Vec<Stack> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut stacks = vec![alone((info.create)())];
    for round in 0..4 {
        let mut effect = (info.create)();
        for param in &info.params {
            value(param, round, &mut random).into_iter().for_each(|value| effect.assign(param.name, value).unwrap());
        }
        stacks.push(alone(effect));
    }
    stacks
}

/// Every variant of every effect.
pub fn all_variants() -> Vec<Stack> {
    undula::effects::catalogue().flat_map(variants).collect()
}

/// The whole catalogue with its defaults, in seeded orders, `length` at a time.
pub fn shuffled_stacks(length: usize, count: usize) -> Vec<Stack> {
    let mut random = fastrand::Rng::with_seed(11);
    let mut infos: Vec<_> = undula::effects::catalogue().collect();
    let stack = |_| {
        random.shuffle(&mut infos);
        let from_effect = infos.iter().skip_while(|info| info.kind == Kind::Mask);
        Stack { effects: from_effect.take(length).map(|info| (info.create)()).collect() }
    };
    (0..count).map(stack).collect()
}
