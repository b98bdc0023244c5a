use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3};

use crate::expr::{ClockKey, FieldSource};
use crate::graph::interval::Interval;
use crate::mesh::Field;
use crate::param::Map;
use crate::program::Scope;
use crate::{Bounds, Clock, Error, Mount, Program, Stack};

/// Where a mesh is: in its object, and with the object in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The whole object at rest, in its own space. Unset lengths follow its size.
    pub bounds: Bounds,
    /// The object's transform.
    pub world_from_object: Affine3A,
    /// The mesh's transform inside an object of many parts.
    pub object_from_mesh: Affine3A,
}

impl Placement {
    /// An object of one mesh, at the origin.
    pub fn new(bounds: Bounds) -> Self {
        Placement { bounds, world_from_object: Affine3A::IDENTITY, object_from_mesh: Affine3A::IDENTITY }
    }

    /// The simplest mount that gives world space for an unskinned mesh that stays here.
    pub fn rigid_mount(&self) -> Mount {
        if *self == Placement::new(self.bounds) { Mount::Origin } else { Mount::Part }
    }
}

/// An object around another, such as a level around a plant. Its effects act after those of the inner one.
#[derive(Clone, Copy, Debug)]
pub struct Enclosing<'a> {
    /// Its effects.
    pub stack: &'a Stack,
    /// Its bounds and its transform. `object_from_mesh` is where the inner object lies in it.
    pub placement: Placement,
}

/// How far the effects can move a vertex, over a whole cycle of their clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    /// Offsets in the object's space.
    pub object: Bounds,
    /// Further offsets in world space.
    pub world: Bounds,
}

impl Reach {
    /// The world box that holds a mesh whose rest box, in the object's space, is `rest`.
    pub fn world_bounds(self, rest: Bounds, world_from_object: Affine3A) -> Bounds {
        padded(rest.swept(self.object).transformed(world_from_object).swept(self.world))
    }

    /// The same in the mesh's own space, where `rest` is given too. `None` if no box there can hold
    /// it: the reach is unbounded, or leaves a mesh that is scaled flat.
    pub fn mesh_bounds(self, rest: Bounds, placement: &Placement) -> Option<Bounds> {
        let in_mesh = |offsets: Bounds, from_mesh: Mat3A| {
            let inverse = || Affine3A { matrix3: from_mesh.inverse(), ..Affine3A::IDENTITY };
            if offsets == Bounds::ZERO || from_mesh == Mat3A::IDENTITY {
                offsets
            } else {
                offsets.transformed(inverse())
            }
        };
        let object_from_mesh = placement.object_from_mesh.matrix3;
        let world_from_mesh = placement.world_from_object.matrix3 * object_from_mesh;
        let bounds =
            padded(rest.swept(in_mesh(self.object, object_from_mesh)).swept(in_mesh(self.world, world_from_mesh)));
        bounds.is_finite().then_some(bounds)
    }
}

/// Covers the rounding of the transforms.
fn padded(bounds: Bounds) -> Bounds {
    bounds.grown(1e-5 * bounds.min.abs().max(bounds.max.abs()).max_element())
}

/// A [`Program`] with one mesh's numbers: parameters, placement, phases, and all that follows from them.
#[derive(Clone, Debug)]
pub struct Instance {
    program: Arc<Program>,
    pub(crate) values: Vec<f32>,
    pub(crate) maps: Vec<Map>,
    placement: Placement,
}

impl Instance {
    /// An instance with no numbers yet: call [`update`](Self::update).
    pub fn new(program: Arc<Program>) -> Self {
        Instance {
            values: program.hoisted.initial_values(),
            maps: Vec::new(),
            placement: Placement::default(),
            program,
        }
    }

    /// Compiles `stack` for an unskinned mesh, and sets it to `time` seconds.
    pub fn at_time(stack: &Stack, placement: &Placement, time: f64) -> Result<Self, Error> {
        let mut instance = Self::new(Arc::new(Program::compile(stack, placement.rigid_mount())));
        instance.update(stack, placement)?;
        instance.tick(&mut Clock::at(time), 0.0);
        Ok(instance)
    }

