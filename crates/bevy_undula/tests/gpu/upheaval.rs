//! An object that has been changed in place looks as it would if it had been spawned that way.

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::Studio;

type Edit = fn(&mut EntityWorldMut);

fn twisted() -> Effects {
    Effects::new().with(Twist::default())
}

fn filled(root: &mut EntityWorldMut) {
    root.insert((Liquid::default(), Glass::default()));
}

fn child(root: &mut EntityWorldMut, edit: Edit) {
    let part = root.get::<Children>().unwrap()[1];
    root.world_scope(|world| edit(&mut world.entity_mut(part)));
}

#[test]
fn edits_in_steps_end_as_edits_at_once() {
    let stories: [(&str, &[Edit]); 9] = [
        ("liquid comes back", &[filled, |root| _ = root.remove::<Liquid>(), filled]),
        (
            "own glass goes",
            &[
                |root| _ = root.insert((Liquid::default(), Glass { style: GlassStyle::Own, ..default() })),
                |root| _ = root.remove::<Glass>(),
            ],
        ),
        (
            "effects become glass",
            &[
                |root| _ = root.insert(twisted()),
                |root| filled(root.remove::<Effects>()),
                |root| _ = root.remove::<(Liquid, Glass)>(),
            ],
        ),
        (
            "glass becomes effects",
            &[filled, |root| _ = root.insert(twisted()), |root| _ = root.remove::<(Liquid, Glass)>()],
        ),
        ("a part is despawned", &[filled, |root| child(root, |part| _ = part.remove::<Mesh3d>())]),
        ("a part gets effects", &[filled, |root| child(root, |part| _ = part.insert(twisted()))]),
        (
            "a part opts out and in",
            &[
                |root| child(root, |part| _ = part.insert(NoEffects)),
                filled,
                |root| child(root, |part| _ = part.remove::<NoEffects>()),
            ],
        ),
        (
            "all move to another layer",
            &[filled, |root| {
                let parts = root.get::<Children>().unwrap()[..2].to_vec();
                root.world_scope(|world| {
                    world.insert_batch(parts.into_iter().map(|part| (part, RenderLayers::layer(3))))
                });
            }],
        ),
        (
            "the body is despawned",
            &[filled, |root| {
                root.world_scope(|world| {
                    for helper in world
                        .query_filtered::<Entity, With<bevy_undula::UndulaHelper>>()
                        .iter(world)
                        .collect::<Vec<_>>()
                    {
                        world.despawn(helper);
                    }
                });
            }],
        ),
    ];
    let mut studio = Studio::lit();
    studio.floor(-0.5);
    let cube = studio.dressed(&Shape::sphere(8), Color::srgb(0.2, 0.6, 0.3));
    for (name, edits) in stories {
        let [in_steps, at_once] = [true, false].map(|has_steps| {
            let parts = [-0.3, 0.3]
                .map(|x| (cube.clone(), Transform::from_xyz(x, 0.0, 0.0).with_scale(Vec3::new(0.5, 0.8, 0.3))));
            let root = studio.spawn((
                Transform::default(),
                Visibility::default(),
                Children::spawn(SpawnIter(parts.into_iter())),
            ));
            for edit in edits {
                edit(&mut studio.edit(root));
                // A step may be one that is refused.
                (0..2).filter(|_| has_steps).for_each(|_| _ = studio.draw(0.0));
            }
            let picture = studio.picture();
            studio.edit(root).despawn();
            picture
        });
        in_steps.assert_like(&at_once, name);
    }
}

#[test]
fn more_objects_than_sixteen_bits_count_share_a_material_and_keep_it() {
    let mut studio = Studio::lit();
    let ball = (studio.dressed(&Shape::sphere(8), Color::WHITE), Effects::new().with(Extrude::default()));
    let first = studio.spawn((ball.clone(), EffectClock::paused_at(0.0)));
    let alone = studio.picture();
    let crowd: Vec<Entity> =
        studio.world_mut().spawn_batch(std::iter::repeat_n((ball, Visibility::Hidden), 66_000)).collect();
    studio.draw(0.0).unwrap();
    crowd.into_iter().for_each(|entity| studio.edit(entity).despawn());
    (0..3).for_each(|_| studio.step(0.0).unwrap());
    studio.picture().assert_like(&alone, first);
}
