//! A point of the drawn surface on its way through the stack.

use super::space::{Object, Spaces};
use crate::Space;
use crate::expr::{FieldSource, Scalar, Vector};
use crate::graph::{Attribute, Axis, Mark};
use crate::param::TracedMap;

/// What [`Effect::shade`](crate::Effect::shade) works on. Change its colour, alpha, emission and finish.
#[derive(Clone, Copy)]
pub struct Pixel {
    /// The linear base colour, with the material's texture and the vertex colour in it.
    pub color: Vector,
    /// The opacity.
    pub alpha: Scalar,
    /// The linear light that it gives off.
    pub emission: Vector,
    /// The perceptual roughness, 0..=1.
    pub roughness: Scalar,
    /// 1 for metal, 0 for all else.
    pub metallic: Scalar,
    /// Multiplies the light that the material lets through. It starts at 1, and paint that covers glass sets it to 0.
    pub transmission: Scalar,
    /// The position that this effect's `deform` started from, in the effect's space.
    pub position: Vector,
    /// The position after the whole stack, in the effect's space.
    pub drawn_position: Vector,
    /// The unit shading normal, with the material's normal map, in the effect's space.
    pub normal: Vector,
    /// The object that it belongs to.
    pub object: Object,
    vertex_alpha: Scalar,
    pub(crate) cut: Option<Scalar>,
    /// The share of a mirror's reflection that shows, if an effect has limited it.
    pub(crate) reflection: Option<Scalar>,
    /// Whether height queries must find the surface even where it is discarded.
    pub(crate) carries_boats: bool,
    /// Of the present effect's bumps, in its space.
    slope: Option<Vector>,
}

impl Pixel {
    /// The map's red, 0..=1, at the mesh's UV.
    pub fn sample(&self, map: TracedMap) -> Scalar {
        FieldSource::from(map).at_pixel()
    }

    /// [`Vertex::exposure`](crate::Vertex::exposure), blended between vertices.
    pub fn exposure(&self, direction: Vector) -> Scalar {
        FieldSource::exposure(&self.object, direction).at_pixel()
    }

    /// The vertex colour's alpha if nothing has applied it yet, as under an opaque material; else 1.
    pub fn take_vertex_alpha(&mut self) -> Scalar {
        std::mem::replace(&mut self.vertex_alpha, Scalar::ONE)
    }

    /// Leaves the pixel out of the picture and the shadows where `test` is above zero.
    pub fn discard_if_positive(&mut self, test: Scalar) {
        self.cut = Some(self.cut.map_or(test, |earlier| earlier.max(test)));
    }

    /// Shades the surface as if it were raised by `height`, for detail that is finer than the mesh.
    ///
    /// The height must be worked out from [`position`](Self::position).
    pub fn bump(&mut self, height: Scalar) {
        let slope = self.position.map(|along| height.derivative(Axis::Node(along.0)));
        self.slope = Some(self.slope.map_or(slope, |earlier| earlier + slope));
    }

    /// The material's own look. The CPU knows only the vertex colour.
    pub(crate) fn unshaded(spaces: &Spaces, world_position: Vector, world_normal: Vector) -> Self {
        let provided = |fallback: Vector, fields: [&'static str; 3]| {
            Vector::from_fn(|i| fallback.to_array()[i].provided_as(fields[i]))
        };
        let vertex_color = |i| Scalar::attribute(Attribute::Color, i);
        let position = provided(world_position, ["position.x", "position.y", "position.z"]);
        Pixel {
            color: provided(Vector::from_fn(vertex_color), ["color.r", "color.g", "color.b"]),
            alpha: Scalar::ONE.provided_as("color.a"),
            emission: provided(Vector::ZERO, ["emission.r", "emission.g", "emission.b"]),
            roughness: Scalar::from(0.5).provided_as("roughness"),
            metallic: Scalar::ZERO.provided_as("metallic"),
            transmission: Scalar::ONE,
            position,
            drawn_position: position,
            normal: provided(world_normal, ["normal.x", "normal.y", "normal.z"]),
            object: spaces.object(Space::World),
            vertex_alpha: vertex_color(3).provided_as("vertex_alpha"),
            cut: None,
            reflection: None,
            carries_boats: false,
            slope: None,
        }
    }

    /// Runs one effect. `self` is in world space; `start` is where the effect's `deform` began.
    pub(crate) fn apply(
        &mut self,
        spaces: &Spaces,
        space: Space,
        strength: Scalar,
        weight: Scalar,
        start: Vector,
        shade: impl FnOnce(&mut Pixel),
    ) {
        let mut seen = Pixel {
            position: start.map(|c| c.marked(Mark::Interpolated)),
            object: spaces.object(space),
            cut: None,
            reflection: None,
            ..*self
        };
        if space == Space::Object {
            seen.drawn_position = spaces.world_to(space).point(self.drawn_position);
            seen.normal = spaces.world_from_object.matrix.transposed().times(self.normal).normalize();
        }
        let normal = seen.normal;
        shade(&mut seen);
        let share = strength.saturate() * weight;
        self.color = self.color.mix(seen.color, share);
        self.alpha = self.alpha.mix(seen.alpha, share);
        self.emission = self.emission.mix(seen.emission, share);
        self.roughness = self.roughness.mix(seen.roughness, share);
        self.metallic = self.metallic.mix(seen.metallic, share);
        self.transmission = self.transmission.mix(seen.transmission, share);
        self.vertex_alpha = seen.vertex_alpha;
        self.carries_boats = seen.carries_boats;
        if let Some(reflection) = seen.reflection {
            // Where masks overlap, the larger share counts.
            self.reflection = Some(self.reflection.unwrap_or(Scalar::ZERO).max(reflection * share));
        }
        if let Some(slope) = seen.slope {
            let turned = normal - slope.reject(normal) * share;
            let to_world = spaces.world_from_object.matrix.for_normals();
            self.normal = if space == Space::Object { to_world.times(turned) } else { turned }.normalize();
        }
        if let Some(cut) = seen.cut {
            self.discard_if_positive(strength.if_positive((weight - 0.5).if_positive(cut, -1.0), -1.0));
        }
    }

    /// Colour, alpha, emission, roughness and metallic.
    pub(crate) fn look(&self) -> [Scalar; 9] {
        let ([r, g, b], [er, eg, eb]) = (self.color.to_array(), self.emission.to_array());
        [r, g, b, self.alpha, er, eg, eb, self.roughness, self.metallic]
    }
}
