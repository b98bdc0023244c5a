//! Runs a stack's functions once, and derives the normal and tangent from the position that they give.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::effect::{Mount, Pixel, Spaces, Spot, TracedEffect, Vertex};
use crate::expr::{FieldSource, Matrix, MeshData, Scalar, TINY, Vector, recording};
use crate::graph::{Attribute, Axis, Graph, Id, Mark, Math, Op, Side};
use crate::mesh::field::AT_SEAM;
use crate::param::Value;
use crate::{Kind, Selection, Space, Stack};

/// The nodes that a program computes.
#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) position: [Id; 3],
    pub(crate) normal: [Id; 3],
    pub(crate) tangent: [Id; 4],
    /// Colour, alpha, emission, roughness and metallic.
    pub(crate) look: [Id; 9],
    /// The share of the material's transmission that is left.
    pub(super) transmission: Id,
    /// The share of a mirror's reflection that shows.
    pub(super) reflection: Id,
    /// The shading normal in world space, if bumps turn it.
    pub(super) bumped: Option<[Id; 3]>,
    /// Above zero where the pixel is discarded.
    pub(crate) cut: Option<Id>,
    /// Whether height queries find the surface there all the same.
    pub(crate) carries_boats: bool,
    /// The undeformed position in object space.
    pub(super) rest: [Id; 3],
    /// The displacement in object space, and the rest of it in world space.
    pub(super) offsets: [[Id; 3]; 2],
    /// For each stack, the longest edge that shows it well.
    pub(super) max_edges: Vec<Option<Id>>,
    /// How the position changes along each of the mesh's axes.
    pub(super) stretch: [Id; 9],
    pub(crate) fields: Vec<FieldSource>,
    pub(crate) field_depths: Vec<usize>,
    pub(super) in_world: bool,
    pub(super) deforms: bool,
    pub(super) shades: bool,
    pub(super) glows: bool,
    pub(super) changes_finish: bool,
    pub(crate) selections: Vec<(usize, Selection)>,
    /// What is read from meshes, each with the selections that must all take a part for it to be read there.
    pub(super) mesh_reads: Vec<(MeshData, Vec<usize>)>,
}

impl Outputs {
    pub(crate) fn of_vertex(&self) -> impl Iterator<Item = Id> + use<> {
        self.position.into_iter().chain(self.normal).chain(self.tangent)
    }

    pub(crate) fn of_pixel(&self) -> impl Iterator<Item = Id> + use<> {
        self.look.into_iter().chain(self.cut)
    }

    /// The results for pixels that only the plugin draws.
    pub(super) fn of_plugin(&self) -> impl Iterator<Item = Id> + use<> {
        [self.transmission, self.reflection].into_iter().chain(self.bumped.into_iter().flatten())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Id> {
        let directions = self.fields.iter().filter_map(|field| match field {
            FieldSource::Exposure(direction) => Some(*direction),
            _ => None,
        });
        let vectors = self.offsets.into_iter().chain(directions).flatten();
        self.of_vertex()
            .chain(self.of_pixel())
            .chain(self.of_plugin())
            .chain(vectors)
            .chain(self.stretch)
            .chain(self.max_edges.iter().flatten().copied())
    }
}

/// Where a stack's functions run.
#[derive(Clone, Copy)]
enum Stage {
    Vertex,
    Pixel,
}

/// One entry of a stack, with its parameters traced.
struct Layer {
    traced: Box<dyn TracedEffect>,
    strength: Scalar,
    space: Space,
    is_mask: bool,
    is_inverted: bool,
    /// Its place among the recorded selections, unless it acts on all parts.
    selection: Option<usize>,
    /// Its name and occurrence. Keyed by these, a phase outlives edits to the rest of the stack.
    identity: (&'static str, usize),
}

impl Layer {
    fn new(stack: &Stack, index: usize) -> Self {
        let effect = &stack.effects[index];
        let (traced, strength) = effect.traced();
        let name = effect.info().name;
        Layer {
            traced,
            strength,
            space: effect.strength_and_space().1,
            is_mask: effect.info().kind == Kind::Mask,
            is_inverted: effect.get("invert") == Some(Value::Flag(true)),
            selection: record_selection(effect.selection()),
            identity: (name, stack.effects[..index].iter().filter(|earlier| earlier.info().name == name).count()),
        }
    }

