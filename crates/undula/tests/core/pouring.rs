//! Liquid that runs out, and is caught.

use undula::glam::{Affine3A, Quat, Vec3};
use undula::liquid::{Arrival, Contents, EARTH_GRAVITY, Liquid, Obstacle, Vessel};
use undula::mesh::Mesh;
use undula::param::Rgba;

use crate::vessels::{beaker, joined, moved, unwalled};

fn open(fill: f32, color: [f32; 4]) -> Liquid {
    Liquid { sealed: false, color: Rgba(color), ..unwalled(fill) }
}

fn tipped(degrees: f32, time: f32) -> Affine3A {
    let t = (time / 2.0).min(1.0);
    Affine3A::from_rotation_translation(
        Quat::from_rotation_z(-degrees.to_radians() * t * t * (3.0 - 2.0 * t)),
        Vec3::Y * 0.4,
    )
}

#[test]
fn a_tipped_beaker_keeps_what_lies_below_its_lip() {
    let liquid = Liquid { strength: 1e-6, ..open(0.95, [1.0; 4]) };
    let vessel = Vessel::of(&beaker(0.04, 0.12), &liquid).unwrap();
    // A cylinder tipped by θ loses a depth of R·tan θ.
    for (degrees, kept, fps) in
        [(0.0, 0.95, 60), (45.0, 1.0 - 0.04 / 0.12, 30), (45.0, 1.0 - 0.04 / 0.12, 240), (170.0, 0.0, 60)]
    {
        let mut contents = Contents::default();
        for frame in 0..8 * fps {
            contents.step(
                &vessel,
                &liquid,
                tipped(degrees, frame as f32 / fps as f32),
                EARTH_GRAVITY,
                1.0 / fps as f32,
            );
            assert!(((contents.litres() + contents.spilled_litres()) / contents.capacity_litres() - 0.95).abs() < 1e-5);
        }
        assert!((contents.fill() - kept).abs() < 0.006 && contents.is_settled(), "{} at {degrees}°", contents.fill());
    }
}

#[test]
fn a_sealed_or_brimming_vessel_loses_nothing() {
    let vessel = Vessel::of(&beaker(0.04, 0.12), &unwalled(1.0)).unwrap();
    for (liquid, degrees) in [(unwalled(0.7), 180.0), (open(1.0, [1.0; 4]), 0.0)] {
        let mut contents = Contents::default();
        (0..240).for_each(|frame| {
            contents.step(&vessel, &liquid, tipped(degrees, frame as f32 / 60.0), EARTH_GRAVITY, 1.0 / 60.0)
        });
        assert_eq!((contents.fill(), contents.spilled_litres()), (liquid.fill, 0.0));
    }
}

#[test]
fn a_bowl_underneath_catches_the_stream_and_blue_and_yellow_make_green() {
    let (yellow, blue) = (open(0.8, [1.0, 1.0, 0.0, 1.0]), open(0.04, [0.0, 0.0, 1.0, 1.0]));
    let (jug, basin) =
        (Vessel::of(&beaker(0.04, 0.12), &yellow).unwrap(), Vessel::of(&beaker(0.2, 0.1), &blue).unwrap());
    for (x, catches) in [(0.15, true), (-0.3, false)] {
        let (mut above, mut below, mut tubes) = (Contents::default(), Contents::default(), 0);
        for frame in 0..300 {
            above.step(&jug, &yellow, tipped(120.0, frame as f32 / 60.0), EARTH_GRAVITY, 1.0 / 60.0);
            below.step(&basin, &blue, Affine3A::from_translation(Vec3::X * x), EARTH_GRAVITY, 1.0 / 60.0);
            above.stream.fall_into(&basin, &mut below);
            let total = above.litres() + above.stream.litres() + below.litres();
            assert!(!catches || (total - 0.8 * above.capacity_litres() - 0.04 * below.capacity_litres()).abs() < 1e-5);
            assert!(
                above.outflow().is_none_or(|outflow| outflow.rate > 0.0
                    && outflow.color == yellow.color
                    && outflow.position.x > 0.0)
            );
            tubes += usize::from(above.stream.mesh().volume() > 0.0);
        }
        assert!(
            above.fill() == 0.0 && tubes > 30 && (below.caught_litres() > 0.4) == catches,
            "{} left, {tubes} tubes, {} caught",
            above.fill(),
            below.caught_litres()
        );
        let [red, green, blue_left, _] = below.color().0;
        let is_green = green > 0.4 && green > 3.0 * red.max(blue_left);
        assert!(if catches { is_green } else { below.color() == blue.color }, "{:?}", below.color());
    }
}

#[test]
fn a_changing_fill_makes_no_liquid_and_nothing_pours_without_gravity() {
    let vessel = Vessel::of(&beaker(0.04, 0.12), &unwalled(1.0)).unwrap();
    for (gravity, left) in [(EARTH_GRAVITY, 0.0), (Vec3::ZERO, 0.5)] {
        let mut contents = Contents::default();
        (0..=400).for_each(|frame| {
            contents.step(
                &vessel,
                &open(0.6 - frame as f32 / 4000.0, [1.0; 4]),
                tipped(180.0, 2.0),
                gravity,
                1.0 / 60.0,
            )
        });
        assert!((contents.fill() - left).abs() < 1e-5 && contents.spilled_litres() <= 0.6 * contents.capacity_litres());
    }
}

