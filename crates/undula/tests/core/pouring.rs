//! Liquid that runs out, and is caught.

use undula::glam::{Affine3A, Quat, Vec3};
use undula::liquid::{Contents, EARTH_GRAVITY, Liquid, Vessel};
use undula::param::Rgba;

use crate::vessels::{beaker, unwalled};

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
fn a_bowl_underneath_catches_the_stream_and_mixes_its_colour() {
    let (red, blue) = (open(0.8, [1.0, 0.0, 0.0, 1.0]), open(0.05, [0.0, 0.0, 1.0, 1.0]));
    let (jug, basin) = (Vessel::of(&beaker(0.04, 0.12), &red).unwrap(), Vessel::of(&beaker(0.2, 0.1), &blue).unwrap());
    for (x, catches) in [(0.15, true), (-0.3, false)] {
        let (mut above, mut below, mut tubes) = (Contents::default(), Contents::default(), 0);
        for frame in 0..300 {
            above.step(&jug, &red, tipped(120.0, frame as f32 / 60.0), EARTH_GRAVITY, 1.0 / 60.0);
            below.step(&basin, &blue, Affine3A::from_translation(Vec3::X * x), EARTH_GRAVITY, 1.0 / 60.0);
            above.stream.fall_into(&basin, &mut below);
            let total = above.litres() + above.stream.litres() + below.litres();
            assert!(!catches || (total - 0.8 * above.capacity_litres() - 0.05 * below.capacity_litres()).abs() < 1e-5);
            assert!(
                above
                    .outflow()
                    .is_none_or(|outflow| outflow.rate > 0.0 && outflow.color == red.color && outflow.position.x > 0.0)
            );
            tubes += usize::from(above.stream.mesh().volume() > 0.0);
        }
        let share = if catches { (above.spilled_litres() / below.litres()) as f32 } else { 0.0 };
        assert!(
            above.fill() == 0.0 && tubes > 30 && (below.caught_litres() > 0.4) == catches,
            "{} left, {tubes} tubes, {} caught",
            above.fill(),
            below.caught_litres()
        );
        assert!((below.color().0[0] - share).abs() < 1e-4 && (below.color().0[2] + share - 1.0).abs() < 1e-4);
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
