//! A stack as shader code that stands alone, for other engines.
//!
//! The object's size is built in. Parameters stay parameters, under their own names.

mod code;
mod fold;
mod unity;

use crate::expr::IS_SET;
use crate::graph::{Attribute, Graph, Id, Op};
use crate::mesh::Field;
use crate::param::{Map, ParamInfo};
pub use crate::program::language::Language;
use crate::{Chosen, Error, Instance, Placement, Stack};

/// What the mesh gives the exported code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attributes {
    /// Positions and normals, and a number for each field. Hard edges part under effects that move along normals.
    Plain,
    /// The planes of a [`Surface`](crate::mesh::Surface) too, which make the result exact.
    Surface,
}

/// One input of the exported functions.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its effect's name and its own, such as `wave_amplitude`.
    pub name: String,
    /// Its one to four numbers. Colours are linear.
    pub value: Vec<f32>,
    /// What it is, or is a part of; `None` for a spring's lag, which the host must work out.
    pub info: Option<&'static ParamInfo>,
}

/// A stack, ready to be written in any [`Language`].
pub struct Export {
    /// The inputs that it reads.
    pub parameters: Vec<Parameter>,
    /// The pictures that it samples for each pixel, as `undula_map0` and so on.
    pub maps: Vec<Map>,
    /// What each vertex must bring, as `field0` and so on, or in its surface.
    pub fields: Vec<Field>,
    /// The stack as the CPU runs it, for what it does and needs.
    pub instance: Instance,
    attributes: Attributes,
    effects: Vec<&'static str>,
    graph: Graph,
    /// Position, normal and tangent.
    vertex: Vec<Id>,
    /// Colour, alpha, emission, roughness, metallic and cut.
    pixel: Vec<Id>,
    /// The code for each of the graph's inputs.
    inputs: Vec<fold::Input>,
}

/// An entry of the stack's inputs: a constant, or a component of a parameter.
#[derive(Clone, Copy)]
enum Meaning {
    Fixed(f32),
    Of(usize, usize),
}

impl Export {
    /// Lengths that are unset become parameters, with the values that they have at this placement.
    pub fn new(stack: &Stack, placement: &Placement, attributes: Attributes) -> Result<Self, Error> {
        let chosen = Chosen::new(stack, placement)?;
        let (parameters, meanings) = name_inputs(stack, &chosen);
        let mut export = fold::fold(chosen.instance, parameters, &meanings, attributes);
        export.effects = stack.effects.iter().map(|effect| effect.info().name).collect();
        Ok(export)
    }

    /// The source text.
    pub fn code(&self, language: Language) -> String {
        let code = code::write(self, language);
        if language == Language::Hlsl { unity::wrap(self, &code) } else { code }
    }

    /// Whether it reads the object's transform.
    pub fn reads_transform(&self) -> bool {
        self.live().any(
            |op| matches!(op, Op::Input(input) if matches!(self.inputs[input as usize], fold::Input::Transform(..))),
        )
    }

    /// How many planes of the surface each vertex must bring.
    pub fn planes(&self) -> usize {
        let is_read = self.attributes == Attributes::Surface
            && self.live().any(|op| matches!(op, Op::Attribute(Attribute::Surface, _)));
        if is_read { crate::mesh::surface::MAP_PLANES_START + self.fields.len() } else { 0 }
    }

    /// Whether it has an `undula_shade`.
    pub fn shades(&self) -> bool {
        self.instance.program().shades() || self.instance.program().discards()
    }

    fn live(&self) -> impl Iterator<Item = Op> {
        let roots = self.vertex.iter().chain(self.pixel.iter().filter(|_| self.shades())).copied();
        self.graph.schedule(roots, |_, node| node.operands()).into_iter().map(|id| self.graph.node(id).op)
    }
}

fn name_inputs(stack: &Stack, chosen: &Chosen) -> (Vec<Parameter>, Vec<Meaning>) {
    let mut numbers = chosen.instance.values[chosen.instance.program().hoisted.first_input()..].to_vec();
    let mut meanings: Vec<Meaning> = numbers.iter().map(|&number| Meaning::Fixed(number)).collect();
    let (mut parameters, groups) = (Vec::new(), &chosen.recording.inputs);
    let mut is_automatic = false;
    for (index, group) in groups.iter().enumerate() {
        let (effect, info) = chosen.params[group.param];
        if group.part == IS_SET {
            // Unset points stay automatic, and so follow the object.
            let has_stand_in =
                chosen.recording.defaults.iter().all(|default| default.0 != group.param || !default.1.is_empty());
            if let (0.0, true, Some(&[number])) =
                (numbers[group.range.start], has_stand_in, chosen.numbers(group.param).as_deref())
            {
                (numbers[group.range.start], numbers[group.range.end]) = (1.0, number);
            }
            meanings[group.range.start] = Meaning::Fixed(numbers[group.range.start]);
            is_automatic = numbers[group.range.start] == 0.0;
        } else if !std::mem::take(&mut is_automatic) {
            let name = stack.effects[effect].info().name;
            let effects = stack.effects.iter().map(|other| other.info().name == name);
            let parts = groups.iter().map(|other| (other.param, other.part) == (group.param, group.part));
            let part = if group.part.is_empty() { String::new() } else { format!("_{}", group.part) };
            let name = format!("{name}{}_{}{}{part}", ordinal(effects, effect), info.name, ordinal(parts, index));
            group.range.clone().enumerate().for_each(|(i, input)| meanings[input] = Meaning::Of(parameters.len(), i));
            parameters.push(Parameter { name, value: numbers[group.range.clone()].to_vec(), info: Some(info) });
        }
    }
    (parameters, meanings)
}

/// Which of several alike the one at `index` is, from 1; nothing if it is the only one.
fn ordinal(is_alike: impl Iterator<Item = bool> + Clone, index: usize) -> String {
    let count = |limit| is_alike.clone().take(limit).filter(|&is| is).count();
    if count(usize::MAX) > 1 { count(index + 1).to_string() } else { String::new() }
}
