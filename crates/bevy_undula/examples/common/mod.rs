//! What every example shares: a window, a camera, a sun and a floor.

use bevy::prelude::*;
use bevy_undula::UndulaPlugin;

/// An app that looks at the point one unit above the origin.
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, UndulaPlugin)).add_systems(Startup, stage);
    app.insert_resource(GlobalAmbientLight { brightness: 300.0, ..default() });
    app
}

fn stage(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((Camera3d::default(), Transform::from_xyz(1.5, 2.6, 4.5).looking_at(Vec3::Y * 0.7, Vec3::Y)));
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-3.0, 4.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let (floor, slate) = (Mesh::from(Circle::new(5.0)), StandardMaterial::from(Color::srgb(0.35, 0.38, 0.43)));
    let level = Transform::from_xyz(0.0, -0.01, 0.0).looking_to(Vec3::NEG_Y, Vec3::Z);
    commands.spawn((Mesh3d(assets.add(floor)), MeshMaterial3d(assets.add(slate)), level));
}
