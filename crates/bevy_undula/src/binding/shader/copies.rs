//! Chooses the shaders of a derived material, and keeps the copies that run its stack.

use std::sync::Arc;

use bevy::asset::load_embedded_asset;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::shader::{ShaderImport, ShaderRef};

use super::rewrite::{BevyOutput, Target, rewritten};
use super::source::{FORWARD_IO, PREPASS_IO, Source};
use super::stack::{MaterialNeeds, StackShader, Varying};
use super::stages::{PassShaders, Passes, StackStages, Stages};
use crate::problem::{Blocked, Cause};

const NO_DEFORM: &str = "moves vertices by itself, so effects cannot; add `import undula::deform;` to it, and call that \
    to take each vertex to the world";
const NO_SHADE: &str = "cannot show colour effects; add `import undula::shade;` to it, and call that on its colour";
const FOREIGN_OUTPUT: &str = "returns a struct that effects cannot add their varyings to; declare the struct in this \
    file, or return Bevy's VertexOutput";

#[derive(Resource)]
pub(super) struct ShaderCopies {
    /// By the original and the digest of the stack.
    copies: HashMap<(AssetId<Shader>, u64), ShaderCopy>,
    /// The shaders that have been asked for. They are kept loaded.
    originals: HashMap<Handle<Shader>, Option<Arc<Source>>>,
    vertex: Handle<Shader>,
    prepass: Handle<Shader>,
    /// `None` until Bevy's shaders have loaded.
    bevy_output: Option<BevyOutput>,
}

struct ShaderCopy {
    handle: Handle<Shader>,
    module: String,
    varyings: Vec<Varying>,
}

impl FromWorld for ShaderCopies {
    fn from_world(world: &mut World) -> Self {
        let server = world.resource::<AssetServer>();
        ShaderCopies {
            copies: default(),
            originals: default(),
            vertex: load_embedded_asset!(server, "vertex.wesl"),
            prepass: load_embedded_asset!(server, "prepass.wesl"),
            bevy_output: None,
        }
    }
}

/// The shaders for `entity`'s material, which has the shaders `own`, with a stack if there is one.
pub(crate) fn stages(
    world: &mut World,
    entity: Entity,
    own: Passes<Stages<ShaderRef>>,
    stack: Option<(&StackShader, MaterialNeeds)>,
) -> Result<StackStages, Blocked> {
    let server = world.resource::<AssetServer>().clone();
    let [main, prepass, deferred] = [own.main, own.prepass, own.deferred].map(|stages| PassShaders {
        vertex_is_own: !matches!(stages.vertex, ShaderRef::Default),
        fragment_reads_stack: false,
        handles: Stages { vertex: load(&server, stages.vertex), fragment: load(&server, stages.fragment) },
    });
    let mut stages = StackStages { passes: Passes { main, prepass, deferred }, is_standard: false };
    if let Some((stack, needs)) = stack {
        world.resource_scope(|world, copies: Mut<ShaderCopies>| {
            let shaders = world.resource_mut::<Assets<Shader>>().into_inner();
            Chooser { copies: copies.into_inner(), shaders, server: &server, entity, stack, needs }.choose(&mut stages)
        })?;
    }
    Ok(stages)
}

fn load(server: &AssetServer, shader: ShaderRef) -> Option<Handle<Shader>> {
    match shader {
        ShaderRef::Default => None,
        ShaderRef::Handle(handle) => Some(handle),
        ShaderRef::Path(path) => Some(server.load(path)),
    }
}

struct Chooser<'a> {
    copies: &'a mut ShaderCopies,
    shaders: &'a mut Assets<Shader>,
    server: &'a AssetServer,
    entity: Entity,
    stack: &'a StackShader,
    needs: MaterialNeeds,
}

