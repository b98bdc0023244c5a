//! Times frames with effects against a peer. Prints `name peer_ms undula_ms device` lines.
//!
//! Arguments pick scenes by a part of their names.

mod bottles;
mod mirror;
mod rig;
mod sheets;
mod waves;

use bevy::prelude::*;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::prelude::*;
use undula::{Kind, Stack};

type Outcome = Result<(), HeadlessError>;

fn start(shadows: bool, populate: impl FnOnce(&mut App)) -> Result<Headless, HeadlessError> {
    let (mut app, _) = rig::stage(Transform::from_xyz(0.0, 11.0, 8.0).looking_at(Vec3::Z, Vec3::Y), shadows)?;
    populate(&mut app);
    app.draw(0.0)?;
    Ok(app)
}

fn compare(name: &str, shadows: bool, peer: impl FnOnce(&mut App), own: impl FnOnce(&mut App)) -> Outcome {
    if rig::is_chosen(name) {
        let mut apps = [start(shadows, peer)?, start(shadows, own)?];
        let [peer, own] = rig::median_frames(&mut apps)?;
        rig::print(name, peer, own, &apps[0]);
    }
    Ok(())
}

/// Each effect on a grid, against the bare grid.
fn catalogue(cells: u32) -> Outcome {
    if !rig::is_chosen("catalogue") {
        return Ok(());
    }
    let bare = || start(true, |app| sheets::with_stack(app, cells, Stack::new()));
    let mut apps = [bare()?, bare()?];
    for info in undula::effects::catalogue() {
        let mut stack = if info.kind == Kind::Mask { Stack::new().with(Wave::default()) } else { Stack::new() };
        stack.effects.push((info.create)());
        let world = apps[1].world_mut();
        world.query::<&mut Effects>().iter_mut(world).for_each(|mut effects| **effects = stack.clone());
        apps[1].draw(0.0)?;
        let [bare, own] = rig::median_frames_within(&mut apps, 0.5)?;
        rig::print(&format!("catalogue_{}", info.name), bare, own, &apps[0]);
    }
    Ok(())
}

fn main() -> Outcome {
    let is_software = start(false, |_| {}).map(|app| rig::is_software(&app))?;
    // A software driver would take hours over the largest scenes.
    let count = if is_software { 2000 } else { 10_000 };
    let edited = |app: &mut App| waves::edited_waves(app, count);
    compare(&format!("waves_{count}"), true, |app| waves::plain(app, count), |app| waves::waves(app, count))?;
    compare(&format!("edited_{count}"), true, |app| waves::plain(app, count), edited)?;
    compare(&format!("bindless_each_{count}"), true, |app| waves::bindless_each(app, count), edited)?;
    compare(&format!("extended_each_{count}"), true, |app| waves::extended_each(app, count), edited)?;
    if !is_software {
        compare("waves_100000", false, |app| waves::plain(app, 100_000), |app| waves::waves(app, 100_000))?;
    }
    let three = Stack::new().with(Wave::default()).with(Noise::default()).with(Twist::default());
    compare(
        "million_vertices",
        true,
        |app| sheets::with_stack(app, 999, Stack::new()),
        |app| sheets::with_stack(app, 999, three),
    )?;
    compare(
        "bottles_10000",
        false,
        |app| bottles::bottles(app, 10_000, false),
        |app| bottles::bottles(app, 10_000, true),
    )?;
    compare(
        "clear_1000",
        false,
        |app| bottles::clear_bottles(app, 1000, false),
        |app| bottles::clear_bottles(app, 1000, true),
    )?;
    compare("water", false, sheets::peer_water, sheets::own_water)?;
    mirror::compare("mirror_quarter", 0.25, false)?;
    mirror::compare("mirror_quarter_shadows", 0.25, true)?;
    mirror::compare("mirror_full", 1.0, false)?;
    mirror::compare("mirror_full_shadows", 1.0, true)?;
    mirror::compare_waves("mirror_quarter_waves", 0.25)?;
    mirror::compare_waves("mirror_full_waves", 1.0)?;
    catalogue(if is_software { 250 } else { 999 })
}
