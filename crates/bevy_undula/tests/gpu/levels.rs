//! Effects on the root of many meshes.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::mesh::RenderMesh;
use bevy::render::render_asset::RenderAssets;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::Studio;

impl Studio {
    /// The meshes on the GPU.
    fn render_meshes(&mut self) -> Vec<AssetId<Mesh>> {
        // Bevy frees an asset a few frames after its last handle.
        for _ in 0..3 {
            self.step(0.0).unwrap();
        }
        let meshes = self.sub_app(RenderApp).world().resource::<RenderAssets<RenderMesh>>();
        let mut ids: Vec<_> = meshes.iter().map(|(id, _)| id).collect();
        ids.sort();
        ids
    }

    pub fn drawn_meshes(&mut self) -> usize {
        self.render_meshes().len()
    }
}

#[test]
fn equal_meshes_share_their_copies_and_a_new_child_leaves_the_others_alone() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut studio = Studio::new();
    studio.look_from(Vec3::new(0.0, 25.0, 30.0), Vec3::ZERO);
    let rock = studio.dressed(&Shape::sphere(6), Color::srgb(0.2, 0.2, 0.2));
    let crate_ = studio.dressed(&Shape::cube(), Color::srgb(0.3, 0.2, 0.1));
    let tile = studio.dressed(&Shape::plane(2), Color::srgb(0.1, 0.3, 0.1));
    studio.picture();
    let before = studio.drawn_meshes();
    let level = studio.spawn((Effects::new().with(Snow::default()), Visibility::default()));
    for index in 0..1000 {
        let cell = Vec3::new((index % 32) as f32 - 16.0, 0.0, (index / 32) as f32 - 16.0);
        let turn = Quat::from_euler(EulerRot::XYZ, random.f32(), random.f32(), random.f32());
        let prop = Transform::from_translation(cell + Vec3::Y)
            .with_rotation(turn)
            .with_scale(Vec3::splat(0.2 + 0.3 * random.f32()));
        // The tiles touch, so they are prepared together.
        match index % 4 {
            0 => studio.spawn((rock.clone(), prop, ChildOf(level))),
            1 => studio.spawn((crate_.clone(), prop, ChildOf(level), Effects::new().with(Squash::default()))),
            _ => studio.spawn((tile.clone(), Transform::from_translation(cell), ChildOf(level))),
        };
    }
    assert!(studio.picture().count(|[r, g, b, _]| r.min(g).min(b) > 40) > 1000);
    let meshes = studio.render_meshes();
    assert_eq!((meshes.len() - before, studio.opaque_draws()), (3, 3));

    studio.spawn((rock, Transform::from_xyz(0.5, 0.6, 0.5).with_scale(Vec3::splat(0.3)), ChildOf(level)));
    studio.picture();
    assert_eq!((studio.render_meshes(), studio.opaque_draws()), (meshes, 3));
}

#[test]
fn a_large_mesh_is_drawn_while_it_is_prepared_on_another_thread() {
    let mut studio = Studio::lit();
    let snow = || Effects::new().with(Snow { sheltered: true, ..default() });
    let small = studio.dressed(&Shape::sphere(8), Color::srgb(0.3, 0.1, 0.1));
    studio.picture_of((small, snow()));
    let large = studio.dressed(&Shape::sphere(200), Color::srgb(0.3, 0.1, 0.1));
    let large = studio.spawn(large);
    let bare = studio.picture();

    // While the pool's threads are all held up, no preparation can end unless the frame itself does it.
    let pool = bevy::tasks::AsyncComputeTaskPool::get();
    let gate = std::sync::Arc::new(std::sync::RwLock::new(()));
    let closed = gate.write().unwrap();
    for _ in 0..pool.thread_num() {
        let gate = gate.clone();
        pool.spawn(async move { drop(gate.read()) }).detach();
    }
    studio.edit(large).insert(snow());
    studio.step(0.0).unwrap();
    let meanwhile = crate::harness::Picture(studio.read(&studio.target).unwrap().as_chunks().0.to_vec());
    drop(closed);
    assert!(meanwhile == bare);
    studio.picture().assert_unlike(&bare, "snow");
}

#[test]
fn a_name_in_parts_may_belong_to_a_mesh_that_arrives_later() {
    let mut studio = Studio::lit();
    let ball = studio.dressed(&Shape::sphere(12), Color::WHITE);
    let squash = Effects::new().with(Squash::default()).with(Twist { except: vec!["Late".into()], ..default() });
    let parts = |x: f32, name: &'static str| {
        (ball.clone(), Transform::from_xyz(x, 0.0, 0.0).with_scale(Vec3::splat(0.6)), Name::new(name))
    };
    let expected =
        studio.picture_of((squash.clone(), Visibility::default(), children![parts(-0.4, "Early"), parts(0.4, "Late")]));
    let root = studio.spawn((squash, Visibility::default(), children![parts(-0.4, "Early")]));
    assert_eq!(studio.awaited_problems().len(), 1);
    studio.spawn((parts(0.4, "Late"), ChildOf(root)));
    studio.picture().assert_like(&expected, "both");
}
