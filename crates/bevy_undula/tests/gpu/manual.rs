//! The docs' Rust snippets, word for word, and the README's game.

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::prelude::*;
use bevy_undula::prelude::*;

use crate::harness::Studio;

#[expect(dead_code, unused_variables, reason = "they only have to compile")]
mod snippets {
    use bevy::animation::animation_curves::AnimatableCurve;
    use bevy_undula::undula::Params;

    use super::*;
    use crate::files::pulse::Pulse;

    #[derive(Component)]
    struct Crate;

    #[derive(Component)]
    struct Sea;

    fn melt(mut effects: Single<&mut Effects>, time: Res<Time>) {
        if let Some(snow) = effects.get_mut::<Snow>() {
            snow.coverage = (1.0 - 0.1 * time.elapsed_secs()).max(0.0);
        }
    }

    fn throw_stone(In(point): In<Vec3>, mut clock: Single<&mut EffectClock>) {
        clock.splash(point, 1.0);
    }

    fn respawn(bottle: Single<(&mut Transform, &mut LiquidState)>) {
        let (mut transform, mut state) = bottle.into_inner();
        transform.translation = Vec3::Y;
        state.teleport();
    }

    fn float(
        surfaces: Surfaces<Without<Crate>>,
        sea: Single<Entity, With<Sea>>,
        mut crates: Query<&mut Transform, With<Crate>>,
    ) {
        let Ok(water) = surfaces.get(*sea) else { return };
        for mut transform in &mut crates {
            if let Some(height) = water.height_at(transform.translation) {
                transform.translation.y = height;
            }
        }
    }

    fn statements(
        app: &mut App,
        mut commands: Commands,
        assets: Res<AssetServer>,
        given: (Handle<Mesh>, Handle<StandardMaterial>),
    ) -> Result {
        {
            let mesh = given.0.clone();
            let material = given.1.clone();
            let wave = Wave { amplitude: Some(0.1), ..default() };
            commands.spawn((Mesh3d(mesh), MeshMaterial3d(material), Effects::new().with(wave).with(Snow::default())));
        }
        {
            let mesh = given.0.clone();
            let material = given.1.clone();
            commands.spawn((
                Mesh3d(mesh),
                MeshMaterial3d(material),
                Effects::new().with(Explosion::default()).once_then_despawn(1.5),
            ));
        }
        {
            let swell = EasingCurve::new(0.0, 0.3, EaseFunction::SineInOut);
            let curve = AnimatableCurve::new(AnimatedParam::<f32>::new::<Wave>("amplitude")?, swell);
        }
        {
            let mesh = given.0.clone();
            let material = given.1.clone();
            commands.spawn((Mesh3d(mesh), MeshMaterial3d(material), EffectsFrom(assets.load("flag.effects.toml"))));
            commands.spawn(SceneFrom(assets.load("cellar.scene.toml")));
        }
        {
            let ball = Entity::PLACEHOLDER;
            let rug = Rug { movers: vec![follow(ball)], profile: Profile::Drape, ..default() };
        }
        {
            let relief = Extrude { map: Some(image_map(assets.load("height.png"))), ..default() };
            let wind = Wind { parts: vec!["Leaves".into()], ..default() };
        }
        {
            let fine = bevy_undula::meshes::subdivided(&Mesh::from(Cuboid::default()), 0.05)?;
        }
        {
            let bottle = given.0.clone();
            commands.spawn((Mesh3d(bottle), Liquid { fill: 0.4, ..default() }, Glass::default()));
        }
        {
            app.add_plugins((
                MinimalPlugins,
                TransformPlugin,
                AssetPlugin::default(),
                bevy::mesh::MeshPlugin,
                UndulaPlugin,
            ));
        }
        {
            let floor = given.0.clone();
            let tiles = given.1.clone();
            commands.spawn((Mesh3d(floor), MeshMaterial3d(tiles), Mirror::default()));
        }
        {
            let floor = Entity::PLACEHOLDER;
            let clip = Clip { mirror: Some(follow(floor)), ..default() };
            let puddles = TextureMask { threshold: 0.4, softness: 0.3, octaves: 3, ..default() };
            commands.entity(floor).insert(Effects::new().with(Reflective::default()).with(puddles));
            let boat = floor;
            let splash = Splash { movers: vec![follow(boat)], wavelength: Some(0.4), ..default() };
            let hull = Hull { boat: Some(follow(boat)), ..default() };
            commands.entity(floor).insert(Effects::new().with(splash).with(hull));
        }
        {
            let options = undula_io::Options { own_effects: vec![Pulse::describe()], ..Default::default() };
            let scene = undula_io::Scene::load("pulse.toml".as_ref(), &options)?;
            undula_io::write::save(undula_io::bake(&scene, 0.5, None)?, "pulse.glb".as_ref())?;
        }
        Ok(())
    }
}

#[expect(dead_code, reason = "its `main` opens a window")]
mod first_game {
    include!("../../examples/first_game/readme.rs");

    pub fn plugin(app: &mut App) {
        app.add_systems(Startup, setup);
    }
}

#[test]
fn the_readmes_game_shows_snow_liquid_and_a_mirror_with_and_without_taa() {
    let mut studio = Studio::configured(default(), first_game::plugin);
    studio.update();
    let (own, world) = (studio.camera, studio.world_mut());
    let mut cameras =
        world.query_filtered::<(Entity, &Transform), (With<Camera3d>, Without<bevy_undula::MirrorHelper>)>();
    let (theirs, &eye) = cameras.iter(world).find(|camera| camera.0 != own).unwrap();
    world.despawn(theirs);
    studio.edit_camera().insert((eye, bevy::core_pipeline::tonemapping::Tonemapping::TonyMcMapface));
    let plain = studio.picture();
    studio.edit_camera().insert(TemporalAntiAliasing::default());
    (0..30).for_each(|_| studio.draw(0.02).unwrap());
    for picture in [plain, studio.picture()] {
        let at = |x, y, z| picture.at(studio.project(Vec3::new(x, y, z))).map(i32::from);
        let (snow, rock, liquid, reflected, floor) =
            (at(-0.6, 0.95, 0.2), at(-0.6, 0.4, 0.5), at(0.6, 0.2, 0.3), at(0.6, -0.25, 0.3), at(0.0, 0.0, 1.5));
        let saturation = |[red, green, blue, _]: [i32; 4]| red.max(green).max(blue) - red.min(green).min(blue);
        assert!(snow[1] > rock[1] + 60, "{}", picture.save("game"));
        assert!(saturation(liquid) > 40 && saturation(reflected) > saturation(floor) + 15, "{}", picture.save("game"));
    }
}
