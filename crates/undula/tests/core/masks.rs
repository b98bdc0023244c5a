//! Masks limit the effect before them. Their slopes are checked with the rest of the catalogue.

use undula::effects::*;
use undula::glam::{Affine3A, Vec3, Vec4};
use undula::mesh::Mesh;
use undula::param::{Rgba, Value};
use undula::query::Probe;
use undula::{Effect, Instance, Placement, Stack};

use crate::deformed;

fn lifted(mask: impl Effect) -> Stack {
    Stack::new().with(Extrude { amount: Some(1.0), ..Extrude::default() }).with(mask)
}

fn painted_plane() -> Mesh {
    let mesh = Mesh::plane(20);
    Mesh { colors: mesh.positions.iter().map(|p| Vec4::new(p.x + 0.5, 0.2, 0.3, p.z + 0.5)).collect(), ..mesh }
}

fn smoothstep(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

#[track_caller]
fn assert_weights(mask: impl Effect, weight: impl Fn(Vec3) -> f32) {
    let (mesh, mut stack) = (painted_plane(), lifted(mask));
    for (invert, strength) in [(false, 1.0), (true, 1.0), (false, 0.25)] {
        stack.effects[1].assign("invert", Value::Flag(invert)).unwrap();
        stack.effects[1].assign("strength", Value::Number(strength)).unwrap();
        for (&rest, moved) in mesh.positions.iter().zip(deformed(&mesh, &stack, Affine3A::IDENTITY, 0.0).positions) {
            let held_back = if invert { weight(rest) } else { 1.0 - weight(rest) };
            assert!((moved.y - (1.0 - strength * held_back)).abs() < 1e-4, "{} at {rest} in {stack:?}", moved.y);
        }
    }
}

#[test]
fn each_mask_has_its_weight_and_can_be_inverted_and_faded() {
    let center = Some(Vec3::X * 0.1);
    assert_weights(SphereMask { center, radius: Some(0.4), ..SphereMask::default() }, |p| {
        smoothstep((0.4 - p.distance(Vec3::X * 0.1)) / 0.2)
    });
    let slab = BoxMask { center, size: Some(Vec3::new(0.8, 1.0, 0.4)), rotation: Vec3::Y * 90.0, ..BoxMask::default() };
    assert_weights(slab, |p| smoothstep((0.2 - (p.x - 0.1).abs()) / 0.1) * smoothstep((0.4 - p.z.abs()) / 0.1));
    assert_weights(GradientMask { from: Some(Vec3::ZERO), to: Some(Vec3::Z * 0.4), ..GradientMask::default() }, |p| {
        smoothstep(p.z / 0.4)
    });
    assert_weights(ColorMask::default(), |p| p.x + 0.5);
    assert_weights(ColorMask { channel: Channel::Alpha, softness: 0.2, ..ColorMask::default() }, |p| {
        (p.z * 5.0 + 0.5).clamp(0.0, 1.0)
    });
    let (map, mesh) = (crate::samples::smooth_map(), painted_plane());
    let uv = |p: Vec3| mesh.uvs[mesh.positions.iter().position(|rest| *rest == p).unwrap()];
    assert_weights(TextureMask { map: Some(map.clone()), ..TextureMask::default() }, |p| {
        map.pixels().unwrap().sample(uv(p), 0)
    });
}

#[test]
fn masks_multiply_and_leave_earlier_effects_alone() {
    let lift = Extrude { amount: Some(1.0), ..Extrude::default() };
    let alpha = ColorMask { channel: Channel::Alpha, ..ColorMask::default() };
    let stack = Stack::new().with(lift.clone()).with(lift).with(ColorMask::default()).with(alpha);
    let mesh = painted_plane();
    for (rest, moved) in mesh.positions.iter().zip(deformed(&mesh, &stack, Affine3A::IDENTITY, 0.0).positions) {
        assert!((moved.y - (1.0 + (rest.x + 0.5) * (rest.z + 0.5))).abs() < 1e-5);
    }
}

#[test]
fn a_mask_limits_colour_and_discards_too() {
    let half = GradientMask { from: Some(Vec3::X * -0.01), to: Some(Vec3::X * -0.02), ..GradientMask::default() };
    let tint = Stack::new()
        .with(VertexColor { tint: Rgba([0.0, 0.0, 0.0, 1.0]), ..VertexColor::default() })
        .with(half.clone());
    let clip = Stack::new().with(Clip { point: Vec3::Y, ..Clip::default() }).with(half);
    let [tinted, clipped] = [tint, clip].map(|stack| deformed(&Mesh::plane(4), &stack, Affine3A::IDENTITY, 0.0));
    for (i, point) in tinted.positions.iter().enumerate() {
        assert_eq!([tinted.colors[i].x, clipped.colors[i].w], [f32::from(point.x >= 0.0); 2]);
    }
}

#[test]
fn a_colour_that_is_a_mask_does_not_tint() {
    let colors = |channel| {
        let stack = lifted(ColorMask { channel, ..ColorMask::default() });
        Probe::at_time(&stack, painted_plane(), Affine3A::IDENTITY, 0.0)
            .unwrap()
            .tinted_mesh(|_| Vec4::ONE)
            .unwrap()
            .colors
    };
    assert!(colors(Channel::Red).iter().all(|color| *color == Vec4::ONE));
    assert!(
        colors(Channel::Alpha).iter().zip(painted_plane().colors).all(|(drawn, painted)| *drawn == painted.with_w(1.0))
    );
}

#[test]
fn a_mask_with_nothing_to_limit_or_to_read_says_so() {
    let lone = Instance::at_time(&Stack::new().with(SphereMask::default()), &Placement::default(), 0.0);
    assert_eq!(lone.unwrap_err(), undula::Error::LoneMask("sphere_mask"));
    let unpainted = Probe::at_time(&lifted(ColorMask::default()), Mesh::cube(), Affine3A::IDENTITY, 0.0);
    assert_eq!(unpainted.unwrap_err(), undula::Error::NoColors);
}

#[test]
fn removing_an_effect_takes_its_masks_and_leaves_those_of_others() {
    let mut stack = Stack::new().with(Wave::default()).with(BoxMask::default());
    stack =
        stack.with(Twist::default()).with(SphereMask::default()).with(GradientMask::default()).with(Bend::default());
    let names = |stack: &Stack| stack.effects.iter().map(|effect| effect.info().name).collect::<Vec<_>>();
    stack.remove::<SphereMask>();
    assert_eq!(names(&stack), ["wave", "box_mask", "twist", "gradient_mask", "bend"]);
    stack.remove::<Twist>();
    assert_eq!(names(&stack), ["wave", "box_mask", "bend"]);
}
