use std::f32::consts::TAU;

use glam::Vec3;

use crate::expr::{Scalar, Vector};
use crate::param::Map;
use crate::{Effect, Vertex, effect};

effect! {
    /// Raises the surface by a height map.
    pub struct Displace as "displace", Deform in Object {
        /// Its red is the height. Unset: a quilted pattern, which needs no UVs.
        map: Option<Map> = None;
        /// The height between black and white. Unset: 5% of the object's size.
        height: Option<f32> = None => unit("m");
        /// The grey that stays in place.
        level: f32 = 0.0 => range(0.0, 1.0);
        /// The way that vertices move.
        along: super::Along = super::Along::Normal;
        /// Their direction, if they move along the axis.
        axis: Vec3 = Vec3::Y => direction();
    }
}

impl Effect for Displace {
    fn deform(displace: &Self::Traced, vertex: &mut Vertex) {
        let object = vertex.object;
        let quilt = || {
            let waves = ((vertex.position - object.center) * (4.0 * TAU / object.size)).map(Scalar::cos);
            0.5 + waves.dot(Vector::ONE) * (1.0 / 6.0)
        };
        let grey = displace.map.map_or_else(quilt, |map| vertex.sample(map));
        let way = displace.along.direction(vertex, displace.axis);
        vertex.position += way * displace.height.or(object.size * 0.05) * (grey - displace.level);
        vertex.resolve(object.size * if displace.map.is_some() { 0.15 } else { 0.3 });
    }
}
