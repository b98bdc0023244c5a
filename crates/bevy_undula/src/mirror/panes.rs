//! Finds each mirror's meshes, and where their planes lie in this frame.

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::Fields;
use undula::mirror::{Faces, Mirror, Pane};

use crate::components::{DrawnBounds, NoEffects, OwnMover};
use crate::hierarchy::Hierarchy;
use crate::limits::within_limits;
use crate::maps::MapReader;
use crate::meshes::from_bevy;
use crate::params::ParamBuffer;
use crate::part_names::NameFinder;
use crate::problem::{Blocked, Cause, Reported, Reporter};

/// On an entity with [`Mirror`].
#[derive(Component, Default)]
#[require(OwnMover)]
pub(super) struct Panes {
    /// Its meshes in world space; none while it is loading or at fault.
    pub(super) placed: Vec<(Entity, Pane)>,
    /// Its parameters as they are drawn: the last ones that were usable.
    pub(super) mirror: Option<Mirror>,
    is_up_to_date: bool,
    reported: Reported,
}

/// Each mesh's flat faces in its own space.
#[derive(Resource, Default)]
pub(super) struct MeshPanes(HashMap<AssetId<Mesh>, Result<Faces, Cause>>);

type IsForeign = Or<(With<Mirror>, With<NoEffects>)>;

#[derive(SystemParam)]
pub(super) struct Finder<'w, 's> {
    parts: Query<'w, 's, (&'static Mesh3d, &'static GlobalTransform)>,
    unmeasured: Query<'w, 's, (), Without<DrawnBounds>>,
    foreign: Query<'w, 's, (), IsForeign>,
    hierarchy: Hierarchy<'w, 's>,
    names: NameFinder<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
    maps: MapReader<'w>,
    server: Res<'w, AssetServer>,
    params: Option<Res<'w, ParamBuffer>>,
    known: ResMut<'w, MeshPanes>,
    reporter: Reporter<'w, 's>,
}

pub(super) fn find(
    mut mirrors: Query<(Entity, Ref<Mirror>, &mut Panes, &mut OwnMover)>,
    mut finder: Finder,
    mut events: MessageReader<AssetEvent<Mesh>>,
    mut commands: Commands,
) {
    for id in crate::assets::changed_or_removed(&mut events) {
        finder.known.0.remove(&id);
    }
    for (root, mirror, mut panes, mut mover) in &mut mirrors {
        panes.placed.clear();
        panes.is_up_to_date &= !mirror.is_changed();
        let checked = finder.check(root, &mirror, &mut panes);
        match checked.and(finder.place(root, &mut panes)) {
            Ok(()) => panes.reported.clear(),
            Err(Blocked::Loading) => finder.reporter.note_loading(),
            Err(Blocked::By(entity, cause)) => finder.reporter.report(entity, cause, &mut panes.reported),
        }
        for &(entity, _) in &panes.placed {
            if finder.unmeasured.contains(entity) {
                commands.entity(entity).try_insert(DrawnBounds::default());
            }
        }
        mover.0 = panes.placed.first().map(|&(_, pane)| pane.into());
    }
}

impl Finder<'_, '_> {
    fn check(&self, root: Entity, mirror: &Mirror, panes: &mut Panes) -> Result<(), Blocked> {
        if !panes.is_up_to_date {
            let drawn = within_limits(mirror).map_err(|error| Blocked::By(root, error.into()))?;
            // A server has no use for the noise, and may not load pictures.
            if self.params.is_some() {
                self.maps.read_all(drawn.noise_map.as_slice(), root)?;
            }
            panes.mirror = Some(drawn.into_owned());
            panes.is_up_to_date = true;
        }
        Ok(())
    }

    fn place(&mut self, root: Entity, panes: &mut Panes) -> Result<(), Blocked> {
        let Some(mirror) = &panes.mirror else { return Ok(()) };
        // What stands on a mirror floor may well be its children.
        let has_own_mesh = self.parts.contains(root);
        let mut members = self.hierarchy.members(root, |entity| has_own_mesh || self.foreign.contains(entity));
        members.retain(|&entity| self.parts.contains(entity));
        let members =
            self.names.taken(&mirror.selection(), &members, root).map_err(|error| Blocked::By(root, error.into()))?;
        let mut placed = Vec::new();
        for entity in members {
            let Ok((mesh, global)) = self.parts.get(entity) else { continue };
            let asset = self.meshes.get(mesh).ok_or_else(|| Blocked::missing(&self.server, entity, mesh.id()))?;
            let faces = self.known.0.entry(mesh.id()).or_insert_with(|| faces_of(asset));
            let faces = faces.as_ref().map_err(|cause| Blocked::By(entity, cause.clone()))?;
            for pane in faces.reflecting(global.affine()).map_err(|error| Blocked::By(entity, error.into()))? {
                // Scaled to nothing, it is not seen.
                placed.extend(pane.transformed(global.affine()).map(|pane| (entity, pane)));
            }
        }
        panes.placed = placed;
        Ok(())
    }
}

fn faces_of(mesh: &Mesh) -> Result<Faces, Cause> {
    let mesh = from_bevy(mesh)?;
    if !mesh.influences.is_empty() || !mesh.morphs.is_empty() {
        return Err(Cause::MirrorNotRigid);
    }
    Ok(Faces::of(&mesh)?)
}
