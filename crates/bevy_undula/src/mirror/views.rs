//! Decides which reflections this frame needs: one for each camera and mirror plane in its sight, and then one for
//! each plane in the sight of those.

use bevy::ecs::system::SystemParam;
use bevy::light::{ClusteredDecal, LightProbe, RectLight};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use undula::mirror::{Eye, View};

use super::camera::{self, Source, SourceItem};
use super::components::MirrorHelper;
use super::overlay::OverlaySpawner;
use super::pictures::{Pictures, Wanted};
use super::reflection::{Group, Reflection, Reflections};
use super::seen::Mirrors;

/// The most reflections that are drawn for one camera. Those with the fewest bounces and the most pixels come first,
/// and the other mirrors show only their material.
pub const MAX_MIRROR_PLANES: usize = 16;

/// A plane that is in sight.
struct Candidate {
    /// The game's camera, or that of another reflection.
    seen_by: Entity,
    eye: Eye,
    group: Group,
    /// How many reflections lie between it and the game's camera.
    depth: u8,
    has_sky: bool,
}

impl Candidate {
    fn pixels(&self) -> f32 {
        self.group.sighting.area() * self.eye.size.element_product()
    }
}

type IsClustered = Or<(With<PointLight>, With<SpotLight>, With<RectLight>, With<LightProbe>, With<ClusteredDecal>)>;

#[derive(SystemParam)]
pub(super) struct Planner<'w, 's> {
    mirrors: Mirrors<'w, 's>,
    spawner: OverlaySpawner<'w, 's>,
    images: ResMut<'w, Assets<Image>>,
    device: Res<'w, RenderDevice>,
    clear_color: Res<'w, ClearColor>,
    clustered: Query<'w, 's, (), IsClustered>,
    commands: Commands<'w, 's>,
}

pub(super) fn plan(
    sources: Query<Source, (With<Camera3d>, Without<MirrorHelper>)>,
    mut reflections: ResMut<Reflections>,
    mut planner: Planner,
) {
    let mut unused = std::mem::take(&mut reflections.0);
    for source in &sources {
        let Some(eye) = source.eye() else { continue };
        let mut candidates = Vec::new();
        for group in planner.mirrors.seen_by(&eye, source.layers.unwrap_or_default(), None) {
            candidates.push(Candidate { seen_by: source.entity, eye, group, depth: 0, has_sky: source.has_sky() });
        }
        let mut room = MAX_MIRROR_PLANES;
        while !candidates.is_empty() {
            candidates.sort_by(|a, b| b.pixels().total_cmp(&a.pixels()));
            candidates.truncate(room);
            room -= candidates.len();
            for candidate in std::mem::take(&mut candidates) {
                let key = (candidate.seen_by, candidate.group.members[0].entity);
                let reflection = planner.reflect(candidate, &source, unused.remove(&key));
                candidates.extend(planner.seen_in(&reflection));
                reflections.0.insert(key, reflection);
            }
        }
    }
    planner.drop(unused);
}

impl Planner<'_, '_> {
    /// `old` is the same reflection in the last frame.
    fn reflect(&mut self, candidate: Candidate, source: &SourceItem, old: Option<Reflection>) -> Reflection {
        let Candidate { seen_by, eye, group, depth, has_sky } = candidate;
        let (camera, old_pictures, mut overlays) = match old {
            Some(old) => (old.camera, Some(old.pictures), old.overlays),
            None => (camera::spawn(&mut self.commands), None, default()),
        };
        let has_sky = has_sky && group.range.is_infinite();
        // The screen's size in the reflection's pixels, lowered if the GPU cannot hold the picture.
        let longest = Pictures::longest_side(self.device.limits().max_texture_dimension_2d) as f32;
        let mut pixels = eye.size * group.resolution;
        pixels *= (longest / group.sighting.size(pixels).max_element() as f32).min(1.0);
        let wanted = Wanted {
            size: group.sighting.size(pixels),
            is_hdr: source.is_hdr,
            has_heights: group.reads_heights || (has_sky && source.atmosphere.is_some()),
            has_mips: group.blurs,
        };
        let pictures = Pictures::for_needs(old_pictures, wanted, &mut self.images);
        let view = View::new(&eye, group.members[0].pane.plane(), &group.sighting, pixels, pictures.size());
        for member in &group.members {
            if let Some(mirror) = self.mirrors.settings(member.root) {
                self.spawner.keep(&mut overlays, member, mirror, &pictures, &mut self.commands);
            }
        }
        overlays.drop_unused(&mut self.commands);
        let reflection = Reflection {
            source: seen_by,
            camera,
            depth,
            group,
            view,
            pictures,
            overlays,
            has_sky,
            is_fogged: !eye.is_orthographic(),
            needs_clusters: !self.clustered.is_empty(),
            clear_color: source.clear_color(&self.clear_color),
        };
        camera::set(self.commands.entity(camera), &reflection, source);
        reflection
    }

    fn seen_in(&self, parent: &Reflection) -> Vec<Candidate> {
        let Some(bounces_left) = parent.group.bounces.checked_sub(1) else { return Vec::new() };
        let eye = parent.view.eye();
        let mut candidates = Vec::new();
        for mut group in self.mirrors.seen_by(&eye, &parent.group.layers, Some(parent)) {
            group.bounces = group.bounces.min(bounces_left);
            let depth = parent.depth + 1;
            candidates.push(Candidate { seen_by: parent.camera, eye, group, depth, has_sky: parent.has_sky });
        }
        candidates
    }

    fn drop(&mut self, unused: HashMap<(Entity, Entity), Reflection>) {
        for mut reflection in unused.into_values() {
            reflection.overlays.drop_unused(&mut self.commands);
            self.commands.entity(reflection.camera).try_despawn();
        }
    }
}
