use bevy::prelude::*;
use bevy_undula::prelude::*;

fn main() {
    App::new().add_plugins((DefaultPlugins, UndulaPlugin)).add_systems(Startup, setup).run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let mesh = |mesh: Mesh, x: f32, y: f32| (Mesh3d(assets.add(mesh)), Transform::from_xyz(x, y, 0.0));
    let grey = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.2, 0.2, 0.25))));
    commands.spawn((mesh(Sphere::new(0.5).into(), -0.6, 0.5), grey.clone(), Effects::new().with(Snow::default())));
    commands.spawn((mesh(Cylinder::new(0.3, 1.0).into(), 0.6, 0.51), Liquid::default(), Glass::default()));
    commands.spawn((mesh(Plane3d::new(Vec3::Y, Vec2::splat(3.0)).into(), 0.0, 0.0), grey, Mirror::default()));
    commands.spawn((DirectionalLight::default(), Transform::from_xyz(1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 1.5, 3.5).looking_at(Vec3::Y * 0.2, Vec3::Y)));
}