    /// The code that it runs.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Where its last update put it.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Takes new parameters and a new placement. After an error, its results mean nothing until an update succeeds.
    pub fn update(&mut self, stack: &Stack, placement: &Placement) -> Result<(), Error> {
        self.update_nested(stack, placement, &[])
    }

    /// The same for a program from [`Program::compile_nested`].
    pub fn update_nested(
        &mut self,
        stack: &Stack,
        placement: &Placement,
        enclosing: &[Enclosing],
    ) -> Result<(), Error> {
        if enclosing.len() + 1 != self.program.shapes.len() {
            return Err(Error::ShapeChanged);
        }
        let own = Enclosing { stack, placement: *placement };
        let objects = || [&own].into_iter().chain(enclosing);
        let mut maps = Vec::new();
        for (object, &shape) in objects().zip(&self.program.shapes) {
            let survey = object.stack.survey();
            if survey.shape() != shape {
                return Err(Error::ShapeChanged);
            }
            object.stack.check_together()?;
            maps.extend(survey.maps);
        }
        self.maps = maps;
        self.placement = *placement;
        self.values.truncate(self.program.hoisted.first_input());
        for Enclosing { stack, placement } in objects() {
            let first = self.values.len();
            self.values.extend(placement.bounds.center().to_array());
            self.values.extend(placement.bounds.extent().to_array());
            self.values.extend(placement.world_from_object.to_cols_array());
            self.values.extend(placement.object_from_mesh.to_cols_array());
            for effect in &stack.effects {
                effect.write(&mut self.values);
            }
            if !self.values[first..].iter().all(|number| number.is_finite()) {
                return Err(stack.validate().err().unwrap_or(Error::NotFinite));
            }
        }
        self.program.hoisted.run_all(&mut self.values);
        Ok(())
    }

    /// Advances `clock` by `seconds` at this instance's speeds, and takes its phases.
    ///
    /// Of several parts that share a clock, one passes the step and the rest pass zero.
    pub fn tick(&mut self, clock: &mut Clock, seconds: f64) {
        self.tick_nested(clock, seconds, &[]);
    }

    /// The same for a program from [`Program::compile_nested`].
    ///
    /// The enclosing objects' clocks are only read: an instance of each one's own stack must have ticked it.
    pub fn tick_nested(&mut self, clock: &mut Clock, seconds: f64, enclosing: &[&Clock]) {
        clock.advance(seconds, self.speeds());
        let hoisted = &self.program.hoisted;
        for phase in &hoisted.phases {
            let ClockKey { depth, key } = phase.clock;
            self.values[phase.slot] = if depth == 0 { clock.phase(key) } else { enclosing[depth - 1].phase(key) };
        }
        for spring in &hoisted.springs {
            self.values[spring.slot] = match spring.clock {
                ClockKey { depth: 0, key } => clock.lag(key, spring.inputs.map(|input| self.values[input])),
                ClockKey { depth, key } => enclosing[depth - 1].last_lag(key),
            };
        }
        for rings in &hoisted.rings {
            let ClockKey { depth, key } = rings.clock;
            if depth == 0 {
                clock.advance_rings(key, &rings.water(&self.values), rings.outputs.len() / 4);
            }
            let drawn = if depth == 0 { clock.rings(key) } else { enclosing[depth - 1].rings(key) };
            for (index, &slot) in rings.outputs.iter().enumerate() {
                self.values[slot] = drawn.get(index / 4).map_or(0.0, |ring| ring[index % 4]);
            }
        }
        hoisted.run_clocked(&mut self.values);
    }

    /// Each phase's key in its own [`Clock`], and its speed in radians per second.
    pub fn speeds(&self) -> impl Iterator<Item = (u64, f64)> {
        let own = self.program.hoisted.phases.iter().filter(|phase| phase.clock.depth == 0);
        own.map(|phase| (phase.clock.key, f64::from(self.values[phase.speed])))
    }

    /// How fast each of its springs rings, in hertz.
    pub fn spring_frequencies(&self) -> impl Iterator<Item = f32> {
        self.program.hoisted.springs.iter().map(|spring| self.values[spring.inputs[1]])
    }

