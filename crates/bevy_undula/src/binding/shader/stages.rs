//! A material's six shaders.

use bevy::material::MaterialProperties;
use bevy::pbr::{
    DeferredFragmentShader, DeferredVertexShader, MaterialFragmentShader, MaterialVertexShader, PrepassFragmentShader,
    PrepassVertexShader,
};
use bevy::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Main,
    /// Shadows too.
    Prepass,
    Deferred,
}

#[derive(Clone, PartialEq, Hash)]
pub(crate) struct Passes<T> {
    pub(crate) main: T,
    pub(crate) prepass: T,
    pub(crate) deferred: T,
}

impl<T> Passes<T> {
    pub(crate) fn get(&self, pass: Pass) -> &T {
        match pass {
            Pass::Main => &self.main,
            Pass::Prepass => &self.prepass,
            Pass::Deferred => &self.deferred,
        }
    }
}

#[derive(Clone, PartialEq, Hash)]
pub(crate) struct Stages<T> {
    pub(crate) vertex: T,
    pub(crate) fragment: T,
}

/// The shaders of one pass of a derived material.
#[derive(Clone, PartialEq, Hash)]
pub(crate) struct PassShaders {
    /// `None` stands for Bevy's default.
    pub(super) handles: Stages<Option<Handle<Shader>>>,
    /// Whether the vertex shader is the material's, which then also chooses its attributes.
    pub(crate) vertex_is_own: bool,
    /// Whether the fragment shader calls the stack, and so takes its varyings.
    pub(crate) fragment_reads_stack: bool,
}

/// All shaders of a derived material.
#[derive(Clone, PartialEq, Hash)]
pub(crate) struct StackStages {
    pub(crate) passes: Passes<PassShaders>,
    /// Whether the material has the bindings of a `StandardMaterial`.
    pub(crate) is_standard: bool,
}

impl StackStages {
    pub(crate) fn add_to(&self, properties: &mut MaterialProperties) {
        use bevy::material::labels::ShaderLabel;

        let Passes { main, prepass, deferred } = &self.passes;
        let labelled = [
            (MaterialVertexShader.intern(), &main.handles.vertex),
            (MaterialFragmentShader.intern(), &main.handles.fragment),
            (PrepassVertexShader.intern(), &prepass.handles.vertex),
            (PrepassFragmentShader.intern(), &prepass.handles.fragment),
            (DeferredVertexShader.intern(), &deferred.handles.vertex),
            (DeferredFragmentShader.intern(), &deferred.handles.fragment),
        ];
        for (label, shader) in labelled {
            properties.shaders.extend(shader.clone().map(|shader| (label, shader)));
        }
    }
}
