//! The shader module of one stack shape: the core's WGSL inside `stack.wesl`.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::{Program, WaterKind, Wgsl};

use crate::compat::layout::{FIRST_FREE_VARYING, MAX_SURFACE_PLANES, PREPASS_NORMAL_VARYING, surface_location};
use crate::problem::Cause;

/// With the slot and the position at rest, these fill the sixteen varyings that every GPU has.
const MAX_CARRIED: usize = 4;

/// A stack shape, ready to draw.
pub(crate) struct StackShader {
    pub(crate) program: Arc<Program>,
    pub(crate) wgsl: Wgsl,
    /// Equal for equal shapes and mounts.
    pub(crate) digest: u64,
    /// The name of the package of its functions.
    pub(super) module: String,
    pub(super) varyings: Vec<Varying>,
    _module_asset: Handle<Shader>,
}

impl StackShader {
    /// An object's slot holds its rows for this frame, then those for the last, then the slots of its maps.
    pub(crate) fn slot_rows(&self) -> usize {
        self.first_map_row() + self.wgsl.maps.len().div_ceil(4)
    }

    pub(crate) fn first_map_row(&self) -> usize {
        2 * self.wgsl.rows
    }
}

/// What a stack asks of the material.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct MaterialNeeds {
    pub(crate) two_sided: bool,
    /// An opaque material must blend instead.
    pub(crate) blends: bool,
    /// It has an effect that does nothing but colour or discard, so a material that cannot do that is an error.
    pub(crate) color: bool,
    pub(crate) water: WaterKind,
}

/// By their digests. They are kept, as their pipelines are.
#[derive(Resource, Default)]
pub(crate) struct StackShaders(HashMap<u64, Result<Arc<StackShader>, Cause>>);

impl StackShaders {
    pub(crate) fn get(
        &mut self,
        digest: u64,
        program: &Arc<Program>,
        shaders: &mut Assets<Shader>,
    ) -> Result<Arc<StackShader>, Cause> {
        let compile = || {
            let wgsl = program.wgsl();
            check_limits(&wgsl)?;
            let module = format!("undula_{digest:016x}_stack");
            let varyings = varyings(&wgsl);
            let source = source(program, &wgsl, &varyings);
            let asset = shaders.add(Shader::from_wesl(source, format!("embedded://{module}.wesl")));
            Ok(Arc::new(StackShader { program: program.clone(), wgsl, digest, module, varyings, _module_asset: asset }))
        };
        self.0.entry(digest).or_insert_with(compile).clone()
    }
}

fn check_limits(wgsl: &Wgsl) -> Result<(), Cause> {
    let attributes =
        "vertex attributes (each map that moves vertices, colour mask, shelter and distinct `parts` takes one)";
    let counts = [
        (attributes, wgsl.planes, MAX_SURFACE_PLANES),
        ("vectors passed from vertices to pixels", wgsl.carried, MAX_CARRIED),
    ];
    for (what, needed, limit) in counts {
        if needed > limit {
            return Err(Cause::TooMany { what, needed, limit });
        }
    }
    Ok(())
}

/// Defined if the mesh has this plane of its surface.
pub(crate) fn plane_flag(plane: usize) -> String {
    format!("UNDULA_PLANE_{plane}_USED")
}

/// A value that passes from the vertex stage to the fragment stage.
#[derive(Clone)]
pub(super) struct Varying {
    /// The flags with which it exists.
    pub(super) condition: &'static str,
    /// Its attributes.
    pub(super) location: String,
    pub(super) name: String,
    pub(super) type_name: &'static str,
}

fn varyings(wgsl: &Wgsl) -> Vec<Varying> {
    let varying = |condition, location: usize, name: &str, type_name| {
        let flat = if type_name == "u32" { " @interpolate(flat)" } else { "" };
        Varying { condition, location: format!("@location({location}){flat}"), name: name.to_owned(), type_name }
    };
    let mut all = vec![varying("true", FIRST_FREE_VARYING, "undula_slot", "u32")];
    for i in 0..wgsl.carried {
        all.push(varying("true", FIRST_FREE_VARYING + all.len(), &format!("undula_carried_{i}"), "vec4<f32>"));
    }
    all.push(varying("UNDULA_REST_POSITION", FIRST_FREE_VARYING + all.len(), "undula_rest_position", "vec3<f32>"));
    all.push(varying("UNDULA_NO_NORMAL_VARYING", PREPASS_NORMAL_VARYING, "undula_normal", "vec3<f32>"));
    all
}

fn source(program: &Program, wgsl: &Wgsl, varyings: &[Varying]) -> String {
    let mut surface_inputs = String::new();
    let mut copy_surface = String::new();
    for plane in 0..wgsl.planes {
        let flag = plane_flag(plane);
        let location = surface_location(plane);
        surface_inputs += &format!("@if({flag}) @location({location}) plane_{plane}: vec4<f32>,\n");
        copy_surface += &format!("@if({flag}) vertex.surface[{plane}] = surface.plane_{plane};\n");
    }
    let mut send_carried = String::new();
    let mut receive_carried = String::new();
    for i in 0..wgsl.carried {
        send_carried += &format!("varyings.undula_carried_{i} = moved.carried[{i}];\n");
        receive_carried += &format!("pixel.carried[{i}] = varyings.undula_carried_{i};\n");
    }
    let mut members = String::new();
    for Varying { condition, location, name, type_name } in varyings {
        members += &format!("@if({condition}) {location} {name}: {type_name},\n");
    }
    let blanks = [
        ("CONSTANTS", format!("const ROWS = {}u;\nconst GIVES_WORLD = {};", wgsl.rows, program.gives_world())),
        ("SURFACE_INPUTS", surface_inputs),
        ("COPY_SURFACE", copy_surface),
        ("VARYINGS", members),
        ("SEND_CARRIED", send_carried),
        ("RECEIVE_CARRIED", receive_carried),
        ("STACK", wgsl.code.clone()),
    ];
    let mut source = include_str!("stack.wesl").to_owned();
    for (name, text) in blanks {
        source = source.replace(&format!("// <{name}>"), &text);
    }
    source
}
