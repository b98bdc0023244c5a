//! One shader for each stack shape: the core's WGSL inside entry points for all of Bevy's passes.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::Arc;

use bevy::asset::uuid::Uuid;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;
use undula::{Mount, Program, Wgsl};

use crate::Cause;
use crate::meshes::SURFACE_ATTRIBUTES;

pub(super) const FIRST_SURFACE_LOCATION: usize = 8;
pub(super) const MAX_PIXEL_MAPS: usize = 4;
/// Bevy's varyings and the normal for shadows take the locations below this.
const FIRST_CARRIED_LOCATION: usize = 11;
const MAX_CARRIED: usize = 4;
const SHADER_FAMILY: u64 = 0x756e_6475_6c61_4a01;

/// A stack shape, ready to draw.
pub(crate) struct Compiled {
    pub(crate) program: Arc<Program>,
    pub(crate) wgsl: Wgsl,
    /// Names its shader asset.
    pub(super) shader: u64,
}

/// A material's `specialize` cannot reach the world, so it finds its shader by number.
pub(super) fn shader_handle(shader: u64) -> Handle<Shader> {
    Handle::Uuid(Uuid::from_u64_pair(SHADER_FAMILY, shader), PhantomData)
}

pub(super) fn is_effect_shader(handle: &Handle<Shader>) -> bool {
    matches!(handle, Handle::Uuid(uuid, _) if uuid.as_u64_pair().0 == SHADER_FAMILY)
}

#[derive(Resource, Default)]
pub(crate) struct EffectShaders(HashMap<(u64, Mount), Result<Arc<Compiled>, Cause>>);

impl EffectShaders {
    pub(crate) fn get(
        &mut self,
        program: Arc<Program>,
        mount: Mount,
        shaders: &mut Assets<Shader>,
    ) -> Result<Arc<Compiled>, Cause> {
        let key = (program.shape(), mount);
        let compile = || {
            let wgsl = program.wgsl();
            check_limits(&wgsl)?;
            let shader = FxBuildHasher.hash_one(key);
            let asset = Shader::from_wgsl(source(&program, &wgsl), format!("undula/effects_{shader:016x}.wgsl"));
            shaders.insert(&shader_handle(shader), asset).expect("only index handles can be stale");
            Ok(Arc::new(Compiled { program, wgsl, shader }))
        };
        self.0.entry(key).or_insert_with(compile).clone()
    }
}

fn check_limits(wgsl: &Wgsl) -> Result<(), Cause> {
    let counts = [
        (
            "vertex attributes (each map that moves vertices, colour mask, shelter and distinct `parts` takes one)",
            wgsl.planes,
            SURFACE_ATTRIBUTES.len(),
        ),
        ("maps that colour pixels", wgsl.maps.len(), MAX_PIXEL_MAPS),
        ("vectors passed from vertices to pixels", wgsl.carried, MAX_CARRIED),
    ];
    let exceeded = counts.into_iter().find(|(_, needed, limit)| needed > limit);
    exceeded.map_or(Ok(()), |(what, needed, limit)| Err(Cause::TooMany { what, needed, limit }))
}

/// Defined if the mesh has this plane of its surface.
pub(super) fn plane_flag(plane: usize) -> String {
    format!("UNDULA_PLANE_{plane}_USED")
}

fn source(program: &Program, wgsl: &Wgsl) -> String {
    let lines = |count: usize, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    let plane_lines = |line: &dyn Fn(usize) -> String| {
        lines(wgsl.planes, &|i| format!("\n#ifdef {}\n{}\n#endif", plane_flag(i), line(i)))
    };
    // Bevy's preprocessor rejects names that end in a digit.
    let blanks = [
        (
            "SURFACE_INPUTS",
            plane_lines(&|i| format!("@location({}) plane_{i}_in: vec4<f32>,", FIRST_SURFACE_LOCATION + i)),
        ),
        ("COPY_SURFACE", plane_lines(&|i| format!("rest.surface[{i}] = in.plane_{i}_in;"))),
        (
            "CARRIED_FIELDS",
            lines(wgsl.carried, &|i| format!("@location({}) carried_{i}_out: vec4<f32>,", FIRST_CARRIED_LOCATION + i)),
        ),
        ("SEND_CARRIED", lines(wgsl.carried, &|i| format!("out.carried_{i}_out = moved.carried[{i}];"))),
        ("RECEIVE_CARRIED", lines(wgsl.carried, &|i| format!("pixel.carried[{i}] = extra.carried_{i}_out;"))),
        ("CONSTANTS", format!("const ROWS = {}u;\nconst GIVES_WORLD = {};", wgsl.rows, program.gives_world())),
        ("STACK", wgsl.code.clone()),
    ];
    let template = concat!(include_str!("effect_vertex.wgsl"), include_str!("effect_fragment.wgsl"));
    blanks.iter().fold(template.to_owned(), |source, (name, text)| source.replace(&format!("// <{name}>"), text))
}
