//! A picking backend for meshes with effects. It follows the settings of Bevy's own, which it keeps off them.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::ecs::query::QueryData;
use bevy::picking::PickingSystems;
use bevy::picking::backend::ray::RayMap;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::picking::mesh_picking::ray_cast::SimplifiedMesh;
use bevy::prelude::*;
use undula::mesh::Ray;
use undula::query::Hit;

use super::shape::DrawnShape;
use super::surfaces::Surfaces;
use crate::binding::Drawn;
use crate::meshes::from_aabb;
use crate::schedule::UndulaSystems;

/// A ray gives up after passing through this many unseen back faces.
const MOST_BACK_FACES: usize = 16;
/// No asset has this handle, so Bevy's backend finds nothing to hit. A saved or cloned entity is still known by it.
const NO_MESH: Handle<Mesh> = bevy::asset::uuid_handle!("0b6f3c52-7d1e-4a98-b2c4-5e8f19a7d603");

pub(super) fn plugin(app: &mut App) {
    let is_wanted = resource_exists::<MeshPickingSettings>;
    app.add_systems(PreUpdate, pick.in_set(PickingSystems::Backend).run_if(is_wanted))
        .add_systems(PostUpdate, take_over.after(UndulaSystems::Bind).run_if(is_wanted));
}

type IsChanged = Or<(Changed<Drawn>, Added<SimplifiedMesh>)>;

/// Shows Bevy's backend no mesh on deformed entities. One with a `SimplifiedMesh` of the game's is left to it.
fn take_over(
    changed: Query<Entity, IsChanged>,
    mut released: RemovedComponents<Drawn>,
    entities: Query<(Option<&Drawn>, Option<&SimplifiedMesh>)>,
    mut commands: Commands,
) {
    for entity in changed.iter().chain(released.read()) {
        let Ok((drawn, simplified)) = entities.get(entity) else { continue };
        let is_deformed = drawn.is_some_and(|drawn| drawn.deformation().is_some());
        match simplified {
            None if is_deformed => _ = commands.entity(entity).try_insert(SimplifiedMesh(NO_MESH)),
            Some(mesh) if mesh.0 == NO_MESH && !is_deformed => {
                _ = commands.entity(entity).try_remove::<SimplifiedMesh>()
            }
            _ => {}
        }
    }
}

#[derive(QueryData)]
struct Target {
    entity: Entity,
    aabb: Option<&'static Aabb>,
    is_unbounded: Has<NoFrustumCulling>,
    global: &'static GlobalTransform,
    visibility: (&'static InheritedVisibility, &'static ViewVisibility),
    layers: Option<&'static RenderLayers>,
    pickable: Option<&'static Pickable>,
    drawn: &'static Drawn,
    simplified: &'static SimplifiedMesh,
    material: Option<&'static MeshMaterial3d<StandardMaterial>>,
    wants_backs: Has<bevy::picking::mesh_picking::ray_cast::RayCastBackfaces>,
}

impl TargetItem<'_, '_> {
    fn may_be_hit(&self, ray: Ray3d, layers: &RenderLayers, settings: &MeshPickingSettings) -> bool {
        let is_shown = match settings.ray_cast_visibility {
            RayCastVisibility::Any => true,
            RayCastVisibility::Visible => self.visibility.0.get(),
            RayCastVisibility::VisibleInView => self.visibility.1.get(),
        };
        let is_near = |&aabb: &Aabb| {
            let bounds = from_aabb(aabb).transformed(self.global.affine());
            Ray { origin: ray.origin, direction: *ray.direction }.entry(bounds).is_finite()
        };
        is_shown
            && self.simplified.0 == NO_MESH
            && self.pickable.map_or(!settings.require_markers, |pickable| pickable.is_hoverable)
            && layers.intersects(self.layers.unwrap_or_default())
            && (self.is_unbounded || self.aabb.is_none_or(is_near))
    }
}

fn pick(
    settings: Res<MeshPickingSettings>,
    rays: Res<RayMap>,
    cameras: Query<(&Camera, Has<MeshPickingCamera>, Option<&RenderLayers>)>,
    targets: Query<Target>,
    materials: Res<Assets<StandardMaterial>>,
    surfaces: Surfaces,
    mut hits: MessageWriter<PointerHits>,
) {
    for (id, &ray) in rays.iter() {
        let Ok((camera, is_marked, layers)) = cameras.get(id.camera) else { continue };
        let picked = |target: TargetItem| {
            let material = target.material.and_then(|material| materials.get(material));
            let shows_backs = target.wants_backs
                || target.drawn.deformation()?.needs.two_sided
                || material.is_some_and(|material| material.cull_mode.is_none());
            let shape = surfaces.of_meshes(&[target.entity]).ok()?;
            let hit = first_seen(&shape, ray, shows_backs)?;
            Some((
                target.entity,
                HitData::new(id.camera, hit.position.distance(ray.origin), Some(hit.position), Some(hit.normal)),
            ))
        };
        let candidates = targets.iter().filter(|target| target.may_be_hit(ray, layers.unwrap_or_default(), &settings));
        let picks: Vec<_> = candidates.filter(|_| is_marked || !settings.require_markers).filter_map(picked).collect();
        if !picks.is_empty() {
            hits.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}

fn first_seen(shape: &DrawnShape, ray: Ray3d, shows_backs: bool) -> Option<Hit> {
    let cast = |origin| shape.cast_ray(Ray3d { origin, ..ray }).map(|hit| hit.1);
    let beyond = |hit: &Hit| cast(ray.get_point(hit.position.distance(ray.origin) * (1.0 + 1e-4)));
    // A shading normal may lean a little away from the viewer on a face that is seen.
    std::iter::successors(cast(ray.origin), beyond)
        .take(MOST_BACK_FACES)
        .find(|hit| shows_backs || hit.normal.dot(*ray.direction) < 0.05)
}
