//! The values that are the same for all of an object's vertices, computed once on the CPU.

use rustc_hash::FxHashMap;

use crate::expr::{ClockKey, Recording};
use crate::graph::{Id, Math, Op, Rate};
use crate::rings::Water;

#[derive(Debug)]
struct Step {
    math: Math,
    result: u32,
    operands: [u32; 3],
}

#[derive(Debug)]
pub(crate) struct PhaseSlots {
    pub(crate) clock: ClockKey,
    pub(crate) slot: usize,
    pub(crate) speed: usize,
}

#[derive(Debug)]
pub(crate) struct SpringSlots {
    pub(crate) clock: ClockKey,
    pub(crate) slot: usize,
    pub(crate) inputs: [usize; 4],
}

#[derive(Debug)]
pub(crate) struct RingSlots {
    pub(crate) clock: ClockKey,
    pub(crate) inputs: Vec<usize>,
    pub(crate) outputs: Vec<usize>,
}

impl RingSlots {
    pub(crate) fn water(&self, values: &[f32]) -> Water<f32> {
        Water::of(&self.inputs.iter().map(|&slot| values[slot]).collect::<Vec<_>>())
    }
}

/// Lays out an instance's values: everything computed, then the inputs, which are rewritten in place.
#[derive(Debug)]
pub(crate) struct Hoisted {
    slots: FxHashMap<Id, usize>,
    computed: Vec<f32>,
    input_count: usize,
    steps: Vec<Step>,
    /// Steps from here on depend on a phase.
    first_clocked: usize,
    pub(crate) phases: Vec<PhaseSlots>,
    pub(crate) springs: Vec<SpringSlots>,
    pub(crate) rings: Vec<RingSlots>,
}

impl Hoisted {
    pub(super) fn new(recording: &Recording, live: &[Id]) -> Self {
        let Recording { graph, input_count, springs, clock_keys, .. } = recording;
        let mut ids: Vec<Id> = live.iter().copied().filter(|&id| !graph.is_varying(id)).collect();
        ids.sort_by_key(|&id| graph.rate(id));
        let (inputs, computed): (Vec<Id>, Vec<Id>) =
            ids.iter().partition(|&&id| matches!(graph.node(id).op, Op::Input(_)));
        let mut slots: FxHashMap<Id, usize> = computed.iter().copied().zip(0..).collect();
        for id in inputs {
            if let Op::Input(input) = graph.node(id).op {
                slots.insert(id, computed.len() + input as usize);
            }
        }
        let (mut steps, mut phases, mut first_clocked) = (Vec::new(), Vec::new(), 0);
        for &id in &computed {
            let node = graph.node(id);
            // An unused operand may have no slot; any will do.
            let operands = node.args.map(|operand| slots.get(&operand).map_or(0, |&slot| slot as u32));
            match node.op {
                Op::Math(math) => steps.push(Step { math, result: slots[&id] as u32, operands }),
                Op::Phase(_) => {
                    phases.push(PhaseSlots { clock: clock_keys[&id], slot: slots[&id], speed: operands[0] as usize })
                }
                _ => {}
            }
            if graph.rate(id) < Rate::Frame {
                first_clocked = steps.len();
            }
        }
        let computed = computed.iter().map(|&id| graph.as_constant(id).unwrap_or(0.0)).collect();
        let spring = |(id, inputs): &(Id, [Id; 4])| {
            Some(SpringSlots {
                clock: clock_keys[id],
                slot: *slots.get(id)?,
                inputs: inputs.map(|input| slots[&input]),
            })
        };
        let springs = springs.iter().filter_map(spring).collect();
        let mut rings = Vec::new();
        for nodes in &recording.rings {
            let [inputs, outputs] = [&nodes.inputs, &nodes.outputs].map(|ids| ids.iter().map(|id| slots[id]).collect());
            rings.push(RingSlots { clock: clock_keys[&nodes.outputs[0]], inputs, outputs });
        }
        Hoisted { slots, computed, input_count: *input_count as usize, steps, first_clocked, phases, springs, rings }
    }

    /// Where a live node that does not vary keeps its value.
    pub(crate) fn slot(&self, id: Id) -> usize {
        self.slots[&id]
    }

    pub(crate) fn first_input(&self) -> usize {
        self.computed.len()
    }

    pub(crate) fn initial_values(&self) -> Vec<f32> {
        self.computed.iter().copied().chain(std::iter::repeat_n(0.0, self.input_count)).collect()
    }

    pub(crate) fn run_all(&self, values: &mut [f32]) {
        run(&self.steps, values);
    }

    pub(crate) fn run_clocked(&self, values: &mut [f32]) {
        run(&self.steps[self.first_clocked..], values);
    }
}

fn run(steps: &[Step], values: &mut [f32]) {
    for step in steps {
        let [a, b, c] = step.operands.map(|slot| values[slot as usize]);
        values[step.result as usize] = step.math.apply(a, b, c);
    }
}
