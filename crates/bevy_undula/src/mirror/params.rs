//! The parameters that `picture.wesl` reads. Each line of four numbers there is a row of the struct here.

use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use undula::mirror::Mirror;

use super::overlay::ROWS;
use super::panes::Panes;
use super::reflection::{Member, Reflection, Reflections};
use crate::clock::EffectClock;
use crate::params::ParamBuffer;

/// The unset size of the noise's tile, as a share of the mirror's.
const NOISE_SHARE: f32 = 0.25;
/// What lies within this share of a slab's thickness of its face counts as the face.
const SLAB_SLACK: f32 = 0.05;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MirrorParams {
    /// The X, Y and W rows of the matrix that takes a world point to the reflection's picture.
    clip_from_world: [[f32; 4]; 3],

    /// The least and the greatest UV that was drawn.
    drawn_uvs: [f32; 4],

    normal: Vec3,
    opacity: f32,

    /// They take a world point to the noise's U and V.
    noise_from_world: [[f32; 4]; 2],

    /// The world shift along the mirror's first axis for noise of 1.
    shift_u: Vec3,
    noise_bias: f32,

    shift_v: Vec3,
    noise_falloff: f32,

    scroll: Vec2,
    fade_alpha: f32,
    fresnel: f32,

    /// A stored height of 1, as a share of the range.
    height_as_share: f32,
    /// The same in metres.
    height_unit: f32,
    blur: f32,
    resolution: f32,

    has_range: f32,
    is_fogged: f32,
    noise_slot: f32,
    padding: f32,

    level: f32,
    /// How far off the plane the face that reflects may lie at rest.
    slack: f32,
    ripples: f32,
    ripples_to_a_tile: f32,

    sky: Vec3,
    highest: f32,
}

const _: () = assert!(size_of::<MirrorParams>() == ROWS * size_of::<Vec4>());

pub(super) fn write(
    reflections: Res<Reflections>,
    mut mirrors: Query<(&Panes, &mut EffectClock)>,
    buffer: Res<ParamBuffer>,
) {
    for reflection in reflections.values() {
        for member in &reflection.group.members {
            let Ok((Panes { mirror: Some(mirror), .. }, mut clock)) = mirrors.get_mut(member.root) else { continue };
            let Some(overlay) = reflection.overlays.get(member.entity) else { continue };
            let scroll = mirror.scroll(clock.bypass_change_detection().state_mut());
            let noise_slot = overlay.noise.as_ref().map_or(0, |noise| noise.first_row());
            buffer.write(&overlay.slot, &params(reflection, member, mirror, scroll, noise_slot));
        }
    }
}

fn params(reflection: &Reflection, member: &Member, mirror: &Mirror, scroll: Vec2, noise_slot: u32) -> MirrorParams {
    let Reflection { view, group, .. } = reflection;
    let pane = &member.pane;
    let clip_from_world = view.upright * view.world_from_view.inverse();
    let [u, v] = pane.axes();
    let tile = mirror.noise_size.unwrap_or(pane.size() * NOISE_SHARE);
    MirrorParams {
        clip_from_world: [0, 1, 3].map(|row| clip_from_world.row(row).into()),
        drawn_uvs: view.needed_uvs.into(),
        normal: pane.normal,
        opacity: mirror.alpha * mirror.strength,
        noise_from_world: [u, v].map(|axis| (axis.extend(-axis.dot(pane.center)) / tile).into()),
        shift_u: u * mirror.noise_scale.x,
        noise_bias: mirror.noise_bias(),
        shift_v: v * mirror.noise_scale.y,
        noise_falloff: mirror.noise_falloff,
        scroll,
        fade_alpha: mirror.fade_alpha,
        fresnel: mirror.fresnel,
        height_as_share: group.unit / mirror.reach(pane.size()),
        height_unit: group.unit,
        blur: mirror.blur,
        resolution: group.resolution,
        has_range: f32::from(mirror.range.is_some()),
        is_fogged: f32::from(reflection.is_fogged),
        noise_slot: noise_slot as f32,
        padding: 0.0,
        level: view.plane.level,
        slack: if pane.thickness() > 0.0 { SLAB_SLACK * pane.thickness() } else { f32::MAX },
        ripples: mirror.ripples_on(member.water),
        ripples_to_a_tile: tile / mirror.ripple_length(pane.size()),
        sky: reflection.clear_color.to_vec3(),
        highest: member.relief.above,
    }
}
