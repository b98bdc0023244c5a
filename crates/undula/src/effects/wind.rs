use std::f32::consts::PI;

use glam::Vec3;

use crate::expr::Vector;
use crate::{Effect, Needs, Params, Vertex, choice, effect};

choice! {
    /// What [`Wind`] blows.
    pub enum WindStyle {
        /// Something rooted, which leans with each gust. Gusts travel, so neighbours move one after another.
        Plant = "plant",
        /// A sheet that is fixed at its upwind edge.
        Flag = "flag",
    }
}

effect! {
    /// Sways a plant from its root, or flies a flag from its pole.
    pub struct Wind as "wind", Deform in World {
        /// What is blown.
        style: WindStyle = WindStyle::Plant;
        /// How far the free end moves, as a share of the length.
        amount: f32 = 0.25 => range(0.0, 1.0);
        /// How much quick, fine movement is added.
        flutter: f32 = 0.4 => range(0.0, 1.0);
        /// How fast gusts follow each other.
        speed: f32 = PI => unit("rad/s");
        /// The way that the wind blows.
        direction: Vec3 = Vec3::X => direction();
        /// The way that a plant grows, or a flag's normal. Unset: up for a plant, and the thinnest side of a flag.
        axis: Option<Vec3> = None => direction();
        /// The root, or a point on the pole. Unset: the object's base, or its upwind edge.
        center: Option<Vec3> = None => point();
    }
}

impl Effect for Wind {
    fn deform(wind: &Self::Traced, vertex: &mut Vertex) {
        let offset = if wind.style == WindStyle::Flag { flag(wind, vertex) } else { plant(wind, vertex) };
        vertex.position += offset;
    }

    fn needs(&self) -> Needs {
        Needs { two_sided: self.style == WindStyle::Flag, ..Needs::default() }
    }
}

type Traced = <Wind as Params>::Traced;

fn plant(wind: &Traced, vertex: &mut Vertex) -> Vector {
    let (object, up) = (vertex.object, wind.axis.or(vertex.object.main_axis()).normalize());
    let (downwind, tall) = (wind.direction.square_to(up), object.span(up).max(object.size * 1e-4));
    let across = up.cross(downwind);
    let height = ((vertex.position - wind.center.or(object.base(up))).dot(up) * (1.0 / tall)).clamp(0.0, 1.5);
    let wave = |pace: f32, heading: Vector, frequency: f32| {
        (vertex.position.dot(heading * (frequency / tall)) - (wind.speed * pace).phase()).sin()
    };
    let gust = 0.55 + 0.33 * wave(1.0, downwind, 0.9) + 0.12 * wave(2.0, downwind + across, 1.3);
    let quiver = wave(2.0, across + up, 2.0) * 0.3 + wave(4.0, downwind + across + up, 9.0) * 0.06;
    let lean = wind.amount * gust;
    // A stem that bends along a parabola and keeps its length drops by this much.
    let bent = downwind * lean + across * (quiver * wind.amount * wind.flutter) - up * (lean.squared() * height * (2.0 / 3.0));
    vertex.resolve(tall * 0.9);
    bent * (height.squared() * tall)
}

fn flag(wind: &Traced, vertex: &mut Vertex) -> Vector {
    let (object, normal) = (vertex.object, wind.axis.or(vertex.object.thin_axis()).normalize());
    // A flag that faces the wind squarely still flies level.
    let is_slanted = wind.direction.normalize().reject(normal).length() - 1e-3;
    let downwind = Vector::select(is_slanted, wind.direction, normal.cross(Vector::Y)).square_to(normal);
    let long = object.span(downwind).max(object.size * 0.01);
    let offset = (vertex.position - wind.center.or(object.base(downwind))) * (1.0 / long);
    let (out, across) = (offset.dot(downwind).max(0.0), offset.dot(normal.cross(downwind)));
    let wave = |pace: f32, frequency: f32, slant: f32| (out * frequency + across * slant - (wind.speed * pace).phase()).sin();
    let folds = wave(1.0, 4.0, -1.0) * 0.4 + wave(2.0, 10.0, 3.0) * 0.6 + wave(4.0, 21.0, -7.0) * (0.3 * wind.flutter);
    let freedom = 1.0 - (1.0 - out.min(1.0)).squared();
    vertex.resolve(long * 0.4);
    // Folds take up cloth, which draws the free end in.
    (normal * (folds * freedom * 0.4) - downwind * (out * wind.amount)) * (wind.amount * long)
}
