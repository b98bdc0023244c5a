//! The types of material that can take effects.

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::asset::{AssetEventSystems, UntypedAssetId};
use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::RenderApp;

use super::pipeline::AnyMaterial;
use super::requests::{Appearance, Deformation, PendingDraws};
use crate::compat::materials::material_name;
use crate::schedule::BindSteps;

/// Lets meshes with the material `M` take effects. Add it besides Bevy's `MaterialPlugin::<M>`.
///
/// `StandardMaterial` needs none.
pub struct UndulaMaterialPlugin<M>(PhantomData<M>);

impl<M> Default for UndulaMaterialPlugin<M> {
    fn default() -> Self {
        UndulaMaterialPlugin(PhantomData)
    }
}

impl<M: Material<Data: Clone + Eq + Hash>> Plugin for UndulaMaterialPlugin<M> {
    fn build(&self, app: &mut App) {
        if app.get_sub_app(RenderApp).is_some() {
            register::<M>(app);
        }
    }
}

/// A material asset of the game's, whatever its type.
#[derive(Clone, Copy)]
pub(super) struct GameMaterial {
    pub(super) id: UntypedAssetId,
    read: fn(&World, UntypedAssetId) -> Option<Box<dyn AnyMaterial>>,
}

impl GameMaterial {
    /// A copy, if it has loaded.
    pub(super) fn read(&self, world: &World) -> Option<Box<dyn AnyMaterial>> {
        (self.read)(world, self.id)
    }
}

/// For each registered type, a way to find an entity's material of that type.
#[derive(Resource, Default)]
pub(super) struct MaterialTypes(Vec<fn(EntityRef) -> Option<GameMaterial>>);

impl MaterialTypes {
    pub(super) fn material_of(&self, entity: EntityRef) -> Option<GameMaterial> {
        self.0.iter().find_map(|find| find(entity))
    }
}

/// The name of the entity's type of material, registered or not.
pub(super) fn any_material_name(world: &World, entity: EntityRef) -> Option<&'static str> {
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut components = entity.archetype().components().iter();
    components.find_map(|&id| material_name(&registry, world.components().get_info(id)?.type_id()?))
}

/// The material assets that have been edited in this frame.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct EditedMaterials(HashSet<UntypedAssetId>);

pub(super) fn register<M: Material<Data: Clone + Eq + Hash>>(app: &mut App) {
    app.init_resource::<PendingDraws>().init_resource::<EditedMaterials>();
    app.world_mut().get_resource_or_init::<MaterialTypes>().0.push(|entity| {
        Some(GameMaterial {
            id: entity.get::<MeshMaterial3d<M>>()?.id().untyped(),
            read: |world, id| Some(Box::new(world.get_resource::<Assets<M>>()?.get(id.typed::<M>())?.clone())),
        })
    });
    let note_swaps = note_swaps::<M>.after(BindSteps::Copies).before(BindSteps::Resolve);
    let note_edits = note_edits::<M>.after(AssetEventSystems).run_if(resource_exists::<Assets<M>>);
    app.add_systems(PostUpdate, (note_swaps, note_edits));
}

pub(super) type HasRequest = (Or<(With<Deformation>, With<Appearance>)>, Allow<Disabled>);

fn note_swaps<M: Material>(
    swapped: Query<Entity, (Changed<MeshMaterial3d<M>>, HasRequest)>,
    mut removed: RemovedComponents<MeshMaterial3d<M>>,
    requests: Query<(), HasRequest>,
    mut pending: ResMut<PendingDraws>,
) {
    pending.extend(&swapped);
    pending.extend(removed.read().filter(|&entity| requests.contains(entity)));
}

fn note_edits<M: Material>(mut events: MessageReader<AssetEvent<M>>, mut edited: ResMut<EditedMaterials>) {
    for event in events.read() {
        if let AssetEvent::Modified { id } = event {
            edited.insert(id.untyped());
        }
    }
}
