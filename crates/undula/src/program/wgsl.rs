//! Writes a program as WGSL: one `let` for each node.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::language::{Language, component};
use super::{Outputs, Program};
use crate::graph::{Attribute, Graph, Id, Mark, Op, Rate};
use crate::mesh::surface::MAP_PLANES_START;

/// A stack as WGSL.
///
/// The code defines two functions and their structs:
///
/// ```wgsl
/// fn undula_deform(slot: u32, vertex: UndulaVertex) -> UndulaDeformed
/// fn undula_shade(slot: u32, pixel: UndulaPixel) -> UndulaShaded
/// ```
///
/// Its host defines `fn undula_row(index: u32) -> vec4<f32>`, which gives what
/// [`Instance::write_rows`](crate::Instance::write_rows) wrote from `slot` on, and
/// `fn undula_sample(map: u32, uv: vec2<f32>) -> vec4<f32>`, which samples one of [`maps`](Self::maps).
#[derive(Clone, Debug)]
pub struct Wgsl {
    /// The source text.
    pub code: String,
    /// How many rows of four numbers each object has.
    pub rows: usize,
    /// How many `vec4`s of `carried` the host must interpolate from vertices to pixels.
    pub carried: usize,
    /// How many `vec4`s of `surface` each vertex must bring: the planes of its [`Surface`](crate::mesh::Surface).
    pub planes: usize,
    /// The maps sampled per pixel, as places in the stack's survey.
    pub maps: Vec<usize>,
}

/// Which nodes each shader stage computes.
pub(super) struct Stages {
    vertex: Vec<Id>,
    pixel: Vec<Id>,
    /// Vertex values that pixels read.
    carried: Vec<Id>,
    /// Hoisted values that either reads.
    pub(super) uploaded: Vec<Id>,
}

impl Stages {
    pub(super) fn new(graph: &Graph, outputs: &Outputs) -> Self {
        let pixel = graph.schedule(outputs.of_pixel().chain(outputs.of_plugin()), |id, node| match node.op {
            Op::Mark(Mark::Interpolated | Mark::Provided(_)) => &[],
            _ if graph.is_varying(id) => node.operands(),
            _ => &[],
        });
        let carried: Vec<Id> =
            pixel.iter().copied().filter(|&id| graph.node(id).op == Op::Mark(Mark::Interpolated)).collect();
        let vertex =
            graph.varying_schedule(outputs.of_vertex().chain(carried.iter().map(|&id| graph.node(id).args[0])));
        let hoisted = |id: &&Id| matches!(graph.rate(**id), Rate::Object | Rate::Frame);
        // Those of the vertex stage come first, so that it reads as few rows as can be.
        let pixel_only = pixel.iter().filter(|id| vertex.binary_search(id).is_err());
        let uploaded = vertex.iter().chain(pixel_only).filter(hoisted).copied().collect();
        Stages { vertex, pixel, carried, uploaded }
    }
}

