//! Draws the liquid that is in the air, and its puddles.

use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::{Pod, Zeroable};
use undula::Bounds;
use undula::liquid::{Glass, Liquid};

use super::binding::{VesselBinding, follows_walls};
use super::clear::{ClearMaterial, Depth, Drawing, GpuLens, Piece};
use super::look::wrapped_time;
use super::physics::Pouring;
use super::shell::{Anchors, Shell};
use super::state::{LiquidGravity, LiquidState};
use crate::binding::{Appearance, Follows, helper};
use crate::meshes::to_bevy;
use crate::params::{ParamBuffer, Slot};

/// What `stream.wesl` reads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StreamParams {
    ior: f32,
    density: f32,
    clarity: f32,
    glow: f32,

    up: Vec3,
    vessel_width: f32,

    splash: [f32; 4],

    time: f32,
    froth: f32,
}

/// A helper entity in world space, and its mesh.
struct Drawn {
    entity: Entity,
    mesh: Handle<Mesh>,
    /// If it is clear.
    slot: Option<Slot>,
}

#[derive(SystemParam)]
pub(super) struct Painter<'w, 's> {
    /// For each vessel that has any: what is in the air, then the puddles.
    by_vessel: Local<'s, EntityHashMap<[Option<Drawn>; 2]>>,
    opaque: Local<'s, Option<Handle<StandardMaterial>>>,
    clear: Local<'s, Option<Arc<ClearMaterial>>>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    params: ResMut<'w, ParamBuffer>,
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    commands: Commands<'w, 's>,
}

type Bottle = (
    Entity,
    &'static Liquid,
    Option<&'static Glass>,
    Ref<'static, LiquidState>,
    &'static Shell,
    Ref<'static, VesselBinding>,
);

pub(super) fn draw(
    bottles: Query<Bottle>,
    rebound: Query<(Entity, &LiquidState), Changed<VesselBinding>>,
    anchors: Anchors,
    pouring: Res<Pouring>,
    gravity: Res<LiquidGravity>,
    mut painter: Painter,
) {
    let mut ended = std::mem::take(&mut *painter.by_vessel);
    let mut candidates: EntityHashSet = ended.keys().chain(&pouring.sources).copied().collect();
    // A stream that stands still may have begun before its vessel was ready to be drawn.
    for (bottle, state) in &rebound {
        if !state.stream.is_empty() {
            candidates.insert(bottle);
        }
    }
    for (bottle, liquid, glass, state, shell, binding) in bottles.iter_many(&candidates).matched() {
        let Some((vessel, placed)) = state.vessel.as_ref().zip(anchors.place(bottle, shell)) else { continue };
        if !binding.has_liquid || state.stream.is_empty() {
            continue;
        }
        if !state.is_changed() && !binding.is_changed() && ended.contains_key(&bottle) {
            painter.by_vessel.extend(ended.remove_entry(&bottle));
            continue;
        }
        let liquid = shell.liquid(liquid);
        let (impact, force) = state.stream.splash();
        let params = StreamParams {
            ior: liquid.ior,
            density: liquid.density,
            clarity: liquid.clarity_in(glass),
            glow: liquid.glow,
            up: gravity.up(),
            vessel_width: vessel.sides(placed.world_from_object).min_element(),
            splash: impact.extend(force).into(),
            time: wrapped_time(&state),
            froth: liquid.froth,
        };
        let mut both = ended.remove(&bottle).unwrap_or_default();
        for (drawn, shape) in both.iter_mut().zip([state.stream.mesh(), state.stream.puddle_mesh()]) {
            painter.paint(drawn, &shape, &params, || follows_walls(shell.parts.as_deref().unwrap_or_default()));
        }
        painter.by_vessel.insert(bottle, both);
    }
    for drawn in ended.values().flatten().flatten() {
        painter.commands.entity(drawn.entity).try_despawn();
    }
}

impl Painter<'_, '_> {
    fn paint(
        &mut self,
        drawn: &mut Option<Drawn>,
        shape: &undula::mesh::Mesh,
        params: &StreamParams,
        follows: impl Fn() -> Follows,
    ) {
        let is_clear = params.clarity > 0.0 || params.glow > 0.0;
        if let Some(old) = drawn.take_if(|old| shape.triangles.is_empty() || old.slot.is_some() != is_clear) {
            self.commands.entity(old.entity).try_despawn();
        }
        if shape.triangles.is_empty() {
            return;
        }
        let drawn = drawn.get_or_insert_with(|| self.spawn(is_clear, follows()));
        self.meshes.insert(&drawn.mesh, to_bevy(shape)).expect("the handle is alive");
        if let Some(slot) = &drawn.slot {
            self.params.write(slot, params);
        }
    }

    fn spawn(&mut self, is_clear: bool, follows: Follows) -> Drawn {
        let mesh = self.meshes.reserve_handle();
        let mut entity = self.commands.spawn((helper(), follows, Mesh3d(mesh.clone())));
        let slot = is_clear.then(|| self.params.claim_for::<StreamParams>());
        if let Some(slot) = slot.clone() {
            let material = self.clear.get_or_insert_with(|| {
                let lens = Arc::new(GpuLens::thin(Bounds::ZERO, &self.device, &self.queue));
                Arc::new(ClearMaterial { drawing: Drawing::Stream, lens })
            });
            let piece = Piece { group: entity.id(), depth: Depth::Farthest, blurs: true, beam: None };
            entity.insert((Appearance::Replaced { material: material.clone(), slot }, piece));
        } else {
            // Light from behind shows through it, as through the liquid in the vessel.
            let wet = StandardMaterial { perceptual_roughness: 0.12, diffuse_transmission: 0.3, ..default() };
            entity.insert(MeshMaterial3d(self.opaque.get_or_insert_with(|| self.materials.add(wet)).clone()));
        }
        Drawn { entity: entity.id(), mesh, slot }
    }
}
