//! The shader module of one stack shape: the core's WGSL inside `stack.wgsl`.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::{Program, Wgsl};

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
    /// The import path of its module.
    pub(super) module: String,
    /// The fields that pass from the vertex stage to the fragment stage.
    pub(super) varyings: String,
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
            let source = source(program, &wgsl, &module, &varyings);
            let asset = shaders.add(Shader::from_wgsl(source, format!("undula/{module}.wgsl")));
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

// Generated names end in a word, because Bevy's preprocessor rejects those that end in a digit.
fn varyings(wgsl: &Wgsl) -> String {
    let mut fields = format!("@location({FIRST_FREE_VARYING}) @interpolate(flat) undula_slot: u32,\n");
    for i in 0..wgsl.carried {
        fields += &format!("@location({}) undula_{i}_carried: vec4<f32>,\n", FIRST_FREE_VARYING + 1 + i);
    }
    let rest = FIRST_FREE_VARYING + 1 + wgsl.carried;
    fields += &format!("#ifdef UNDULA_REST_POSITION\n@location({rest}) undula_rest_position: vec3<f32>,\n#endif\n");
    fields
        + &format!(
            "#ifdef UNDULA_NO_NORMAL_VARYING\n@location({PREPASS_NORMAL_VARYING}) undula_normal: vec3<f32>,\n#endif\n"
        )
}

fn source(program: &Program, wgsl: &Wgsl, module: &str, varyings: &str) -> String {
    let mut surface_inputs = String::new();
    let mut copy_surface = String::new();
    for plane in 0..wgsl.planes {
        let flag = plane_flag(plane);
        let location = surface_location(plane);
        surface_inputs += &format!("\n#ifdef {flag}\n@location({location}) plane_{plane}_in: vec4<f32>,\n#endif");
        copy_surface += &format!("\n#ifdef {flag}\nvertex.surface[{plane}] = surface.plane_{plane}_in;\n#endif");
    }
    let mut send_carried = String::new();
    let mut receive_carried = String::new();
    for i in 0..wgsl.carried {
        send_carried += &format!("varyings.undula_{i}_carried = moved.carried[{i}];\n");
        receive_carried += &format!("pixel.carried[{i}] = varyings.undula_{i}_carried;\n");
    }
    let blanks = [
        ("PATH", format!("#define_import_path {module}")),
        ("CONSTANTS", format!("const ROWS = {}u;\nconst GIVES_WORLD = {};", wgsl.rows, program.gives_world())),
        ("SURFACE_INPUTS", surface_inputs),
        ("COPY_SURFACE", copy_surface),
        ("VARYINGS", varyings.to_owned()),
        ("SEND_CARRIED", send_carried),
        ("RECEIVE_CARRIED", receive_carried),
        ("STACK", wgsl.code.clone()),
    ];
    let mut source = include_str!("stack.wgsl").to_owned();
    for (name, text) in blanks {
        source = source.replace(&format!("// <{name}>"), &text);
    }
    source
}