    /// `owner` is the effect that a mask limits, or else the layer itself.
    fn enter(&self, function: &str, owner: &Layer) {
        recording(|r| {
            r.effect_key = FxBuildHasher.hash_one((self.identity, function));
            r.scope = self.selection.into_iter().chain(owner.selection).collect();
        });
    }

    /// 1 on the parts that it acts on, and 0 on the rest. Movement fades out toward the seams; colour reaches them.
    fn selected(&self, stage: Stage) -> Scalar {
        let Some(field) = self.selection.map(FieldSource::Selection) else { return Scalar::ONE };
        match stage {
            Stage::Vertex => ((field.at_vertex() - AT_SEAM) * (1.0 / (1.0 - AT_SEAM))).max(0.0),
            Stage::Pixel => (field.at_pixel() - AT_SEAM / 2.0).if_positive(1.0, 0.0),
        }
    }

    /// For a mask: how much of `owner` it lets act.
    fn weight(&self, owner: &Layer, stage: Stage, spot: &mut Spot) -> Scalar {
        self.enter("mask", owner);
        let weight = self.traced.weight(spot);
        let held_back = if self.is_inverted { weight } else { 1.0 - weight };
        1.0 - held_back * self.strength.saturate() * self.selected(stage)
    }
}

fn record_selection(selection: Selection) -> Option<usize> {
    if selection.is_all() {
        return None;
    }
    recording(|r| {
        let selection = (r.depth, selection);
        if !r.selections.contains(&selection) {
            r.selections.push(selection.clone());
        }
        r.selections.iter().position(|known| *known == selection)
    })
}

/// A stack whose vertex stage has been traced.
struct Deformed {
    spaces: Spaces,
    layers: Vec<Layer>,
    /// For each effect, the position that it starts from in each space.
    starts: Vec<[Vector; 2]>,
}

/// Each effect, followed by its masks.
fn with_masks(layers: &[Layer]) -> impl Iterator<Item = (&Layer, &[Layer])> {
    layers.chunk_by(|_, next| next.is_mask).map(|group| (&group[0], &group[1..]))
}

fn deform(stack: &Stack, vertex: &mut Vertex) -> Deformed {
    let spaces = vertex.spaces;
    let layers: Vec<Layer> = (0..stack.effects.len()).map(|index| Layer::new(stack, index)).collect();
    let mut all_starts = Vec::new();
    for (layer, masks) in with_masks(&layers) {
        let starts = [Space::Object, Space::World].map(|space| vertex.position_in(space));
        let mut weight = layer.selected(Stage::Vertex);
        let mut spots = Vec::new();
        for mask in masks {
            let position = starts[mask.space as usize];
            let object = spaces.object(mask.space);
            let mut spot = Spot { position, object, read: FieldSource::at_vertex, wavelength: None };
            weight *= mask.weight(layer, Stage::Vertex, &mut spot);
            spots.push(spot);
        }
        layer.enter("deform", layer);
        if vertex.apply(layer.space, layer.strength, weight, |vertex| layer.traced.deform(vertex)) {
            for spot in spots {
                if let Some(wavelength) = spot.wavelength {
                    vertex.resolve_share(wavelength / spot.object.size);
                }
            }
        }
        all_starts.push(starts);
    }
    Deformed { spaces, layers, starts: all_starts }
}

fn shade(Deformed { spaces, layers, starts }: &Deformed, pixel: &mut Pixel) {
    for ((layer, masks), starts) in with_masks(layers).zip(starts) {
        let mut weight = layer.selected(Stage::Pixel);
        for mask in masks {
            let position = starts[mask.space as usize].map(|component| component.marked(Mark::Interpolated));
            let object = spaces.object(mask.space);
            let mut spot = Spot { position, object, read: FieldSource::at_pixel, wavelength: None };
            weight *= mask.weight(layer, Stage::Pixel, &mut spot);
        }
        layer.enter("shade", layer);
        let shade = |pixel: &mut Pixel| layer.traced.shade(pixel);
        pixel.apply(spaces, layer.space, layer.strength, weight, starts[layer.space as usize], shade);
    }
}

/// `enclosing` holds the stacks of the objects around this one, nearest first.
///
/// With `stays_local`, a whole object's results are in its own space even if effects work in the world's.
pub(super) fn trace(stack: &Stack, enclosing: &[&Stack], mount: Mount, stays_local: bool) -> Outputs {
    let spaces = Spaces::trace(mount);
    let mut vertex = Vertex::at_rest(spaces);
    let mut stacks = vec![deform(stack, &mut vertex)];
    let mut max_edges = vec![vertex.max_edge.map(|edge| edge.0)];
    for stack in enclosing {
        recording(|r| r.depth += 1);
        let mut outer = vertex.for_enclosing();
        stacks.push(deform(stack, &mut outer));
        max_edges.push(outer.max_edge.map(|edge| edge.0));
        vertex.follow(&outer);
    }

    let in_world = mount != Mount::Whole || !(stays_local || vertex.world_offset.is_zero());
    let (position, normal, tangent) = finish(&vertex, if in_world { Space::World } else { Space::Object });
    let (world_position, world_normal, _) = finish(&vertex, Space::World);
    let unshaded = Pixel::unshaded(&spaces, world_position, world_normal);
    let mut pixel = unshaded;
    for (depth, stack) in stacks.iter().enumerate() {
        recording(|r| r.depth = depth);
        shade(stack, &mut pixel);
    }

    let look = pixel.look().map(|value| value.0);
    let bumped = Some(pixel.normal.ids()).filter(|&normal| normal != unshaded.normal.ids());
    let has_own_finish = pixel.transmission.0 != unshaded.transmission.0 || bumped.is_some();
    Outputs {
        position: position.ids(),
        normal: normal.ids(),
        tangent: tangent.map(|component| component.0),
        look,
        transmission: pixel.transmission.0,
        reflection: pixel.reflection.unwrap_or(Scalar::ONE).0,
        bumped,
        cut: pixel.cut.map(|cut| cut.0),
        carries_boats: pixel.carries_boats,
        rest: vertex.rest.ids(),
        offsets: [vertex.object_offset.ids(), vertex.world_offset.ids()],
        max_edges,
        in_world,
        deforms: !(vertex.object_offset.is_zero() && vertex.world_offset.is_zero()),
        shades: has_own_finish || look != unshaded.look().map(|value| value.0),
        glows: recording(|r| !is_only_dimmed(&r.graph, pixel.emission.x.0)),
        stretch: std::array::from_fn(|i| Matrix::jacobian(position, Side::Own).0[i / 3].ids()[i % 3]),
        changes_finish: has_own_finish
            || pixel.roughness.0 != unshaded.roughness.0
            || pixel.metallic.0 != unshaded.metallic.0,
        selections: recording(|r| r.selections.clone()),
        mesh_reads: recording(|r| r.mesh_reads.clone()),
        fields: recording(|r| r.fields.clone()),
        field_depths: recording(|r| r.field_depths.clone()),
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
    // One pass in the graph's order: each effect reads the last one's emission twice, so recursion would double with each.
    let mut is_scaled = vec![false; graph.len()];
    for id in graph.ids() {
        let node = graph.node(id);
        let mut operands = node.operands().iter().map(|operand| is_scaled[operand.index()]);
        is_scaled[id.index()] = match node.op {
            Op::Mark(Mark::Provided("emission.r")) => true,
            Op::Math(Math::Mul) => operands.any(|is| is),
            Op::Math(Math::Add | Math::Sub) => operands.all(|is| is),
            _ => false,
        };
    }
    is_scaled[emission.index()]
}
