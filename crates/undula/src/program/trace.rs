//! Runs a stack's functions once, and derives the normal and tangent from the position that they give.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::effect::{Mount, Pixel, Spaces, Spot, TracedEffect, Vertex};
use crate::expr::{FieldSource, Matrix, Scalar, TINY, Vector, recording};
use crate::graph::{Attribute, Axis, Graph, Id, Mark, Math, Op, Side};
use crate::param::Value;
use crate::{Kind, Space, Stack};

/// The nodes that a program computes.
#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) position: [Id; 3],
    pub(crate) normal: [Id; 3],
    pub(crate) tangent: [Id; 4],
    /// Colour, alpha, emission, roughness and metallic.
    pub(crate) look: [Id; 9],
    /// Above zero where the pixel is discarded.
    pub(crate) cut: Option<Id>,
    /// The undeformed position in object space.
    pub(super) rest: [Id; 3],
    /// The displacement in object space, and the rest of it in world space.
    pub(super) offsets: [[Id; 3]; 2],
    pub(super) max_edge: Option<Id>,
    /// How the position changes along each of the mesh's axes.
    pub(super) stretch: [Id; 9],
    pub(crate) fields: Vec<FieldSource>,
    pub(super) in_world: bool,
    pub(super) deforms: bool,
    pub(super) shades: bool,
    pub(super) glows: bool,
    pub(super) reads_uvs: bool,
}

impl Outputs {
    pub(crate) fn of_vertex(&self) -> impl Iterator<Item = Id> + use<> {
        self.position.into_iter().chain(self.normal).chain(self.tangent)
    }

    pub(crate) fn of_pixel(&self) -> impl Iterator<Item = Id> + use<> {
        self.look.into_iter().chain(self.cut)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Id> {
        let directions = self.fields.iter().filter_map(|field| match field {
            FieldSource::Exposure(direction) => Some(*direction),
            _ => None,
        });
        let vectors = self.offsets.into_iter().chain(directions).flatten();
        self.of_vertex().chain(self.of_pixel()).chain(vectors).chain(self.stretch).chain(self.max_edge)
    }
}

/// One entry of a stack, with its parameters traced.
struct Layer {
    traced: Box<dyn TracedEffect>,
    strength: Scalar,
    space: Space,
    is_mask: bool,
    is_inverted: bool,
    /// Its name and occurrence. Keyed by these, a phase outlives edits to the rest of the stack.
    identity: (&'static str, usize),
}

impl Layer {
    fn new(stack: &Stack, index: usize) -> Self {
        let effect = &stack.effects[index];
        let ((traced, strength), name) = (effect.traced(), effect.info().name);
        Layer {
            traced,
            strength,
            space: effect.strength_and_space().1,
            is_mask: effect.info().kind == Kind::Mask,
            is_inverted: effect.get("invert") == Some(Value::Flag(true)),
            identity: (name, stack.effects[..index].iter().filter(|earlier| earlier.info().name == name).count()),
        }
    }

    fn enter(&self, stage: &str) {
        recording(|r| r.effect_key = FxBuildHasher.hash_one((self.identity, stage)));
    }

