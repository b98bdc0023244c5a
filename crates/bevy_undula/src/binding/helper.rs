//! The entities that the plugin spawns, and how they keep in step with the game's.

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::prelude::*;
use smallvec::SmallVec;

use crate::components::NotReflected;
use crate::hierarchy::{AttachedTo, Touched};
use crate::schedule::{BindSteps, UpdateSteps};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Followers>()
        .add_systems(PostUpdate, (despawn_copies, copy_transforms).in_set(BindSteps::Resolve))
        .add_systems(PostUpdate, follow_owners.in_set(UpdateSteps::Write));
}

/// Marks every entity that the plugin spawns for itself, such as a liquid's body. None is a child of the game's.
///
/// They are made again as needed, so there is no use in saving them. One that is loaded or cloned is despawned.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct UndulaHelper;

/// Neither saved nor cloned, so it tells a helper from a copy of one.
#[derive(Component)]
struct Original;

/// What every helper has.
pub(crate) fn helper() -> impl Bundle {
    #[cfg(feature = "picking")]
    return (UndulaHelper, Original, Pickable::IGNORE);
    #[cfg(not(feature = "picking"))]
    (UndulaHelper, Original)
}

type IsCopy = (With<UndulaHelper>, Without<Original>, Allow<Disabled>);

fn despawn_copies(copies: Query<Entity, IsCopy>, mut commands: Commands) {
    for copy in &copies {
        commands.entity(copy).try_despawn();
    }
}

fn copy_transforms(
    mut helpers: Query<(Ref<AttachedTo>, &mut GlobalTransform)>,
    owners: Query<Ref<GlobalTransform>, Without<AttachedTo>>,
) {
    helpers.par_iter_mut().for_each(|(attached_to, mut own)| {
        // Bevy resets a new entity's `GlobalTransform` once, in the frame after its spawn.
        if let Ok(owner) = owners.get(attached_to.0)
            && (owner.is_changed() || own.is_changed() || attached_to.is_changed())
        {
            own.set_if_neq(*owner);
        }
    });
}

/// Gives a helper the visibility, layers, range and shadow flags of mesh entities. It shows wherever any of them does.
#[derive(Component)]
#[component(immutable, on_insert = note_follower, on_discard = forget_follower)]
pub(crate) struct Follows {
    pub(crate) owners: SmallVec<Entity, 2>,
    /// Whether it keeps layers of its own, because it is put on cameras' lists by hand.
    pub(crate) keeps_layers: bool,
}

#[derive(Resource, Default)]
struct Followers {
    by_owner: EntityHashMap<SmallVec<Entity, 2>>,
    outdated: EntityHashSet,
}

fn owners_of(world: &DeferredWorld, helper: Entity) -> SmallVec<Entity, 2> {
    world.get::<Follows>(helper).map(|follows| follows.owners.clone()).unwrap_or_default()
}

fn note_follower(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let owners = owners_of(&world, entity);
    let mut followers = world.resource_mut::<Followers>();
    followers.outdated.insert(entity);
    for owner in owners {
        followers.by_owner.entry(owner).or_default().push(entity);
    }
}

fn forget_follower(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let owners = owners_of(&world, entity);
    let mut followers = world.resource_mut::<Followers>();
    for owner in owners {
        let Some(helpers) = followers.by_owner.get_mut(&owner) else { continue };
        helpers.retain(|helper| *helper != entity);
        if helpers.is_empty() {
            followers.by_owner.remove(&owner);
        }
    }
}

#[derive(SystemParam)]
struct OwnerChanges<'w, 's> {
    visibility: Touched<'w, 's, InheritedVisibility>,
    layers: Touched<'w, 's, RenderLayers>,
    range: Touched<'w, 's, VisibilityRange>,
    caster: Touched<'w, 's, NotShadowCaster>,
    receiver: Touched<'w, 's, NotShadowReceiver>,
    reflected: Touched<'w, 's, NotReflected>,
}

#[derive(QueryData)]
struct Owner {
    visibility: &'static InheritedVisibility,
    layers: Option<&'static RenderLayers>,
    range: Option<&'static VisibilityRange>,
    casts_no_shadow: Has<NotShadowCaster>,
    receives_no_shadow: Has<NotShadowReceiver>,
    is_not_reflected: Has<NotReflected>,
}

fn follow_owners(
    followers: ResMut<Followers>,
    mut changes: OwnerChanges,
    helpers: Query<&Follows>,
    owners: Query<Owner>,
    mut commands: Commands,
) {
    let Followers { by_owner, outdated } = followers.into_inner();
    if by_owner.is_empty() {
        outdated.clear();
        return;
    }
    let OwnerChanges { visibility, layers, range, caster, receiver, reflected } = &mut changes;
    let flags = caster.read().chain(receiver.read()).chain(reflected.read());
    for owner in visibility.read().chain(layers.read()).chain(range.read()).chain(flags) {
        outdated.extend(by_owner.get(&owner).into_iter().flatten().copied());
    }
    for helper in outdated.drain() {
        let Ok(follows) = helpers.get(helper) else { continue };
        let shown: Vec<OwnerItem> =
            owners.iter_many(&follows.owners).matched().filter(|owner| owner.visibility.get()).collect();
        let mut helper = commands.entity(helper);
        // Visibility has been propagated already, so both are set.
        if shown.is_empty() {
            helper.try_insert((Visibility::Hidden, InheritedVisibility::HIDDEN));
            continue;
        }
        helper.try_insert((Visibility::Visible, InheritedVisibility::VISIBLE));
        if !follows.keeps_layers {
            let all_layers = shown.iter().map(|owner| owner.layers.cloned().unwrap_or_default());
            put(&mut helper, all_layers.reduce(|a, b| a.union(&b)).filter(|layers| *layers != RenderLayers::default()));
        }
        put(&mut helper, joined_range(&shown));
        put(&mut helper, shown.iter().all(|owner| owner.casts_no_shadow).then_some(NotShadowCaster));
        put(&mut helper, shown.iter().all(|owner| owner.receives_no_shadow).then_some(NotShadowReceiver));
        put(&mut helper, shown.iter().all(|owner| owner.is_not_reflected).then_some(NotReflected));
    }
}

/// From the nearest start to the farthest end, as for a model's levels of detail. `None` if any has no range.
fn joined_range(owners: &[OwnerItem]) -> Option<VisibilityRange> {
    let mut joined = owners.first()?.range?.clone();
    for owner in owners {
        let range = owner.range?;
        if range.start_margin.start < joined.start_margin.start {
            joined.start_margin = range.start_margin.clone();
        }
        if range.end_margin.end > joined.end_margin.end {
            joined.end_margin = range.end_margin.clone();
        }
    }
    Some(joined)
}

/// Inserts a bundle, or with `None` removes it.
pub(crate) fn put<B: Bundle>(entity: &mut EntityCommands, bundle: Option<B>) {
    match bundle {
        Some(bundle) => entity.try_insert(bundle),
        None => entity.try_remove::<B>(),
    };
}
