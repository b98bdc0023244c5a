//! Seeded random play. `UNDULA_SOAK_FRAMES=100000` runs the long form.
//!
//! It is a binary of its own, so that the memory that it counts is its own.

use std::alloc::System;

use bevy::camera::RenderTarget;
use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass};
use bevy::ecs::system::RunSystemOnce;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{Extent3d, PipelineCache};
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use fastrand::Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use undula::AnyEffect;
use undula::mesh::Mesh as Shape;
use undula::param::{ParamKind, Value};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The world is emptied after this many frames.
const ROUND: u64 = 500;
const MOST_OBJECTS: usize = 12;

#[derive(Clone, Copy, Debug)]
struct Remains {
    /// Entities, meshes, images and materials.
    assets: [usize; 4],
    pipelines: usize,
    megabytes: f64,
}

struct Play {
    app: Headless,
    target: Handle<Image>,
    meshes: [Handle<Mesh>; 3],
    materials: [Handle<StandardMaterial>; 2],
    objects: Vec<Entity>,
    random: Rng,
}

/// Mostly a usual number, and now and then any that a float can hold.
fn number(random: &mut Rng) -> f32 {
    let extremes = [0.0, -1.0, 1e-30, 1e6, -1e12, 1e30, f32::MAX, f32::INFINITY, f32::NAN];
    if random.u8(..8) == 0 { extremes[random.usize(..extremes.len())] } else { random.f32() * 1.5 }
}

fn vector(random: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.f32() * 2.0 - 1.0)) * number(random)
}

fn tweak(effect: &mut dyn AnyEffect, random: &mut Rng) {
    let param = random.choice(&effect.info().params).unwrap();
    let value = match param.kind {
        // Each wall makes another cavity, which is slow.
        ParamKind::Number if param.name != "wall" => Value::Number(number(random)),
        ParamKind::Vector | ParamKind::Direction => Value::Vector(vector(random)),
        _ => return,
    };
    // What is out of range is refused here; fields that are set directly are tried below.
    let _ = effect.assign(param.name, value);
}