    fn weight(&self, spot: &mut Spot) -> Scalar {
        self.enter("mask");
        let weight = self.traced.weight(spot);
        let held_back = if self.is_inverted { weight } else { 1.0 - weight };
        1.0 - held_back * self.strength.saturate()
    }
}

/// With `stays_local`, a whole object's results are in its own space even if effects work in the world's.
pub(super) fn trace(stack: &Stack, mount: Mount, stays_local: bool) -> Outputs {
    let spaces = Spaces::trace(mount);
    let mut vertex = Vertex::at_rest(spaces);
    let layers: Vec<Layer> = (0..stack.effects.len()).map(|index| Layer::new(stack, index)).collect();
    let mut deformed = Vec::new();
    for group in layers.chunk_by(|_, next| next.is_mask) {
        let (layer, masks) = (&group[0], &group[1..]);
        let starts = [Space::Object, Space::World].map(|space| vertex.position_in(space));
        let start = move |space: Space| starts[space as usize];
        let spot = move |mask: &Layer, position, read| Spot {
            position,
            object: spaces.object(mask.space),
            read,
            wavelength: None,
        };
        let mut spots: Vec<Spot> =
            masks.iter().map(|mask| spot(mask, start(mask.space), FieldSource::at_vertex)).collect();
        let weight = masks.iter().zip(&mut spots).fold(Scalar::ONE, |all, (mask, spot)| all * mask.weight(spot));
        layer.enter("deform");
        if vertex.apply(layer.space, layer.strength, weight, |vertex| layer.traced.deform(vertex)) {
            let shares = spots.iter().filter_map(|spot| Some(spot.wavelength? / spot.object.size));
            shares.for_each(|share| vertex.resolve_share(share));
        }
        deformed.push(move |pixel: &mut Pixel| {
            let weight = masks.iter().fold(Scalar::ONE, |all, mask| {
                let position = start(mask.space).map(|component| component.marked(Mark::Interpolated));
                all * mask.weight(&mut spot(mask, position, FieldSource::at_pixel))
            });
            layer.enter("shade");
            let shade = |pixel: &mut Pixel| layer.traced.shade(pixel);
            pixel.apply(&spaces, layer.space, layer.strength, weight, start(layer.space), shade);
        });
    }

    let in_world = mount != Mount::Whole || !(stays_local || vertex.world_offset.is_zero());
    let (position, normal, tangent) = finish(&vertex, if in_world { Space::World } else { Space::Object });
    let (world_position, world_normal, _) = finish(&vertex, Space::World);
    let unshaded = Pixel::unshaded(&spaces, world_position, world_normal);
    let mut pixel = unshaded;
    deformed.iter().for_each(|shade| shade(&mut pixel));

    let look = pixel.look().map(|value| value.0);
    Outputs {
        position: position.ids(),
        normal: normal.ids(),
        tangent: tangent.map(|component| component.0),
        look,
        cut: pixel.cut.map(|cut| cut.0),
        rest: vertex.rest.ids(),
        offsets: [vertex.object_offset.ids(), vertex.world_offset.ids()],
        max_edge: vertex.max_edge.map(|edge| edge.0),
        in_world,
        deforms: !(vertex.object_offset.is_zero() && vertex.world_offset.is_zero()),
        shades: look != unshaded.look().map(|value| value.0),
        glows: recording(|r| !is_only_dimmed(&r.graph, pixel.emission.x.0)),
        stretch: std::array::from_fn(|i| Matrix::jacobian(position, Side::Own).0[i / 3].ids()[i % 3]),
        reads_uvs: recording(|r| r.reads_uvs),
        fields: recording(|r| r.fields.clone()),
    }
}

/// The position, and the authored normal and tangent bent by the deformation.
fn finish(vertex: &Vertex, space: Space) -> (Vector, Vector, [Scalar; 4]) {
    let position = vertex.position_in(space);
    let stretch = Matrix::jacobian(position, Side::Own);
    let from_mesh = vertex.spaces.mesh_to(space);
    let handedness = from_mesh.determinant().sign();
    let [normal, tangent] =
        [Attribute::Normal, Attribute::Tangent].map(|from| Vector::from_fn(|i| Scalar::attribute(from, i)));
    let offset = vertex.offset_in(space);
    let bent = match recording(|r| r.graph.bottleneck(&offset.ids())) {
        // A displacement that follows one number, as a wave's does, adds an outer product to the
        // Jacobian. The cofactor of that sum takes a quarter of the work.
        Some(number) => {
            let direction = offset.map(|component| component.derivative(Axis::Node(number)));
            let gradient = Vector::from_fn(|axis| Scalar(number).derivative(Axis::Mesh(axis as u8, Side::Own)));
            from_mesh.cofactor().times(normal) + direction.cross(from_mesh.times(normal.cross(gradient)))
        }
        None => stretch.cofactor().times(normal),
    };
    // Where the surface collapses to a line or a point, a trace of the authored normal is all that is left.
    let normal = (bent * handedness + normal * (4.0 * TINY)).normalize();
    let [x, y, z] = stretch.times(tangent).normalize().to_array();
    (position, normal, [x, y, z, Scalar::attribute(Attribute::Tangent, 3) * handedness])
}

/// Whether a pixel's emission is only the material's own, scaled: if so, it is zero where that is.
fn is_only_dimmed(graph: &Graph, emission: Id) -> bool {
    let node = graph.node(emission);
    let is_scaled = |operand: &Id| is_only_dimmed(graph, *operand);
    match node.op {
        Op::Mark(Mark::Provided("emission.r")) => true,
        Op::Math(Math::Mul) => node.operands().iter().any(is_scaled),
        Op::Math(Math::Add | Math::Sub) => node.operands().iter().all(is_scaled),
        _ => false,
    }
}
