//! The light that a glowing liquid gives its surroundings.

use std::f32::consts::PI;

use bevy::camera::Exposure;
use bevy::prelude::*;
use undula::liquid::Liquid;

use super::shell::{Anchors, Shell};
use super::state::LiquidState;
use crate::binding::UndulaHelper;

/// The picture can show a potion no brighter than white, so it lights its surroundings as if it were this much brighter.
const BRIGHTENING: f32 = 5.0;
/// The light ends where it would leave a white surface at this share of full brightness.
const FAINTEST: f32 = 0.002;

/// On the point light in this vessel.
#[derive(Component)]
#[relationship(relationship_target = GlowLights)]
pub(super) struct GlowOf(pub(super) Entity);

#[derive(Component)]
#[relationship_target(relationship = GlowOf, linked_spawn)]
pub(super) struct GlowLights(Vec<Entity>);

type Lamp = (&'static GlowOf, &'static mut PointLight, &'static mut Transform, &'static mut GlobalTransform);

pub(super) fn shine(
    mut lamps: Query<Lamp, With<UndulaHelper>>,
    vessels: Query<(&Liquid, &LiquidState, &Shell)>,
    anchors: Anchors,
    cameras: Query<(&Camera, Option<&Exposure>), With<Camera3d>>,
) {
    // Glow is as bright at any exposure, as Bevy's emissive colours are, but lamps are not.
    let main = cameras.iter().filter(|(camera, _)| camera.is_active).max_by_key(|(camera, _)| camera.order);
    let exposure = main.and_then(|(_, exposure)| exposure.copied()).unwrap_or_default().exposure();
    for (glow_of, mut lamp, mut transform, mut global) in &mut lamps {
        let Ok((liquid, state, shell)) = vessels.get(glow_of.0) else { continue };
        let Some((vessel, placed)) = state.vessel.as_ref().zip(anchors.place(glow_of.0, shell)) else { continue };
        let liquid = shell.liquid(liquid);
        let side = (state.litres() as f32 * 1e-3).cbrt();
        // Its luminous intensity, times the exposure.
        let shown = liquid.glow * liquid.glow_light * BRIGHTENING * side * side;
        let middle = vessel.surface(placed.world_from_object, state.surface().normal, state.fill() / 2.0);
        let center = placed.world_from_object.transform_point3(vessel.centroid());
        transform.set_if_neq(Transform::from_translation(center - middle.normal * middle.height_of(center)));
        global.set_if_neq((*transform).into());
        let color = crate::to_color(state.color()).with_alpha(1.0);
        let intensity = 4.0 * PI * shown / exposure;
        if (lamp.color, lamp.intensity) != (color, intensity) {
            let range = (shown / (PI * FAINTEST)).sqrt();
            *lamp = PointLight { color, intensity, range, radius: side / 2.0, ..default() };
        }
    }
}