    /// For each surface with rings, how often a crest passes a point, in hertz.
    pub fn ring_frequencies(&self) -> impl Iterator<Item = f32> {
        self.program.hoisted.rings.iter().map(|rings| 1.0 / rings.water(&self.values).period())
    }

    /// Fills in the rows that the WGSL reads: [`Wgsl::rows`](crate::Wgsl::rows) of them.
    pub fn write_rows(&self, rows: &mut [[f32; 4]]) {
        rows.as_flattened_mut().iter_mut().zip(self.row_numbers()).for_each(|(number, value)| *number = value);
    }

    /// The numbers in those rows, without the padding at their end.
    pub fn row_numbers(&self) -> impl Iterator<Item = f32> {
        self.program.uploaded.iter().map(|&slot| self.values[slot])
    }

    /// How far vertices that rest inside `rest`, in the object's space, can move. It does not depend on the clock.
    pub fn reach(&self, rest: Bounds) -> Reach {
        self.reach_in(Scope::Coarse, rest)
    }

    /// A world box for the same vertices. It is tighter than their reach gives, the more so the smaller `rest` is.
    pub fn snug_bounds(&self, rest: Bounds) -> Bounds {
        self.reach_in(Scope::Fine, rest).world_bounds(rest, self.placement.world_from_object)
    }

    pub(crate) fn reach_in(&self, scope: Scope, rest: Bounds) -> Reach {
        let ranges = self.program.reach(scope).run(&self.values, rest);
        let bounds = |[x, y, z]: [Interval; 3]| Bounds {
            min: Vec3::new(x.low, y.low, z.low),
            max: Vec3::new(x.high, y.high, z.high),
        };
        Reach { object: bounds([ranges[0], ranges[1], ranges[2]]), world: bounds([ranges[3], ranges[4], ranges[5]]) }
    }

    /// What the [`Surface`](crate::mesh::Surface) of an object must be made with, given each part's names.
    pub fn fields_for(&self, names: &[Vec<String>]) -> Result<Vec<Field>, Error> {
        let mut fields = self.fields();
        for field in &mut fields {
            if let Field::Selection(selection) = field {
                *field = Field::Parts(selection.resolve(names)?);
            }
        }
        Ok(fields)
    }

    /// The same, with `parts` and `except` still as names. It will do for a stack that has none.
    pub fn fields(&self) -> Vec<Field> {
        let field = |source: &FieldSource| match *source {
            FieldSource::Map(map) => self.maps.get(map).cloned().map(Field::Map),
            FieldSource::Color(channel) => Some(Field::Color(channel)),
            FieldSource::Selection(index) => Some(Field::Selection(self.program.outputs.selections[index].1.clone())),
            FieldSource::Exposure(ids) => {
                Some(Field::exposure(ids.map(|id| self.values[self.program.hoisted.slot(id)]).into()))
            }
        };
        self.program.outputs.fields.iter().filter_map(field).collect()
    }

    /// For each of its [`fields`](Self::fields), whose stack reads it: 0 is its own, 1 the nearest enclosing one's.
    pub fn field_depths(&self) -> &[usize] {
        &self.program.outputs.field_depths
    }

    /// The maps of its stacks, in order.
    pub fn maps(&self) -> &[Map] {
        &self.maps
    }

    /// The longest edge that shows the effects well, as a share of the object's size. `None` if any mesh will do.
    pub fn relative_max_edge(&self) -> Option<f32> {
        self.relative_max_edge_at(0)
    }

    /// The same for the effects and the size of an enclosing object; 1 is the nearest.
    pub fn relative_max_edge_at(&self, depth: usize) -> Option<f32> {
        self.program.max_edges[depth].map(|slot| self.values[slot]).filter(|edge| edge.is_finite())
    }
}

impl Default for Placement {
    /// An object of size 1 at the origin.
    fn default() -> Self {
        Placement::new(Bounds::centered(Vec3::ZERO, Vec3::splat(0.5)))
    }
}
