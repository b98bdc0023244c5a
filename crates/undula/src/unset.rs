//! What effects choose for the parameters that are left unset, for tools to show.

use std::sync::Arc;

use glam::Vec3;

use crate::expr::Recording;
use crate::graph::Rate;
use crate::param::{ParamInfo, Value};
use crate::{Error, Instance, Mount, Placement, Program, Stack};

/// The values that a stack's unset numbers and vectors take on one object.
pub struct Chosen {
    pub(crate) instance: Instance,
    pub(crate) recording: Recording,
    /// Each parameter of the stack, after the index of its effect.
    pub(crate) params: Vec<(usize, &'static ParamInfo)>,
}

impl Chosen {
    /// Works them out, which takes about as long as compiling the stack.
    pub fn new(stack: &Stack, placement: &Placement) -> Result<Self, Error> {
        let (program, recording) = Program::compile_with(stack, &[], Mount::Whole, true);
        let mut instance = Instance::new(Arc::new(program));
        instance.update(stack, placement)?;
        let params = stack
            .effects
            .iter()
            .enumerate()
            .flat_map(|(index, effect)| effect.info().params.iter().map(move |param| (index, param)));
        Ok(Chosen { instance, recording, params: params.collect() })
    }

    /// Follows an edit that leaves the stack's shape as it is.
    pub fn update(&mut self, stack: &Stack, placement: &Placement) -> Result<(), Error> {
        self.instance.update(stack, placement)
    }

    /// What the parameter of the stack's effect at `index` is while unset; `None` if it is unused, or differs between vertices.
    pub fn get(&self, index: usize, name: &str) -> Option<Value> {
        let place = self.params.iter().position(|param| param.0 == index && param.1.name == name)?;
        match self.numbers(place)?[..] {
            [number] => Some(Value::Number(number)),
            ref numbers => Some(Value::Vector(Vec3::from_slice(numbers))),
        }
    }

    pub(crate) fn numbers(&self, place: usize) -> Option<Vec<f32>> {
        let (_, ids) = self.recording.defaults.iter().find(|default| default.0 == place && !default.1.is_empty())?;
        let program = self.instance.program();
        ids.iter()
            .map(|&id| (program.graph.rate(id) <= Rate::Object).then(|| self.instance.values[program.hoisted.slot(id)]))
            .collect()
    }
}
