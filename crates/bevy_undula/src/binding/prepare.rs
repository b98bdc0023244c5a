//! Keeps the render world's copy of each derived material up to date, in the frame in which its source is edited.

use std::sync::{Arc, Weak};

use bevy::asset::UntypedAssetId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::erased_render_asset::prepare_erased_assets;
use bevy::render::render_asset::prepare_assets;
use bevy::render::render_resource::AsBindGroupError;
use bevy::render::texture::GpuImage;
use bevy::render::{ExtractSchedule, MainWorld, Render, RenderApp, RenderStartup, RenderSystems};

use super::derived::{DerivedMaterial, DerivedMaterials};
use super::material_types::{EditedMaterials, HasRequest};
use super::pipeline::AnyMaterial;
use super::requests::PendingDraws;
use crate::compat::materials;
use crate::params::{self, GpuParams};
use crate::problem::Cause;

pub(super) fn plugin(app: &mut App) {
    let prepare = prepare
        .in_set(RenderSystems::PrepareAssets)
        .after(prepare_assets::<GpuImage>)
        .after(prepare_erased_assets::<MeshMaterial3d<StandardMaterial>>)
        .run_if(|copies: Res<RenderCopies>| !copies.unprepared.is_empty() || !copies.unused.is_empty());
    app.sub_app_mut(RenderApp)
        .init_resource::<RenderCopies>()
        .add_systems(RenderStartup, materials::add_allocator)
        .add_systems(ExtractSchedule, extract.after(params::upload))
        .add_systems(Render, prepare);
}

#[derive(Resource, Default)]
struct RenderCopies {
    live: Vec<(UntypedAssetId, Weak<DerivedMaterial>)>,
    /// Those that are new or outdated, each with its source as it is now.
    unprepared: HashMap<UntypedAssetId, (Arc<DerivedMaterial>, Box<dyn AnyMaterial>)>,
    unused: Vec<UntypedAssetId>,
    /// They are kept, so that the entities that ask for them are told why and do not try again.
    failed: Vec<Arc<DerivedMaterial>>,
    has_new_failure: bool,
    /// That of the parameter buffer that they bind.
    generation: u32,
}

fn extract(mut main_world: ResMut<MainWorld>, copies: ResMut<RenderCopies>, params: Res<GpuParams>) {
    let RenderCopies { live, unprepared, unused, has_new_failure, generation, .. } = copies.into_inner();
    if std::mem::take(has_new_failure) {
        let entities: Vec<Entity> = main_world.query_filtered::<Entity, HasRequest>().iter(&main_world).collect();
        main_world.resource_mut::<PendingDraws>().extend(entities);
    }
    let are_all_outdated = std::mem::replace(generation, params.generation) != params.generation;
    let edited = std::mem::take(&mut **main_world.resource_mut::<EditedMaterials>());
    let mut outdated = Vec::new();
    live.retain(|(id, material)| {
        if material.strong_count() == 0 {
            unused.push(*id);
        } else if are_all_outdated || !edited.is_empty() {
            let is_edited = |material: &DerivedMaterial| material.source.asset().is_some_and(|id| edited.contains(&id));
            outdated.extend(material.upgrade().filter(|material| are_all_outdated || is_edited(material)));
        }
        material.strong_count() > 0
    });
    for material in main_world.resource_mut::<DerivedMaterials>().new.drain(..).filter_map(|new| new.upgrade()) {
        live.push((material.id, Arc::downgrade(&material)));
        outdated.push(material);
    }
    for material in outdated {
        if let Some(source) = material.source.read(&main_world) {
            unprepared.insert(material.id, (material, source));
        }
    }
}

fn prepare(world: &mut World) {
    world.resource_scope(|world, copies: Mut<RenderCopies>| {
        let RenderCopies { unprepared, unused, failed, has_new_failure, .. } = copies.into_inner();
        for id in unused.drain(..) {
            materials::remove(world, id);
        }
        unprepared.retain(|&id, (material, source)| {
            let cause = match source.prepare(world, material.variant, &material.shaders) {
                Ok((group, properties)) => {
                    materials::insert(world, id, group, properties);
                    return false;
                }
                Err(AsBindGroupError::RetryNextUpdate) => {
                    materials::suspend(world, id);
                    // A texture that never comes must not keep a material that no entity has.
                    return Arc::strong_count(material) > 1;
                }
                Err(AsBindGroupError::CreateBindGroupDirectly) => Cause::Unsupported(
                    "its material builds its bind group by hand, so effects cannot add to it; \
                     implement `unprepared_bind_group`, or add NoEffects",
                ),
                Err(error) => Cause::LoadFailed(format!("its material cannot be bound: {error}")),
            };
            material.failure.get_or_init(|| cause);
            failed.push(material.clone());
            *has_new_failure = true;
            false
        });
    });
}
