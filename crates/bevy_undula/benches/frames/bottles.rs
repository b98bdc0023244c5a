use bevy::prelude::*;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::liquid::Vessel;

use crate::rig::places;

/// Swings a bottle about its place, in a phase of its own.
#[derive(Component)]
struct Swing(Transform, f32);

fn swing(mut bottles: Query<(&mut Transform, &Swing)>, time: Res<Time>) {
    bottles.par_iter_mut().for_each(|(mut transform, Swing(home, phase))| {
        let swing = (time.elapsed_secs() * 4.0 + phase).sin();
        *transform = home
            .with_rotation(Quat::from_rotation_z(0.4 * swing))
            .with_translation(home.translation + home.scale * Vec3::X * 0.1 * swing);
    });
}

/// The plain version has the same two meshes for each bottle: a blended one, and a masked one inside it.
pub fn bottles(app: &mut App, count: usize, is_live: bool) {
    let world = app.add_systems(Update, swing).world_mut();
    let shape = bottle();
    let mut cavity = Vessel::of(&shape, &Liquid::default()).expect("a closed bottle").cavity().clone();
    cavity.compute_normals();
    let [shell, cavity] = [shape, cavity].map(|mesh| Mesh3d(world.add_asset(to_bevy(&mesh))));
    let [glass, wine] = [AlphaMode::Premultiplied, AlphaMode::Mask(0.5)].map(|alpha_mode| {
        MeshMaterial3d::<StandardMaterial>(world.add_asset(StandardMaterial { alpha_mode, ..default() }))
    });
    let mut random = fastrand::Rng::with_seed(1);
    for place in places(count) {
        let liquid = random_liquid(&mut random);
        let mut bottle = world.spawn((shell.clone(), place, Swing(place, random.f32() * 6.0)));
        if is_live {
            bottle.insert((liquid, Glass::default()));
        } else {
            bottle.insert((glass.clone(), bevy::light::NotShadowCaster, children![(cavity.clone(), wine.clone())]));
        }
    }
}

/// The plain version has the same glass meshes, with Bevy's own transmissive material and no liquid.
pub fn clear_bottles(app: &mut App, count: usize, is_live: bool) {
    let world = app.add_systems(Update, swing).world_mut();
    let shell = Mesh3d(world.add_asset(to_bevy(&bottle())));
    let glass =
        StandardMaterial { specular_transmission: 1.0, thickness: 0.01, perceptual_roughness: 0.0, ..default() };
    let glass = MeshMaterial3d::<StandardMaterial>(world.add_asset(glass));
    let mut random = fastrand::Rng::with_seed(1);
    for place in places(count) {
        let liquid = random_liquid(&mut random);
        let mut bottle = world.spawn((shell.clone(), glass.clone(), place, Swing(place, random.f32() * 6.0)));
        if is_live {
            bottle.insert((liquid, Glass { style: GlassStyle::Physical, ..default() }));
        }
    }
}

fn bottle() -> undula::mesh::Mesh {
    let outline = [[0.0, 0.5], [0.1, 0.5], [0.1, 0.2], [0.3, 0.05], [0.3, -0.5], [0.0, -0.5]].map(Vec2::from);
    undula::mesh::Mesh::turned(&outline, 12)
}

fn random_liquid(random: &mut fastrand::Rng) -> Liquid {
    Liquid { fill: random.f32(), color: Rgba([random.f32(), random.f32(), random.f32(), 1.0]), ..default() }
}