#[test]
fn a_full_bowl_runs_over_and_nothing_is_lost() {
    let red = open(0.8, [1.0, 0.0, 0.0, 1.0]);
    let (jug, basin) = (Vessel::of(&beaker(0.04, 0.12), &red).unwrap(), Vessel::of(&beaker(0.2, 0.01), &red).unwrap());
    for sealed in [true, false] {
        let (mut above, mut below, mut overflows) = (Contents::default(), Contents::default(), 0);
        for frame in 0..400 {
            above.step(&jug, &red, tipped(120.0, frame as f32 / 60.0), EARTH_GRAVITY, 1.0 / 60.0);
            below.step(
                &basin,
                &Liquid { sealed, ..unwalled(0.9) },
                Affine3A::from_translation(Vec3::X * 0.15),
                EARTH_GRAVITY,
                1.0 / 60.0,
            );
            above.stream.fall_into(&basin, &mut below);
            overflows += usize::from(below.outflow().is_some());
            let gained = below.litres() + below.spilled_litres() - 0.9 * below.capacity_litres();
            assert!((gained - below.caught_litres()).abs() < 1e-6);
        }
        assert!(
            overflows > 10
                && below.spilled_litres() > 0.3
                && (below.litres() / below.capacity_litres() - 1.0).abs() < 0.004
        );
    }
}

/// Pours all of a beaker, from 0.4 m up, on a mesh. `visit` sees the contents after each step, and what has landed.
fn pour_on(scenery: Mesh, seconds: usize, mut visit: impl FnMut(&Contents, Option<Arrival>)) {
    let liquid = Liquid { puddle_life: 6.0, ..open(0.5, [1.0, 0.0, 0.0, 1.0]) };
    let vessel = Vessel::of(&beaker(0.03, 0.1), &liquid).unwrap();
    let obstacle = Obstacle::new(scenery.into());
    let mut contents = Contents::default();
    for frame in 0..60 * seconds {
        contents.step(&vessel, &liquid, tipped(120.0, frame as f32 / 60.0), EARTH_GRAVITY, 1.0 / 60.0);
        let landed = contents.stream.meet_scenery(|ray| obstacle.cast(ray, Affine3A::IDENTITY, ()));
        visit(&contents, landed.map(|landed| landed.0));
    }
}

fn floor(side: f32, place: Vec3) -> Mesh {
    moved(Mesh::plane(1), Affine3A::from_scale_rotation_translation(Vec3::splat(side), Quat::IDENTITY, place))
}

#[test]
fn a_stream_lands_and_leaves_a_puddle_that_spreads_and_dries() {
    let mut landed = 0.0;
    let mut widths = Vec::new();
    pour_on(floor(4.0, Vec3::ZERO), 12, |contents, arrival| {
        landed += arrival.map_or(0.0, |arrival| arrival.litres);
        assert!((landed + contents.stream.litres() - contents.spilled_litres()).abs() < 1e-9);
        assert!(
            arrival.is_none_or(|arrival| arrival.position.y.abs() < 1e-5) && contents.stream.puddle_litres() <= landed
        );
        assert!(contents.stream.mesh().bounds().min.y > -0.012, "it has gone through the floor");
        let puddle = contents.stream.puddle_mesh();
        assert!(
            puddle.triangles.iter().map(|&own| puddle.corners(own)).all(|[a, b, c]| (b - a).cross(c - a).y > -1e-7)
        );
        widths.push(puddle.bounds().size());
    });
    // 0.14 litres make a disc of 0.24 m at a depth of 3 mm.
    let widest = widths.iter().copied().fold(0.0, f32::max);
    assert!((landed - 0.141).abs() < 0.002 && (0.18..0.35).contains(&widest), "{landed} l, {widest} m");
    assert!(widths[8 * 60] < 0.7 * widest && widths[widths.len() - 1] == 0.0);
}

#[test]
fn a_puddle_stops_at_the_edge_of_a_table_and_a_stream_runs_down_a_slope() {
    let table = floor(1.0, Vec3::X * -0.25);
    let mut farthest = 0f32;
    pour_on(table, 5, |contents, _| farthest = farthest.max(contents.stream.puddle_mesh().bounds().max.x));
    assert!((0.24..0.256).contains(&farthest), "{farthest}");

    let slope = moved(floor(0.8, Vec3::ZERO), Affine3A::from_rotation_z(-0.7));
    let mut litres = 0.0;
    pour_on(joined(&[slope, floor(4.0, Vec3::Y * -0.25)]), 5, |_, arrival| {
        assert!(arrival.is_none_or(|arrival| arrival.position.x > 0.29 && arrival.position.y < -0.249), "{arrival:?}");
        litres += arrival.map_or(0.0, |arrival| arrival.litres);
    });
    assert!(litres > 0.13);
}

#[test]
fn a_long_stream_thins_breaks_into_drops_and_arrives() {
    let mut litres = 0.0;
    let mut most_drops = 0;
    let mut has_thinned = false;
    pour_on(floor(20.0, Vec3::Y * -6.0), 6, |contents, arrival| {
        litres += arrival.map_or(0.0, |arrival| arrival.litres);
        let mesh = contents.stream.mesh();
        let radius_between = |low: f32, high: f32| {
            let within = mesh.positions.iter().zip(&mesh.uvs).filter(|(position, _)| (low..high).contains(&position.y));
            within.map(|(_, uv)| uv.x).fold(0.0, f32::max)
        };
        has_thinned |= (1e-4..0.7 * radius_between(0.33, 0.5)).contains(&radius_between(0.2, 0.25));
        // A tube has no vertices that face straight down, but each drop has.
        let lowest_points = mesh
            .positions
            .iter()
            .zip(&mesh.normals)
            .filter(|(at, normal)| (-5.0..-1.0).contains(&at.y) && normal.y < -0.98);
        most_drops = most_drops.max(lowest_points.count() / 9);
    });
    assert!(litres > 0.139 && has_thinned && most_drops > 20, "{litres} l, {most_drops} drops");
}
