//! One mirror plane as one camera sees it.

use bevy::camera::visibility::RenderLayers;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::mirror::{Mirror, Pane, Sighting, View};

use super::overlay::Overlays;
use super::pictures::Pictures;

/// A mirror's mesh that a camera sees.
pub(super) struct Member {
    pub(super) root: Entity,
    pub(super) entity: Entity,
    pub(super) pane: Pane,
}

/// The mirrors of one plane, and the most that any of them asks for.
pub(super) struct Group {
    pub(super) members: Vec<Member>,
    pub(super) sighting: Sighting,
    pub(super) layers: RenderLayers,
    /// Infinite if there is no limit.
    pub(super) range: f32,
    /// The length that heights are stored as shares of.
    pub(super) unit: f32,
    pub(super) resolution: f32,
    pub(super) shadows: bool,
    pub(super) blurs: bool,
    pub(super) reads_heights: bool,
}

impl Group {
    pub(super) fn of(member: Member, mirror: &Mirror, sighting: Sighting, layers: &RenderLayers) -> Self {
        Group {
            unit: mirror.reach(member.pane.size()),
            members: vec![member],
            sighting,
            layers: layers.clone(),
            range: mirror.range.unwrap_or(f32::INFINITY),
            resolution: mirror.resolution,
            shadows: mirror.shadows,
            blurs: mirror.blur > 0.0,
            reads_heights: mirror.range.is_some() || mirror.blur > 0.0 || mirror.noise().is_some(),
        }
    }

    pub(super) fn join(&mut self, other: Group) {
        self.members.extend(other.members);
        self.sighting = self.sighting.union(other.sighting);
        self.layers = self.layers.union(&other.layers);
        self.range = self.range.max(other.range);
        self.unit = self.unit.max(other.unit);
        self.resolution = self.resolution.max(other.resolution);
        self.shadows |= other.shadows;
        self.blurs |= other.blurs;
        self.reads_heights |= other.reads_heights;
    }
}

/// One plane's reflection for one camera.
pub(super) struct Reflection {
    pub(super) source: Entity,
    pub(super) camera: Entity,
    pub(super) group: Group,
    pub(super) view: View,
    pub(super) pictures: Pictures,
    pub(super) overlays: Overlays,
    pub(super) has_sky: bool,
    /// Whether its picture has the source's fog in it already. An orthographic one cannot, as its eye seems far away.
    pub(super) is_fogged: bool,
}

/// By the camera that sees it, and its first mesh.
#[derive(Resource, Default, Deref)]
pub(super) struct Reflections(pub(super) HashMap<(Entity, Entity), Reflection>);
