//! Many small balls, each with parameters of its own.

use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy_undula::prelude::*;

use crate::rig::places;

fn balls(world: &mut World, count: usize) -> impl Iterator<Item = (Mesh3d, Transform)> + use<> {
    let ball = world.add_asset::<Mesh>(Sphere::new(0.5).mesh().uv(16, 10));
    places(count).map(move |place| (Mesh3d(ball.clone()), place))
}

pub fn plain(app: &mut App, count: usize) {
    let world = app.world_mut();
    let (balls, white) = (balls(world, count), world.add_asset::<StandardMaterial>(Color::WHITE));
    world.spawn_batch(balls.map(|ball| (ball, MeshMaterial3d(white.clone()))));
}

pub fn waves(app: &mut App, count: usize) {
    let (world, mut random) = (app.world_mut(), fastrand::Rng::with_seed(1));
    let (balls, white) = (balls(world, count), world.add_asset::<StandardMaterial>(Color::WHITE));
    let mut wave = || Wave {
        amplitude: Some(0.1 * random.f32()),
        frequency: Some(3.0 + 5.0 * random.f32()),
        speed: 6.0 * random.f32(),
        ..default()
    };
    world.spawn_batch(balls.map(|ball| (ball, MeshMaterial3d(white.clone()), Effects::new().with(wave()))));
}

fn amplitude(time: &Time, object: usize) -> f32 {
    0.05 + 0.05 * (time.elapsed_secs() + object as f32).sin()
}

/// Every wave's amplitude is edited in every frame.
pub fn edited_waves(app: &mut App, count: usize) {
    waves(app, count);
    app.add_systems(Update, |mut objects: Query<&mut Effects>, time: Res<Time>| {
        for (object, mut effects) in objects.iter_mut().enumerate() {
            effects.get_mut::<Wave>().into_iter().for_each(|wave| wave.amplitude = Some(amplitude(&time, object)));
        }
    });
}

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Numbers {
    #[uniform(100)]
    numbers: Vec4,
}

impl MaterialExtension for Numbers {}

pub type Extended = ExtendedMaterial<StandardMaterial, Numbers>;

/// A material for each ball, edited in every frame. It deforms nothing, so a real one could only cost more.
fn material_each<M: Material + Default>(app: &mut App, count: usize, edit: fn(&mut M, f32)) {
    for ball in balls(app.world_mut(), count) {
        let material = app.world_mut().add_asset::<M>(M::default());
        app.world_mut().spawn((ball, MeshMaterial3d(material)));
    }
    app.add_systems(Update, move |mut materials: ResMut<Assets<M>>, time: Res<Time>| {
        materials.iter_mut().enumerate().for_each(|(object, (_, material))| edit(material, amplitude(&time, object)));
    });
}

/// Bevy's own material is bindless where the GPU allows.
pub fn bindless_each(app: &mut App, count: usize) {
    material_each(app, count, |material: &mut StandardMaterial, number| material.metallic = number);
}

pub fn extended_each(app: &mut App, count: usize) {
    material_each(app, count, |material: &mut Extended, number| material.extension.numbers.x = number);
}
