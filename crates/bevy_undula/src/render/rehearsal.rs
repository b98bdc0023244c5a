//! Bevy draws nothing while a pipeline compiles. So before a visible mesh takes a new kind of material, an unseen
//! double wears it until its pipelines are ready.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::ecs::system::SystemParam;
use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache, PipelineDescriptor};
use bevy::render::{ExtractSchedule, MainWorld, RenderApp};

use super::EffectMaterial;
use super::effect_shader::is_effect_shader;
use crate::BindSteps;

/// The vertex shader collapses a mesh with this tag.
const UNSEEN: MeshTag = MeshTag(u32::MAX);
/// Frames with nothing compiling that end a rehearsal: one to extract the double, and one to queue its pipelines.
const QUIET_FRAMES: u32 = 2;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Stage>()
        .add_systems(PostUpdate, finish.before(BindSteps::Effects).in_set(crate::UndulaSystems::Bind));
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app.add_systems(ExtractSchedule, watch);
    }
}

/// Kinds of draw, by a digest of what their pipelines depend on.
#[derive(Resource, Default)]
struct Stage {
    ready: HashSet<u64>,
    /// Each one's double, and its quiet frames so far.
    rehearsing: HashMap<u64, (Entity, u32)>,
    /// What has been made for the meshes that wait, so that it is not made again in each frame.
    kept: HashSet<UntypedHandle>,
}

#[derive(SystemParam)]
pub(crate) struct Rehearsals<'w, 's> {
    stage: ResMut<'w, Stage>,
    visibilities: Query<'w, 's, &'static ViewVisibility>,
    commands: Commands<'w, 's>,
}

impl Rehearsals<'_, '_> {
    /// Whether `entity` can take this mesh and material without vanishing. If not, that is seen to.
    pub(crate) fn is_ready(
        &mut self,
        entity: Entity,
        kind: u64,
        mesh: &Handle<Mesh>,
        material: &Handle<EffectMaterial>,
    ) -> bool {
        if self.stage.ready.contains(&kind) || !self.visibilities.get(entity).is_ok_and(|visibility| visibility.get()) {
            return true;
        }
        self.stage.kept.extend([mesh.clone().untyped(), material.clone().untyped()]);
        self.stage.rehearsing.entry(kind).or_insert_with(|| {
            let double = self
                .commands
                .spawn((Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), UNSEEN, NoFrustumCulling))
                .id();
            self.commands.entity(entity).clone_with_opt_in(double, |builder| {
                builder.allow::<(SkinnedMesh, MeshMorphWeights, RenderLayers)>();
            });
            #[cfg(feature = "picking")]
            self.commands.entity(double).insert(Pickable::IGNORE);
            (double, 0)
        });
        false
    }
}

fn watch(mut main_world: ResMut<MainWorld>, cache: Res<PipelineCache>) {
    let mut stage = main_world.resource_mut::<Stage>();
    if stage.rehearsing.is_empty() {
        return;
    }
    let is_compiling = cache.pipelines().any(|pipeline| {
        matches!(&pipeline.descriptor, PipelineDescriptor::RenderPipelineDescriptor(of) if is_effect_shader(&of.vertex.shader))
            && matches!(pipeline.state, CachedPipelineState::Queued | CachedPipelineState::Creating(_))
    });
    stage.rehearsing.values_mut().for_each(|(_, quiet)| *quiet = if is_compiling { 0 } else { *quiet + 1 });
}

fn finish(stage: ResMut<Stage>, mut commands: Commands) {
    let Stage { ready, rehearsing, kept } = stage.into_inner();
    if rehearsing.is_empty() {
        kept.clear();
    }
    for (kind, (double, _)) in rehearsing.extract_if(|_, (_, quiet)| *quiet > QUIET_FRAMES) {
        ready.insert(kind);
        commands.entity(double).try_despawn();
    }
}
