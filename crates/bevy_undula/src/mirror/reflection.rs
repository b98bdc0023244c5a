//! One mirror plane as one camera sees it.

use bevy::camera::visibility::RenderLayers;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::WaterKind;
use undula::mirror::{Mirror, Pane, Relief, Sighting, View};

use super::overlay::Overlays;
use super::pictures::Pictures;

/// A mirror's mesh that a camera sees.
pub(super) struct Member {
    pub(super) root: Entity,
    pub(super) entity: Entity,
    pub(super) pane: Pane,
    pub(super) relief: Relief,
    pub(super) water: WaterKind,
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
    /// How many more reflections may lie inside its own.
    pub(super) bounces: u8,
    pub(super) shadows: bool,
    pub(super) blurs: bool,
    pub(super) reads_heights: bool,
}

impl Group {
    pub(super) fn of(member: Member, mirror: &Mirror, sighting: Sighting, layers: &RenderLayers) -> Self {
        let ripples = member.relief.bends || mirror.noise().is_some();
        Group {
            unit: mirror.reach(member.pane.size()),
            members: vec![member],
            sighting,
            layers: layers.clone(),
            range: mirror.range.unwrap_or(f32::INFINITY),
            resolution: mirror.resolution,
            bounces: mirror.bounces,
            shadows: mirror.shadows,
            blurs: mirror.blur > 0.0,
            reads_heights: mirror.range.is_some() || mirror.blur > 0.0 || ripples,
        }
    }

    pub(super) fn join(&mut self, other: Group) {
        self.members.extend(other.members);
        self.sighting = self.sighting.union(other.sighting);
        self.layers = self.layers.union(&other.layers);
        self.range = self.range.max(other.range);
        self.unit = self.unit.max(other.unit);
        self.resolution = self.resolution.max(other.resolution);
        self.bounces = self.bounces.max(other.bounces);
        self.shadows |= other.shadows;
        self.blurs |= other.blurs;
        self.reads_heights |= other.reads_heights;
    }
}

/// One plane's reflection for one camera.
pub(super) struct Reflection {
    /// The camera that sees it: the game's, or that of another reflection.
    pub(super) source: Entity,
    pub(super) camera: Entity,
    /// How many reflections lie between it and the game's camera.
    pub(super) depth: u8,
    pub(super) group: Group,
    pub(super) view: View,
    pub(super) pictures: Pictures,
    pub(super) overlays: Overlays,
    pub(super) has_sky: bool,
    /// Whether its picture has the source's fog in it already. An orthographic one cannot, as its eye seems far away.
    pub(super) is_fogged: bool,
    /// Whether the world has anything that Bevy sorts into clusters.
    pub(super) needs_clusters: bool,
    /// That of the game's camera, which water takes for the sky.
    pub(super) clear_color: LinearRgba,
}

/// By the camera that sees it, and its first mesh.
#[derive(Resource, Default, Deref)]
pub(super) struct Reflections(pub(super) HashMap<(Entity, Entity), Reflection>);
