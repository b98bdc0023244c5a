//! Mirrors in mirrors, and slabs.

use bevy::prelude::*;
use bevy_undula::MAX_MIRROR_PLANES;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use super::{UPSIDE_DOWN, is_red};
use crate::harness::{Studio, unlit};

impl Studio {
    /// A black mirror, 4 m wide.
    fn mirror_wall(&mut self, normal: Vec3, center: Vec3, bounces: u8) -> Entity {
        let wall = self.mirror_floor(Mirror { bounces, ..default() }, 1.0);
        let turn = Quat::from_rotation_arc(Vec3::Y, normal);
        self.edit(wall).insert(Transform::from_translation(center).with_rotation(turn).with_scale(Vec3::splat(4.0)));
        wall
    }
}

#[test]
fn two_at_a_right_angle_show_a_ball_three_times() {
    let mut studio = Studio::new();
    let (place, size) = (Vec3::new(0.35, 0.0, 0.5), Vec3::splat(0.25));
    let ball = studio.marker(place, size);
    studio.spawn(ball);
    studio.look_from(Vec3::new(1.9, 1.6, 1.7), Vec3::ZERO);
    let images = [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -1.0), Vec3::new(-1.0, 1.0, -1.0)];
    for (bounces, is_orthographic) in [(0, false), (1, false), (5, false), (1, true)] {
        if is_orthographic {
            studio.orthographic(2.2);
        }
        let walls = [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)]
            .map(|(normal, along)| studio.mirror_wall(normal, along * 2.0, bounces));
        let drawn = studio.picture();
        assert_eq!(studio.views(), if bounces == 0 { 2 } else { 4 }, "no third bounce is in sight");
        let mut spawned = Vec::new();
        for (wall, image) in walls.into_iter().zip(images) {
            studio.edit(wall).despawn();
            let twin = studio.marker(place * image, size);
            spawned.push(studio.spawn(twin));
        }
        if bounces > 0 {
            let twin = studio.marker(place * images[2], size);
            spawned.push(studio.spawn(twin));
        }
        drawn.assert_like(&studio.picture(), (bounces, is_orthographic));
        for twin in spawned {
            studio.edit(twin).despawn();
        }
    }
}

#[test]
fn two_that_face_each_other_repeat_up_to_their_bounces_and_the_limit() {
    let mut studio = Studio::new();
    let ball = studio.marker(Vec3::new(0.6, 0.0, -0.5), Vec3::splat(0.15));
    studio.spawn(ball);
    studio.look_from(Vec3::Z * 0.9, Vec3::NEG_Z);
    let front = studio.mirror_wall(Vec3::Z, Vec3::NEG_Z, 2);
    let back = studio.mirror_wall(Vec3::NEG_Z, Vec3::Z, 15);
    let picture = studio.picture();
    assert_eq!(studio.views(), 3);
    for (depth, is_shown) in [(-1.5, true), (-4.5, true), (-5.5, true), (-8.5, false)] {
        assert_eq!(is_red(picture.at(studio.project(Vec3::new(0.6, 0.0, depth)))), is_shown, "at {depth}");
    }

    studio.edit(back).insert(NotReflected);
    studio.picture();
    assert_eq!(studio.views(), 1, "a mirror that is left out");
    studio.edit(back).remove::<NotReflected>();
    studio.edit(front).insert(Mirror { bounces: 15, ..default() });
    studio.mirror_wall(Vec3::Y, Vec3::Y * -0.4, 15);
    studio.picture();
    assert_eq!(studio.views(), MAX_MIRROR_PLANES);
}

#[test]
fn a_slab_reflects_on_either_large_face_and_not_on_its_rim() {
    let mut studio = Studio::new();
    let slab = studio.dressed(&Shape::cube(), unlit(Color::BLACK));
    let slab = studio.spawn((slab, Mirror::default(), Transform::from_scale(Vec3::new(1.6, 0.2, 1.6))));
    for side in [1.0, -1.0] {
        let (place, size) = (Vec3::Y * 0.35 * side, Vec3::splat(0.2));
        let marker = studio.marker(place, size);
        let marker = studio.spawn(marker);
        studio.look_from(Vec3::new(0.5, 1.5 * side, 1.8), Vec3::ZERO);
        let drawn = studio.picture();
        let twin = studio.marker(place * UPSIDE_DOWN + Vec3::Y * 0.2 * side, size);
        drawn.assert_like(&studio.picture_without(slab, twin), side);
        studio.edit(marker).despawn();
    }
    let sky = studio.marker(Vec3::Y * -6.0, Vec3::new(90.0, 0.1, 90.0));
    studio.spawn(sky);
    let picture = studio.picture();
    assert!(is_red(picture.at(studio.project(Vec3::Y * -0.1))) && !is_red(picture.at(studio.project(Vec3::Z * 0.8))));
}
