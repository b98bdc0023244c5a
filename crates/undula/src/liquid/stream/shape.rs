//! The mesh of a stream: a tube that grows beads, and then falls apart into them.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};

use super::Parcel;
use crate::mesh::Mesh;

const TUBE_SIDES: u32 = 12;
const DROP_SIDES: u32 = 8;
const DROP_RINGS: u32 = 5;
/// A tube has this many rings for each drop that it will break into, within these limits for each parcel.
const RINGS_PER_DROP: f32 = 6.0;
const MOST_RINGS: f32 = 12.0;
/// How much of its radius a tube swells and narrows by as it breaks.
const BEADING: f32 = 0.6;

/// A place in a stream, between two parcels.
#[derive(Clone, Copy)]
struct Section {
    position: Vec3,
    /// The unit direction of flow.
    heading: Vec3,
    radius: f32,
    color: Vec4,
    /// From 0 at the lip to 1 where it breaks up.
    ripeness: f32,
    drops_before: f32,
}

fn between(older: &Parcel, younger: &Parcel, share: f32) -> Section {
    let mix = |a: f32, b: f32| a + (b - a) * share;
    // Both fall on one parabola, which bulges from the straight line between them.
    let is_in_flight = older.distance_left.is_infinite();
    let change = if is_in_flight { older.velocity - younger.velocity } else { Vec3::ZERO };
    let bulge = change * (older.age - younger.age) * (-0.5 * share * (1.0 - share));
    Section {
        position: older.position.lerp(younger.position, share) + bulge,
        heading: older.velocity.lerp(younger.velocity, share).normalize_or(Vec3::NEG_Y),
        radius: mix(older.radius(), younger.radius()),
        color: Vec4::from(older.color.0).lerp(younger.color.0.into(), share),
        ripeness: mix(older.age / older.breakup, younger.age / younger.breakup),
        drops_before: mix(older.drops_before, younger.drops_before),
    }
}

/// Adds parcels that hang together, the oldest first.
pub(super) fn add_run(mesh: &mut Mesh, run: &[&Parcel]) {
    let mut tube: Vec<Section> = Vec::new();
    for pair in run.windows(2) {
        let [older, younger] = [pair[0], pair[1]];
        let drops = younger.drops_before - older.drops_before;
        let rings = (drops * RINGS_PER_DROP).ceil().clamp(1.0, MOST_RINGS) as u32;
        for ring in 0..rings {
            let section = between(older, younger, ring as f32 / rings as f32);
            if section.ripeness < 1.0 {
                tube.push(section);
            } else {
                add_tube(mesh, &std::mem::take(&mut tube));
            }
        }
        for number in older.drops_before.ceil() as u32..younger.drops_before.ceil() as u32 {
            let section = between(older, younger, (number as f32 - older.drops_before) / drops);
            if section.ripeness >= 1.0 {
                let volume = younger.flow * (older.age - younger.age) / drops;
                let [size, x, y, z] = super::spray::random(number).to_array();
                // No two drops are alike, and they drift apart.
                let radius = (0.75 * volume / PI).cbrt() * (0.7 + 0.4 * size);
                let drift = (Vec3::new(x, y, z) - 0.5) * radius * (2.0 * (section.ripeness - 1.0)).min(4.0);
                add_drop(mesh, section.position + drift, section.heading * 1.25, radius, section.color);
            }
        }
    }
    if let [.., older, youngest] = run {
        tube.extend(Some(between(older, youngest, 1.0)).filter(|section| section.ripeness < 1.0));
    }
    add_tube(mesh, &tube);
}

fn add_tube(mesh: &mut Mesh, sections: &[Section]) {
    let [first, _, ..] = sections else { return };
    let last = sections.len() - 1;
    let radius = |i: usize| {
        let Section { radius, ripeness, drops_before, .. } = sections[i];
        // A second, longer wave keeps the beads from looking turned on a lathe.
        let beads = 0.8 * (TAU * drops_before).cos() + 0.2 * (2.3 * drops_before).sin();
        radius * (1.0 + BEADING * ripeness * ripeness * beads)
    };
    // The stream bends in one plane, so that plane's normal serves as a side all along it.
    let side = first.heading.cross(sections[last].heading).try_normalize();
    let side = side.unwrap_or(first.heading.any_orthonormal_vector());
    let section_of = |row: u32| (row as usize).clamp(1, last + 1) - 1;
    let mut tube = Mesh::grid([TUBE_SIDES, last as u32 + 2], |column, row| {
        let i = section_of(row);
        let [before, after] = [i.saturating_sub(1), (i + 1).min(last)];
        let span = sections[after].position - sections[before].position;
        let along = span.normalize_or(-sections[i].heading);
        let side = side.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
        let turn = Vec2::from_angle(TAU * (column % TUBE_SIDES) as f32 / TUBE_SIDES as f32);
        let outward = match row {
            0 => -along,
            row if row == last as u32 + 2 => along,
            _ => side * turn.x + side.cross(along) * turn.y,
        };
        let flare = ((radius(after) - radius(before)) / span.length().max(f32::MIN_POSITIVE)).clamp(-0.9, 0.9);
        let normal = (outward - along * flare).normalize_or(outward);
        (sections[i].position + outward * radius(i), normal, side, Vec2::X * radius(i))
    });
    tube.tangents.clear();
    for vertex in 0..tube.positions.len() as u32 {
        tube.colors.push(sections[section_of(vertex / (TUBE_SIDES + 1))].color);
    }
    mesh.append(&tube);
}

/// Adds a ball that is stretched along `axis` by that vector's length.
pub(super) fn add_drop(mesh: &mut Mesh, center: Vec3, axis: Vec3, radius: f32, color: Vec4) {
    let (along, stretch) = axis.normalize_and_length();
    let side = along.any_orthonormal_vector();
    let mut drop = Mesh::grid([DROP_SIDES, DROP_RINGS], |column, row| {
        let turn = Vec2::from_angle(TAU * (column % DROP_SIDES) as f32 / DROP_SIDES as f32);
        let (width, height) = (PI * row as f32 / DROP_RINGS as f32).sin_cos();
        let outward = (side * turn.x + side.cross(along) * turn.y) * width.max(0.0);
        let position = center + (outward / stretch.sqrt() - axis * height) * radius;
        (position, outward - along * height, side, Vec2::X * radius)
    });
    drop.tangents.clear();
    drop.colors = vec![color; drop.positions.len()];
    mesh.append(&drop);
}
