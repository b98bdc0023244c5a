//! Rebuilds a program's graph with all that an export fixes folded in.

use std::f32::consts::TAU;

use super::{Attributes, Export, Meaning, Parameter};
use crate::Instance;
use crate::effect::TRANSFORM_INPUTS;
use crate::graph::{Attribute, Graph, Id, Mark, Math, Op};
use crate::mesh::surface::MAP_PLANES_START;

/// What an input of the rebuilt graph stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Input {
    Time,
    /// A column and a row of the object's transform.
    Transform(usize, usize),
    /// A parameter and its component.
    Parameter(usize, usize),
    Field(usize),
    /// A part of the material's own look.
    Look(&'static str),
}

struct Folder {
    graph: Graph,
    inputs: Vec<Input>,
}

impl Folder {
    fn input(&mut self, input: Input) -> Id {
        let index = self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        self.graph.insert(Op::Input(index as u32), &[])
    }

    fn phase(&mut self, speed: Id) -> Id {
        let (time, turn) = (self.input(Input::Time), self.graph.constant(TAU));
        let angle = self.graph.math(Math::Mul, &[speed, time]);
        let turns = self.graph.math(Math::Div, &[angle, turn]);
        let whole = self.graph.math(Math::Floor, &[turns]);
        let wrapped = self.graph.math(Math::Mul, &[whole, turn]);
        self.graph.math(Math::Sub, &[angle, wrapped])
    }

    /// With no surface, the vertex's own normal stands in for the shared one, and nothing has a slope.
    fn plain_surface(&mut self, channel: u8) -> Id {
        match (usize::from(channel / 4), channel % 4) {
            (0, 0..3) => self.graph.insert(Op::Attribute(Attribute::Normal, channel), &[]),
            (plane @ MAP_PLANES_START.., 3) => self.input(Input::Field(plane - MAP_PLANES_START)),
            _ => Id::ZERO,
        }
    }
}

pub(super) fn fold(
    instance: Instance,
    mut parameters: Vec<Parameter>,
    meanings: &[Meaning],
    attributes: Attributes,
) -> Export {
    let (old, outputs) = (&instance.program().graph, &instance.program().outputs);
    let (mut folder, mut ids) = (Folder { graph: Graph::default(), inputs: Vec::new() }, Vec::<Id>::new());
    let (mut maps, mut springs) = (Vec::new(), 0);
    for id in old.ids() {
        let args = old.node(id).args.map(|operand| ids.get(operand.index()).copied().unwrap_or(Id::ZERO));
        ids.push(match old.node(id).op {
            Op::Constant(bits) => folder.graph.constant(f32::from_bits(bits)),
            Op::Input(input) if TRANSFORM_INPUTS.contains(&input) => {
                let entry = (input - TRANSFORM_INPUTS.start) as usize;
                folder.input(Input::Transform(entry / 3, entry % 3))
            }
            Op::Input(input) => match meanings[input as usize] {
                Meaning::Fixed(number) => folder.graph.constant(number),
                Meaning::Of(parameter, component) => folder.input(Input::Parameter(parameter, component)),
            },
            Op::Phase(_) => folder.phase(args[0]),
            // Rings have a history, which shader code cannot keep.
            Op::Ring(_) => Id::ZERO,
            Op::Lag(_) => {
                springs += 1;
                parameters.push(Parameter { name: format!("spring{springs}_lag"), value: vec![0.0], info: None });
                folder.input(Input::Parameter(parameters.len() - 1, 0))
            }
            Op::Attribute(Attribute::Surface, channel) if attributes == Attributes::Plain => {
                folder.plain_surface(channel)
            }
            op @ Op::Attribute(..) => folder.graph.insert(op, &[]),
            Op::Math(math) => folder.graph.math(math, &args),
            Op::Sample { map, channel } => {
                let picture = &instance.maps[usize::from(map)];
                if !maps.contains(picture) {
                    maps.push(picture.clone());
                }
                let map = maps.iter().position(|known| known == picture).unwrap_or_default() as u16;
                folder.graph.insert(Op::Sample { map, channel }, &args)
            }
            Op::Mark(Mark::Provided("vertex_alpha")) => Id::ONE,
            Op::Mark(Mark::Provided(part)) if !["position", "normal", "uv"].iter().any(|own| part.starts_with(own)) => {
                folder.input(Input::Look(part))
            }
            Op::Mark(_) => args[0],
        });
    }
    let never = folder.graph.constant(-1.0);
    let vertex = outputs.of_vertex().map(|id| ids[id.index()]).collect();
    let pixel = outputs.of_pixel().map(|id| ids[id.index()]).chain(outputs.cut.is_none().then_some(never)).collect();
    let Folder { graph, inputs } = folder;
    let mut export = Export {
        parameters,
        maps,
        fields: instance.fields(),
        instance,
        attributes,
        effects: Vec::new(),
        graph,
        vertex,
        pixel,
        inputs,
    };
    drop_unread(&mut export);
    export
}

fn drop_unread(export: &mut Export) {
    let mut is_read = vec![false; export.parameters.len()];
    for op in export.live() {
        if let Op::Input(input) = op
            && let Input::Parameter(parameter, _) = export.inputs[input as usize]
        {
            is_read[parameter] = true;
        }
    }
    for input in &mut export.inputs {
        if let Input::Parameter(parameter, _) = input {
            *parameter = is_read[..*parameter].iter().filter(|&&is| is).count();
        }
    }
    let mut is_read = is_read.into_iter();
    export.parameters.retain(|_| is_read.next() == Some(true));
}
