use glam::{Affine3A, Vec3};

use super::{Param, ParamKind, Survey, Value, converts_as};
use crate::Bounds;
use crate::expr::{Scalar, Vector};

/// The most [`Mover`]s in one parameter.
pub const MAX_MOVERS: usize = 64;

/// A ball in world space that an effect reacts to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub struct Mover {
    /// Its centre.
    pub center: Vec3,
    /// Its radius; 0 if it has no size of its own.
    pub radius: f32,
    /// Its unit up axis; for a mirror, the normal.
    pub up: Vec3,
    /// From its centre to three sides of its box, along its [`upright_axes`](Self::upright_axes). Zero if it has no box.
    pub half_sides: [Vec3; 3],
    /// Whether it acts. False while the thing that it follows is missing.
    pub present: bool,
    /// What it follows, by an engine's own number. The engine keeps the other fields up to date.
    pub follows: Option<u64>,
}

impl Mover {
    const ABSENT: Mover = Mover { present: false, ..Mover::at(Vec3::ZERO, 0.0) };

    /// A ball that stays where it is put.
    pub const fn at(center: Vec3, radius: f32) -> Self {
        Mover { center, radius, up: Vec3::Y, half_sides: [Vec3::ZERO; 3], present: true, follows: None }
    }

    /// The ball that fits the longest side of an object's box.
    pub fn around(bounds: Bounds, world_from_object: Affine3A) -> Self {
        let (center, size) =
            (world_from_object.transform_point3(bounds.center()), bounds.size_after(world_from_object));
        let up = world_from_object.y_axis.normalize_or(Vec3::Y.into()).into();
        let half_sides = Self::upright_axes(world_from_object)
            .map(|axis| world_from_object.transform_vector3(axis * bounds.extent() * 0.5));
        Mover { up, half_sides, ..Self::at(center, size * 0.5) }
    }

    /// An object's own axes, ordered and turned so that the second points most nearly up in the world.
    pub fn upright_axes(world_from_object: Affine3A) -> [Vec3; 3] {
        let rises = Vec3::AXES.map(|axis| world_from_object.transform_vector3(axis).normalize_or_zero().y);
        let up = Vec3::from(rises).abs().max_position();
        [Vec3::AXES[(up + 2) % 3], Vec3::AXES[up] * rises[up].signum(), Vec3::AXES[(up + 1) % 3]]
    }

    /// A ball that follows the engine's object `id`.
    pub const fn following(id: u64) -> Self {
        Mover { follows: Some(id), ..Self::ABSENT }
    }
}

/// A [`Mover`] inside an effect.
#[derive(Clone, Copy, Debug)]
pub struct TracedMover {
    /// Its centre, in world space.
    pub center: Vector,
    /// Its radius in world units, or 0.
    pub radius: Scalar,
    /// Its unit up axis, in world space.
    pub up: Vector,
    /// From its centre to three sides of its box, in world space, or zero.
    pub half_sides: [Vector; 3],
    /// 1 if it acts, else 0.
    pub present: Scalar,
}

impl Mover {
    fn trace() -> TracedMover {
        let (center, up) = (Vector::input("center"), Vector::input("up"));
        let ([radius], [present]) = (Scalar::inputs("radius"), Scalar::inputs("present"));
        let half_sides = ["half_x", "half_y", "half_z"].map(Vector::input);
        TracedMover { center, up, radius, half_sides, present }
    }

    fn write(&self, numbers: &mut Vec<f32>) {
        self.center.write(numbers);
        self.up.write(numbers);
        numbers.extend([self.radius, f32::from(self.present)]);
        for side in self.half_sides {
            side.write(numbers);
        }
    }
}

/// Costs nothing while unset; setting it compiles other code.
impl Param for Option<Mover> {
    type Traced = Option<TracedMover>;
    const KIND: ParamKind = ParamKind::Mover;

    fn trace(&self) -> Self::Traced {
        self.map(|_| Mover::trace())
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        self.iter().for_each(|mover| mover.write(numbers));
    }
    fn survey(&self, survey: &mut Survey) {
        survey.note(self.is_some());
        survey.follows |= self.is_some_and(|mover| mover.follows.is_some());
    }
    fn movers_mut(&mut self) -> &mut [Mover] {
        self.as_mut_slice()
    }
    fn to_value(&self) -> Value {
        self.map_or(Value::Unset, |mover| Value::Movers(vec![mover]))
    }
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Unset { Some(None) } else { Vec::from_value(value).map(|movers| movers.first().copied()) }
    }
}

/// Lists are padded to a power of two, so that most additions compile nothing.
fn padded_len(movers: &[Mover]) -> usize {
    if movers.is_empty() { 0 } else { movers.len().next_power_of_two() }
}

impl Param for Vec<Mover> {
    type Traced = Vec<TracedMover>;
    const KIND: ParamKind = ParamKind::Movers;

    fn trace(&self) -> Self::Traced {
        (0..padded_len(self)).map(|_| Mover::trace()).collect()
    }
    fn write(&self, numbers: &mut Vec<f32>) {
        for mover in self.iter().chain(std::iter::repeat(&Mover::ABSENT)).take(padded_len(self)) {
            mover.write(numbers);
        }
    }
    fn survey(&self, survey: &mut Survey) {
        survey.note(padded_len(self));
        survey.follows |= self.iter().any(|mover| mover.follows.is_some());
    }
    fn movers_mut(&mut self) -> &mut [Mover] {
        self
    }
    converts_as!(Movers);
}
