//! Phases over long times and changing speeds.

use std::f64::consts::TAU;

use undula::effects::{Clip, Wave};
use undula::glam::Vec3;
use undula::{Clock, Deformed, Instance, Placement, Stack, Vertices};

const FRAME: f64 = 1.0 / 60.0;

fn wave(speed: f32) -> Stack {
    Stack::new().with(Wave { amplitude: Some(1.0), frequency: Some(1.0), speed, ..Wave::default() })
}

/// Read off the heights of two vertices a quarter wave apart.
fn phase(instance: &Instance) -> f64 {
    let mut out = [Vec3::ZERO; 2];
    instance
        .deform(&Vertices::new(&[Vec3::ZERO, Vec3::X * std::f32::consts::FRAC_PI_2]), Deformed::new(&mut out))
        .unwrap();
    f64::from(out[0].y).atan2(f64::from(out[1].y))
}

fn turn(from: f64, to: f64) -> f64 {
    (to - from + TAU / 2.0).rem_euclid(TAU) - TAU / 2.0
}

#[test]
fn steps_are_even_across_an_hour_and_at_thirty_days() {
    for start in [0.0, 3599.0, 30.0 * 86_400.0] {
        let mut instance = Instance::at_time(&wave(3.0), &Placement::default(), start).unwrap();
        let mut clock = Clock::at(start);
        assert!(turn(3.0 * start, phase(&instance)).abs() < 1e-5);
        for _ in 0..240 {
            let before = phase(&instance);
            instance.tick(&mut clock, FRAME);
            assert!((turn(before, phase(&instance)) - 3.0 * FRAME).abs() < 1e-5);
        }
    }
}

#[test]
fn easing_the_speed_after_ten_minutes_never_jumps_or_reverses() {
    let mut instance = Instance::at_time(&wave(1.0), &Placement::default(), 0.0).unwrap();
    let mut clock = Clock::default();
    instance.tick(&mut clock, 600.0);
    for frame in 0..=120 {
        let (speed, before) = (1.0 - frame as f32 / 120.0, phase(&instance));
        instance.update(&wave(speed), &Placement::default()).unwrap();
        instance.tick(&mut clock, FRAME);
        assert!((turn(before, phase(&instance)) - f64::from(speed) * FRAME).abs() < 1e-5);
    }
}

#[test]
fn a_phase_outlives_an_edit_to_the_stack() {
    let mut instance = Instance::at_time(&wave(1.0), &Placement::default(), 0.0).unwrap();
    let mut clock = Clock::default();
    instance.tick(&mut clock, 2.0);
    let mut longer = wave(0.1);
    longer.effects.insert(0, Box::new(Clip::default()));
    let mut edited = Instance::at_time(&longer, &Placement::default(), 0.0).unwrap();
    edited.tick(&mut clock, 0.0);
    assert!((phase(&edited) - 2.0).abs() < 1e-5);
}