pub(super) fn emit(program: &Program) -> Wgsl {
    let (graph, outputs) = (&program.graph, &program.outputs);
    let stages = Stages::new(graph, outputs);
    let sampled = |&id: &Id| if let Op::Sample { map, .. } = graph.node(id).op { Some(usize::from(map)) } else { None };
    let maps: Vec<usize> = stages.pixel.iter().filter_map(sampled).collect::<BTreeSet<_>>().into_iter().collect();
    let planes = if program.reads_surface() { MAP_PLANES_START + outputs.fields.len() } else { 0 };
    let carried = stages.carried.len().div_ceil(4);

    let writer = Writer { graph, stages: &stages, maps: &maps };
    let list = |ids: &[Id]| ids.iter().map(|&id| writer.name(id)).collect::<Vec<_>>().join(", ");
    let carry = |(i, &id): (usize, &Id)| {
        format!("    out.carried[{}][{}] = {};\n", i / 4, i % 4, writer.name(graph.node(id).args[0]))
    };
    let code = format!(
        include_str!("program.wgsl.in"),
        // An array cannot be empty.
        planes = planes.max(1),
        carried = carried.max(1),
        hash = Language::Wgsl.hash_function(),
        vertex_body = writer.body(&stages.vertex),
        position = list(&outputs.position),
        normal = list(&outputs.normal),
        tangent = list(&outputs.tangent),
        carry = stages.carried.iter().enumerate().map(carry).collect::<String>(),
        pixel_body = writer.body(&stages.pixel),
        color = list(&outputs.look[..4]),
        emission = list(&outputs.look[4..7]),
        finish = list(&[outputs.look[7], outputs.look[8], outputs.transmission, outputs.reflection]),
        shading_normal = outputs.bumped.map_or("pixel.normal".to_owned(), |ids| format!("vec3({})", list(&ids))),
        discarded = outputs.cut.map_or("false".to_owned(), |cut| format!("{} > 0.0", writer.name(cut))),
    );
    Wgsl { code, rows: stages.uploaded.len().div_ceil(4), carried, planes, maps }
}

struct Writer<'a> {
    graph: &'a Graph,
    stages: &'a Stages,
    maps: &'a [usize],
}

impl Writer<'_> {
    fn body(&self, ids: &[Id]) -> String {
        let mut text = String::new();
        let rows: BTreeSet<usize> =
            ids.iter().filter_map(|&id| place(&self.stages.uploaded, id)).map(|i| i / 4).collect();
        for row in rows {
            let _ = writeln!(text, "    let row{row} = undula_row(slot + {row}u);");
        }
        for &id in ids.iter().filter(|&&id| self.graph.is_varying(id)) {
            let _ = writeln!(text, "    let {} = {};", self.name(id), self.expression(id));
        }
        text
    }

    fn name(&self, id: Id) -> String {
        if self.graph.is_varying(id) {
            format!("v{}", id.index())
        } else if let Some(i) = place(&self.stages.uploaded, id) {
            format!("row{}.{}", i / 4, component(i % 4))
        } else {
            Language::Wgsl.number(self.graph.as_constant(id).unwrap_or(0.0))
        }
    }

    fn expression(&self, id: Id) -> String {
        let node = self.graph.node(id);
        let [a, b, c] = node.args.map(|operand| self.name(operand));
        match node.op {
            Op::Attribute(attribute, i) => attribute_field(attribute, usize::from(i)),
            Op::Math(math) => Language::Wgsl.formula(math, &a, &b, &c),
            Op::Sample { map, channel } => {
                let binding = place(self.maps, usize::from(map)).unwrap_or(0);
                format!("undula_sample({binding}u, vec2({a}, {b})).{}", component(usize::from(channel)))
            }
            Op::Mark(Mark::Provided(field)) => format!("pixel.{field}"),
            Op::Mark(Mark::Interpolated) => {
                let i = place(&self.stages.carried, id).unwrap_or(0);
                format!("pixel.carried[{}].{}", i / 4, component(i % 4))
            }
            Op::Mark(_) | Op::Constant(_) | Op::Input(_) | Op::Phase(_) | Op::Lag(_) | Op::Ring(_) => a,
        }
    }
}

fn place<T: PartialEq>(list: &[T], item: T) -> Option<usize> {
    list.iter().position(|listed| *listed == item)
}

fn attribute_field(attribute: Attribute, i: usize) -> String {
    let (field, i) = match attribute {
        Attribute::Position => ("position".to_owned(), i),
        Attribute::Normal => ("normal".to_owned(), i),
        Attribute::Tangent => ("tangent".to_owned(), i),
        Attribute::Skin => (format!("skin[{}]", i / 3), i % 3),
        Attribute::Surface => (format!("surface[{}]", i / 4), i % 4),
        Attribute::Uv | Attribute::Color => unreachable!("only pixels read these, and a GPU provides them"),
    };
    format!("vertex.{field}.{}", component(i))
}