impl Chooser<'_> {
    fn choose(&mut self, stages: &mut StackStages) -> Result<(), Blocked> {
        if self.copies.bevy_output.is_none() {
            self.copies.bevy_output = Some(bevy_output(self.shaders).ok_or(Blocked::Loading)?);
        }
        let Passes { main, prepass, deferred } = &mut stages.passes;
        let program = &self.stack.program;
        let colors = program.shades() || program.discards();
        if let Some(fragment) = &main.handles.fragment {
            stages.is_standard = self.source(fragment)?.reads_standard_material();
        }
        let main_fragment = main.handles.fragment.clone().unwrap_or_default();
        self.choose_fragment(main)?;
        self.choose_fragment(deferred)?;
        if colors && !main.fragment_reads_stack {
            if self.needs.color {
                return Err(self.fault(&main_fragment, NO_SHADE));
            }
            warn_once!("the shader {} {NO_SHADE}", self.path(&main_fragment));
        }

        let discards = program.discards() && main.fragment_reads_stack;
        let standard_prepass = load(self.server, StandardMaterial::prepass_fragment_shader());
        match prepass.handles.fragment.clone() {
            Some(own) if Some(&own) != standard_prepass.as_ref() => {
                self.choose_fragment(prepass)?;
                if discards && !prepass.fragment_reads_stack {
                    return Err(self.fault(&own, NO_SHADE));
                }
            }
            own if discards || (self.needs.two_sided && stages.is_standard) => {
                stages.is_standard |= own.is_some();
                prepass.handles.fragment = Some(self.copy(&self.copies.prepass.clone())?);
                prepass.fragment_reads_stack = true;
            }
            _ => {}
        }
        for pass in [main, prepass, deferred] {
            self.choose_vertex(pass)?;
        }
        Ok(())
    }

    fn choose_fragment(&mut self, pass: &mut PassShaders) -> Result<(), Blocked> {
        let Some(own) = &pass.handles.fragment else { return Ok(()) };
        let source = self.source(own)?;
        let program = &self.stack.program;
        let colors = program.shades() || program.discards();
        pass.fragment_reads_stack = source.uses("rest_position")
            || (source.uses("shade") && colors)
            || (source.reads_standard_material() && (colors || self.needs.two_sided));
        if pass.fragment_reads_stack {
            pass.handles.fragment = Some(self.copy(own)?);
        }
        Ok(())
    }

    fn choose_vertex(&mut self, pass: &mut PassShaders) -> Result<(), Blocked> {
        let shader = pass.handles.vertex.clone().unwrap_or_else(|| self.copies.vertex.clone());
        let source = self.source(&shader)?;
        if !source.uses("deform") {
            return Err(self.fault(&shader, NO_DEFORM));
        }
        if pass.fragment_reads_stack && !source.can_extend_output() {
            return Err(self.fault(&shader, FOREIGN_OUTPUT));
        }
        pass.handles.vertex = Some(self.copy(&shader)?);
        Ok(())
    }

    fn source(&mut self, shader: &Handle<Shader>) -> Result<Arc<Source>, Blocked> {
        let known = self.copies.originals.entry(shader.clone()).or_default();
        if known.is_none() {
            let asset = self.shaders.get(shader).ok_or_else(|| Blocked::missing(self.server, self.entity, shader))?;
            let source = parse(asset).map_err(|error| {
                Blocked::By(self.entity, Cause::LoadFailed(format!("the shader {}, {error}", asset.path)))
            })?;
            *known = Some(Arc::new(source));
        }
        known.clone().ok_or(Blocked::Loading)
    }

    fn copy(&mut self, shader: &Handle<Shader>) -> Result<Handle<Shader>, Blocked> {
        let key = (shader.id(), self.stack.digest);
        if let Some(known) = self.copies.copies.get(&key) {
            return Ok(known.handle.clone());
        }
        let source = self.source(shader)?;
        let handle = self.shaders.reserve_handle();
        let copy = ShaderCopy { handle, module: self.stack.module.clone(), varyings: self.stack.varyings.clone() };
        let bevy_output = self.copies.bevy_output.as_ref().ok_or(Blocked::Loading)?;
        copy.write(shader.id(), Some(&source), bevy_output, self.shaders);
        Ok(self.copies.copies.entry(key).or_insert(copy).handle.clone())
    }

    fn path(&self, shader: &Handle<Shader>) -> String {
        self.shaders.get(shader).map_or("of its material", |shader| &shader.path).to_owned()
    }

    fn fault(&self, shader: &Handle<Shader>, remedy: &'static str) -> Blocked {
        Blocked::By(self.entity, Cause::Shader { shader: self.path(shader), remedy })
    }
}

/// A shader in another language can import nothing, so it counts as one that calls nothing.
fn parse(shader: &Shader) -> Result<Source, String> {
    match &shader.source {
        bevy::shader::Source::Wesl(text) => Source::parse(text),
        _ => Ok(Source::default()),
    }
}

impl ShaderCopy {
    /// With no `source`, the original has a syntax error. It is then copied as it is, for Bevy to report.
    fn write(
        &self,
        original: AssetId<Shader>,
        source: Option<&Source>,
        bevy_output: &BevyOutput,
        shaders: &mut Assets<Shader>,
    ) {
        let Some(original) = shaders.get(original) else { return };
        let text = match source {
            Some(source) => rewritten(source, &Target { module: &self.module, varyings: &self.varyings, bevy_output }),
            None => original.source.as_str().to_owned(),
        };
        // It lies beside the original, so that its relative imports find the same modules.
        let stem = original.path.strip_suffix(".wesl").unwrap_or(&original.path);
        let mut copy = Shader::from_wesl(text, format!("{stem}_{}.wesl", self.module));
        copy.shader_defs.clone_from(&original.shader_defs);
        shaders.insert(&self.handle, copy).expect("the handle is alive");
    }
}

fn bevy_output(shaders: &Assets<Shader>) -> Option<BevyOutput> {
    let declared_in = |module: &str| {
        let path = ShaderImport::Custom(module.to_owned());
        let (_, shader) = shaders.iter().find(|(_, shader)| shader.import_path == path)?;
        parse(shader).ok()?.struct_named("VertexOutput").cloned()
    };
    Some(BevyOutput { forward: declared_in(FORWARD_IO)?, prepass: declared_in(PREPASS_IO)? })
}

/// Keeps hot reloading alive for the copies.
pub(super) fn follow_edits(
    mut events: MessageReader<AssetEvent<Shader>>,
    copies: ResMut<ShaderCopies>,
    mut shaders: ResMut<Assets<Shader>>,
) {
    let edited = crate::assets::modified(&mut events);
    if edited.is_empty() {
        return;
    }
    let ShaderCopies { copies, originals, bevy_output, .. } = copies.into_inner();
    let Some(bevy_output) = bevy_output else { return };
    for (handle, source) in originals {
        if !edited.contains(&handle.id()) {
            continue;
        }
        *source = shaders.get(handle).and_then(|shader| parse(shader).ok()).map(Arc::new);
        for ((original, _), copy) in copies.iter() {
            if *original == handle.id() {
                copy.write(*original, source.as_deref(), bevy_output, &mut shaders);
            }
        }
    }
}
