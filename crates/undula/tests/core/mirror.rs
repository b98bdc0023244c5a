//! A mirror's plane and view, against plain geometry.

use undula::glam::camera::rh::{proj, view};
use undula::glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles};
use undula::mesh::Mesh;
use undula::mirror::{Eye, Mirror, Pane, View};
use undula::{Clock, Error};

use crate::samples::{transform, vector};

#[test]
fn a_pane_is_the_same_from_vertices_or_from_a_transform() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..200 {
        let placed = transform(&mut random) * Affine3A::from_scale(Vec3::new([1.0, -1.0][round % 2], 1.0, 1.0));
        let mut mesh = Mesh::plane(3);
        let moved = Pane::of(&mesh).unwrap().transformed(placed).unwrap();
        mesh.transform(placed);
        assert!(moved.normal.abs_diff_eq(mesh.normals[0], 1e-5), "{moved:?}");
        assert!(moved.is_level_with(&Pane::of(&mesh).unwrap()), "{moved:?}");
    }
}

#[test]
fn a_pane_needs_a_flat_surface() {
    assert!(matches!(Pane::of(&Mesh::cube()), Err(Error::NotFlat { .. })));
    assert_eq!(Pane::of(&Mesh::default()), Err(Error::NoArea));
    let mut both_sides = Mesh::plane(1);
    both_sides.triangles.extend(both_sides.triangles.clone().iter().map(|&[a, b, c]| [a, c, b]));
    let pane = Pane::of(&both_sides).unwrap();
    assert_eq!(pane.normal, Vec3::Y);
    assert_eq!(pane.transformed(Affine3A::from_scale(Vec3::new(2.0, 0.0, 1.0))).unwrap().normal, Vec3::Y);
    assert_eq!(pane.transformed(Affine3A::from_scale(Vec3::new(0.0, 1.0, 1.0))), None);
}

#[test]
fn a_view_draws_each_point_at_the_pixel_of_its_mirror_image() {
    let mut random = fastrand::Rng::with_seed(2);
    let (pixels, mut checked) = (Vec2::new(800.0, 600.0), 0);
    for round in 0..2000 {
        let pane = Pane::of(&Mesh::plane(1)).unwrap().transformed(transform(&mut random)).unwrap();
        let position = vector(&mut random) * 3.0;
        let clip_from_view = match round % 2 {
            0 => proj::directx::perspective_infinite_reverse(0.8, 4.0 / 3.0, 0.1),
            _ => proj::directx::orthographic(-1.0, 1.0, -0.75, 0.75, 100.0, 0.0),
        };
        let view_from_world = view::look_at_affine3a(position, vector(&mut random), Vec3::Y);
        let eye = Eye { world_from_view: view_from_world.inverse(), clip_from_view, size: pixels };
        let on_mirror = pane.corners()[0].lerp(pane.corners()[2], random.f32()).lerp(pane.corners()[1], random.f32());
        let ray =
            if round % 2 == 0 { (on_mirror - position).normalize() } else { -Vec3::from(eye.world_from_view.z_axis) };
        let on_screen = (clip_from_view * view_from_world).project_point3(on_mirror);
        if on_screen.xy().abs().max_element() > 1.0
            || !(0.0..1.0).contains(&on_screen.z)
            || ray.dot(pane.normal) > -0.02
        {
            continue;
        }
        let sighting = eye.sees(&pane, &Mirror::default()).expect("a point of it is on the screen");
        let size = sighting.size(pixels) + UVec2::new(7, 20);
        let view = View::new(&eye, pane.plane(), &sighting, pixels, size);
        assert!(view.world_from_view.matrix3.determinant() > 0.0);
        let drawn = |point: Vec3| (view.oblique * view.world_from_view.inverse()).project_point3(point);
        let point = on_mirror + ray.reflect(pane.normal) * (0.05 + 5.0 * random.f32());
        let (at, through) = (drawn(point), drawn(on_mirror));
        assert!(((at - through).xy() * size.as_vec2()).length() < 0.1 && (0.0..1.0).contains(&at.z), "{at} {through}");
        assert!(drawn(on_mirror - ray.reflect(pane.normal) * 0.01).z > 1.0, "behind the mirror");
        let uv = at.xy() * Vec2::new(0.5, -0.5) + 0.5;
        assert!(uv.cmpge(view.needed_uvs.truncate().xy()).all() && uv.max_element() <= 1.0, "{uv}");
        let [above, below] = view.height_from_clip.map(|row| row.dot(at.extend(1.0)));
        assert!((above / below - pane.plane().height_of(point)).abs() < 5e-3);
        checked += 1;
    }
    assert!(checked > 300, "{checked}");
}

#[test]
fn the_default_noise_repeats_has_no_bias_and_never_jumps() {
    let mut mirror = Mirror { noise_scale: Vec2::ONE, ..Mirror::default() };
    let noise = mirror.noise().unwrap();
    let along = |i: usize| noise.sample(Vec2::new(i as f32 / 128.0, i as f32 / 64.0), 0);
    assert!((0..256).all(|i| (along(i) - along(i + 1)).abs() < 0.1));
    assert!((0..128).any(|i| along(i) > 0.7) && (0..128).any(|i| along(i) < 0.3));
    assert!((mirror.noise_bias() - 0.5).abs() < 0.02);

    let mut clock = Clock::at(601.0);
    assert_eq!(mirror.scroll(&mut clock), Vec2::splat(0.25));
    mirror.noise_speed = Vec2::new(3.0, 0.0);
    clock.step(0.1);
    assert!(mirror.scroll(&mut clock).abs_diff_eq(Vec2::new(0.55, 0.25), 1e-6));
}