impl Play {
    fn new() -> Self {
        let plugins = DefaultPlugins.build().disable::<bevy::winit::WinitPlugin>().disable::<bevy::log::LogPlugin>();
        let mut app =
            Headless::new(plugins, |app| _ = app.insert_resource(DirectionalLightShadowMap { size: 64 })).unwrap();
        let target = app.add_target(UVec2::splat(32)).unwrap();
        let (world, eye) = (app.world_mut(), Transform::from_xyz(1.0, 3.0, 4.0).looking_at(Vec3::ZERO, Vec3::Y));
        world.spawn((
            Camera3d::default(),
            RenderTarget::from(target.clone()),
            eye,
            Msaa::Off,
            DepthPrepass,
            MotionVectorPrepass,
        ));
        let cascade = CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 10.0, ..default() }.build();
        world.spawn((DirectionalLight { shadow_maps_enabled: true, ..default() }, cascade, eye));
        let meshes = [Shape::sphere(4), Shape::cube(), Shape::plane(3)].map(|shape| world.add_asset(to_bevy(&shape)));
        let materials = [Color::WHITE, Color::BLACK].map(|color| world.add_asset(color));
        Play { app, target, meshes, materials, objects: Vec::new(), random: Rng::with_seed(0) }
    }

    fn act(&mut self) {
        let Play { app, target, meshes, materials, objects, random } = self;
        let world = app.world_mut();
        objects.retain(|&object| world.get_entity(object).is_ok());
        let (mesh, material) =
            (Mesh3d(meshes[random.usize(..3)].clone()), MeshMaterial3d(materials[random.usize(..2)].clone()));
        if objects.len() < random.usize(1..=MOST_OBJECTS) {
            return objects.push(
                world.spawn((mesh, material, Transform::from_translation(vector(random).clamp_length_max(2.0)))).id(),
            );
        }
        let [object, other] = [(); 2].map(|()| objects[random.usize(..objects.len())]);
        let is_ancestor = std::iter::successors(Some(other), |&above| world.get(above).map(ChildOf::parent))
            .any(|above| above == object);
        let mut entity = world.entity_mut(object);
        match random.u8(..26) {
            0 => entity.despawn(),
            1 => _ = entity.despawn_related::<Children>(),
            2 if !is_ancestor => _ = entity.insert(ChildOf(other)),
            2 | 3 => _ = entity.remove::<ChildOf>(),
            4 => _ = entity.insert(mesh),
            5 => _ = entity.insert(material),
            6 => {
                _ = entity.insert(Effects::new().with(Wave {
                    amplitude: Some(number(random)),
                    speed: number(random),
                    ..default()
                }))
            }
            7 => _ = entity.insert(Effects::new().with(Snow::default()).with(SphereMask::default())),
            8 => {
                _ = entity.insert(
                    Effects::new().with(Rug { movers: vec![follow(other)], ..default() }).with(Jiggle::default()),
                )
            }
            9 => {
                _ = entity
                    .remove::<Effects>()
                    .insert((Liquid { fill: number(random), sealed: random.bool(), ..default() }, Glass::default()))
            }
            10 => _ = entity.insert((Mirror::default(), Mesh3d(meshes[2].clone()))),
            11 => _ = entity.remove::<(Effects, Mirror, NoEffects)>(),
            12 => _ = entity.remove::<Liquid>(),
            13 => _ = entity.remove::<(Liquid, Glass)>(),
            14 => _ = entity.insert(NoEffects),
            15 => _ = entity.insert(if random.bool() { Visibility::Hidden } else { Visibility::Inherited }),
            16 => {
                let mut clock = entity.entry::<EffectClock>().or_default().into_mut();
                (clock.paused, clock.scale) = (random.bool(), number(random));
            }
            17..=19 => {
                let (rotation, scale) = (
                    Quat::from_scaled_axis(Vec3::new(random.f32(), 0.0, random.f32()) * 3.0),
                    [0.0, -1.0, 0.3, 1.0, 1.0][random.usize(..5)],
                );
                entity.insert(Transform { translation: Vec3::X * random.f32(), rotation, scale: Vec3::splat(scale) });
            }
            20..=22 => {
                entity.entry::<Effects>().and_modify(|mut effects| {
                    effects.effects.iter_mut().for_each(|effect| tweak(effect.as_mut(), random))
                });
                entity.entry::<Liquid>().and_modify(|mut liquid| tweak(&mut *liquid, random));
                entity.entry::<Glass>().and_modify(|mut glass| tweak(&mut *glass, random));
                entity.entry::<Mirror>().and_modify(|mut mirror| tweak(&mut *mirror, random));
            }
            23 => {
                let mut time = world.resource_mut::<Time<Virtual>>();
                if random.u8(..4) == 0 { time.pause() } else { time.unpause() }
            }
            24 => {
                let size = Extent3d { width: random.u32(1..48), height: random.u32(1..48), depth_or_array_layers: 1 };
                world.resource_mut::<Assets<Image>>().get_mut(&*target).unwrap().resize(size);
            }
            _ => {
                let ray = Ray3d::new(Vec3::Y * 5.0, Dir3::NEG_Y);
                let hit = world.run_system_once(move |surfaces: Surfaces| surfaces.cast_ray(object, ray)).unwrap();
                assert!(hit.is_none_or(|hit| !hit.1.position.is_nan()));
            }
        }
    }

    fn frame(&mut self) {
        let seconds = [0.0, 1.0 / 60.0, 1.0 / 60.0, 0.3][self.random.usize(..4)];
        match self.app.step(seconds) {
            // Bad numbers are meant to be reported.
            Ok(()) | Err(HeadlessError::Effect(_)) => {}
            Err(error) => panic!("{error}"),
        }
        let world = self.app.world_mut();
        assert!(world.query::<&Aabb>().iter(world).all(|aabb| !aabb.center.is_nan() && !aabb.half_extents.is_nan()));
        assert!(
            world
                .query::<&LiquidState>()
                .iter(world)
                .all(|state| !state.fill().is_nan() && !state.surface().normal.is_nan())
        );
    }

    /// Plays a round and empties the world.
    fn round(&mut self, seed: u64) -> Remains {
        self.random.seed(seed);
        for _ in 0..ROUND {
            (0..2).for_each(|_| self.act());
            self.frame();
        }
        self.objects.drain(..).for_each(|object| _ = self.app.world_mut().try_despawn(object));
        (0..20).for_each(|_| self.frame());
        let world = self.app.world_mut();
        let placed = world.query::<&GlobalTransform>().iter(world).count();
        let assets = [
            placed,
            world.resource::<Assets<Mesh>>().len(),
            world.resource::<Assets<Image>>().len(),
            world.resource::<Assets<StandardMaterial>>().len(),
        ];
        let (pipelines, heap) =
            (self.app.sub_app(RenderApp).world().resource::<PipelineCache>().pipelines().count(), ALLOCATOR.stats());
        let megabytes = (heap.bytes_allocated - heap.bytes_deallocated) as f64 / 1e6;
        let remains = Remains { assets, pipelines, megabytes };
        println!("seed {seed}: {remains:?}");
        remains
    }
}

#[test]
fn random_play_breaks_nothing_and_leaves_nothing() {
    let frames: u64 = std::env::var("UNDULA_SOAK_FRAMES").map_or(1000, |frames| frames.parse().unwrap());
    let mut play = Play::new();
    // Bevy keeps each kind of draw and each set of components that it has met, which new play adds to. So the second
    // half repeats the first, and what grows then is a leak.
    let seeds = 0..frames.div_ceil(2 * ROUND);
    let [first, again] = [(); 2].map(|()| seeds.clone().map(|seed| play.round(seed)).last().unwrap());
    assert_eq!(again.assets, first.assets);
    // Background work ends a frame sooner or later, so the halves differ a little.
    assert!(again.pipelines <= first.pipelines + 4 && again.megabytes < first.megabytes * 1.01);
}
