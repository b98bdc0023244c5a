//! Every kind of effect, on every kind of material, with each of Bevy's components that say where a mesh shows. Each
//! picture is compared with that of a twin whose shape and colours are baked on the CPU.

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;
use undula::query::Probe;
use undula::{AnyEffect, Stack};

use crate::harness::{Picture, Studio, TIME, frozen};
use crate::materials::toon::Toon;
use crate::materials::{Normals, OwnVertex, Tint, Tinted, with_glow};
use crate::samples::smooth_map;

#[derive(Clone, Copy, Debug, PartialEq)]
enum EffectKind {
    MovesByPosition,
    MovesByNormal,
    Masked,
    Tints,
    Discards,
    /// One effect on the mesh, and one on its parent.
    Nested,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum MaterialKind {
    Standard,
    Blended,
    Extended,
    Unaware,
    Toon,
    OwnVertex,
    ToonGlass,
    PhysicalGlass,
}

type Setting = (&'static str, fn(&mut EntityWorldMut, bool));

fn toggle(entity: &mut EntityWorldMut, is_on: bool, component: impl Component) {
    fn remove<C: Component>(entity: &mut EntityWorldMut, _: C) {
        entity.remove::<C>();
    }
    if is_on { _ = entity.insert(component) } else { remove(entity, component) }
}

/// Each is turned on and off again on one entity, so what is left behind shows in the next picture.
pub const SETTINGS: [Setting; 8] = [
    ("hidden", |entity, is_on| _ = entity.insert(if is_on { Visibility::Hidden } else { Visibility::Inherited })),
    ("on another layer", |entity, is_on| toggle(entity, is_on, RenderLayers::layer(3))),
    ("on two layers", |entity, is_on| toggle(entity, is_on, RenderLayers::from_layers(&[0, 3]))),
    ("out of range", |entity, is_on| toggle(entity, is_on, VisibilityRange::abrupt(0.0, 0.5))),
    ("in range", |entity, is_on| toggle(entity, is_on, VisibilityRange::abrupt(0.0, 50.0))),
    ("no caster", |entity, is_on| toggle(entity, is_on, NotShadowCaster)),
    ("no receiver", |entity, is_on| toggle(entity, is_on, NotShadowReceiver)),
    ("plain", |_, _| {}),
];

impl Studio {
    /// A picture for each of [`SETTINGS`] on `entity`.
    pub fn pictures_with_settings(&mut self, entity: Entity) -> Vec<Picture> {
        let picture = |(_, set): Setting| {
            set(&mut self.edit(entity), true);
            let picture = self.picture();
            set(&mut self.edit(entity), false);
            picture
        };
        SETTINGS.into_iter().map(picture).collect()
    }
}

fn mover(random: &mut fastrand::Rng) -> Box<dyn AnyEffect> {
    let share = 0.5 + random.f32() / 2.0;
    match random.u8(..4) {
        0 => Box::new(Wave { amplitude: Some(0.1 * share), ..default() }),
        1 => Box::new(Skew { amount: 0.5 * share, ..default() }),
        2 => Box::new(Squash { amount: 0.4 * share, ..default() }),
        _ => Box::new(Taper { strength: share, ..default() }),
    }
}

/// The stack for the mesh, and that for its parent.
fn stacks(kind: EffectKind, random: &mut fastrand::Rng) -> [Stack; 2] {
    let color = |random: &mut fastrand::Rng| Some(Rgba([random.f32(), random.f32(), 0.9, 1.0]));
    let moved = Stack { effects: vec![mover(random)] };
    let own = match kind {
        EffectKind::MovesByPosition => moved,
        EffectKind::MovesByNormal => {
            Stack::new().with(Extrude { amount: Some(0.2), map: Some(smooth_map()), ..default() })
        }
        EffectKind::Masked => moved.with(GradientMask::default()),
        EffectKind::Tints => Stack::new().with(Wave {
            frequency: Some(4.0),
            color_a: color(random),
            color_b: color(random),
            ..default()
        }),
        EffectKind::Discards => Stack::new().with(Clip { normal: Vec3::Y, ..default() }),
        EffectKind::Nested => {
            return [moved, Stack::new().with(Wave { amplitude: Some(0.08), axis: Vec3::Z, ..default() })];
        }
    };
    [own, Stack::new()]
}

fn twin(shape: &Shape, kind: EffectKind, [own, outer]: &[Stack; 2]) -> Shape {
    if kind == EffectKind::Discards {
        let mut upper = shape.clone();
        upper.triangles.retain(|&triangle| shape.corners(triangle).iter().all(|corner| corner.y > -1e-4));
        return upper;
    }
    // The outer wave's unset frequency follows the size at rest.
    let mut outer = outer.clone();
    if let Some(wave) = outer.get_mut::<Wave>() {
        wave.frequency = Some(1.5 * std::f32::consts::TAU / shape.bounds().size());
    }
    let inner = Probe::at_time(own, shape.clone(), Affine3A::IDENTITY, TIME).unwrap();
    let inner = if kind == EffectKind::Tints { inner.tinted_mesh(|_| Vec4::ONE) } else { inner.mesh() };
    Probe::at_time(&outer, inner.unwrap(), Affine3A::IDENTITY, TIME).unwrap().mesh().unwrap()
}

fn add_material(studio: &mut Studio, entity: Entity, kind: MaterialKind) {
    let color = Color::srgb(0.8, 0.6, 0.5);
    let standard = studio.material(StandardMaterial::from(color));
    match kind {
        MaterialKind::Standard => _ = studio.edit(entity).insert(standard),
        MaterialKind::Blended => insert(studio, entity, StandardMaterial::from(color.with_alpha(0.6))),
        MaterialKind::Extended => {
            insert(
                studio,
                entity,
                Tinted { base: color.into(), extension: Tint { tint: Vec4::new(0.5, 1.0, 0.7, 1.0) } },
            );
        }
        MaterialKind::Unaware => insert(studio, entity, Normals {}),
        MaterialKind::Toon => insert(studio, entity, Toon::from(color)),
        MaterialKind::OwnVertex => insert(studio, entity, OwnVertex {}),
        MaterialKind::ToonGlass => {
            _ = studio.edit(entity).insert((standard, Glass { color: color.with_alpha(0.4).into(), ..default() }))
        }
        MaterialKind::PhysicalGlass => {
            studio
                .edit(entity)
                .insert((standard, Glass { style: GlassStyle::Physical, color: color.into(), ..default() }));
        }
    }
}

fn insert<M: Material>(studio: &mut Studio, entity: Entity, material: M) {
    let material = studio.material(material);
    studio.edit(entity).insert(material);
}

fn check(material: MaterialKind, seed: u64) {
    use EffectKind::*;

    let mut random = fastrand::Rng::with_seed(seed);
    let mut studio = Studio::with_materials();
    studio.look_from(Vec3::new(0.8, 1.5, 2.0), Vec3::new(0.2, -0.2, 0.0));
    studio.floor(-0.7);
    // Something that shades it, for the setting that turns that off.
    let roof = studio.dressed(&Shape::cube(), Color::WHITE);
    studio.spawn((roof, Transform::from_xyz(-1.3, 1.6, 0.4).with_scale(Vec3::splat(0.3))));
    let shape = Shape { tangents: Vec::new(), ..Shape::sphere(32) };
    let is_glass = matches!(material, MaterialKind::ToonGlass | MaterialKind::PhysicalGlass);
    for kind in [MovesByPosition, MovesByNormal, Masked, Tints, Discards, Nested] {
        // A shader that does not call `shade` is refused colour effects, and glass shows no vertex colours for a twin.
        if (material == MaterialKind::Unaware && matches!(kind, Tints | Discards)) || (is_glass && kind == Tints) {
            continue;
        }
        let stacks = stacks(kind, &mut random);
        let mesh = Mesh3d(studio.add(with_glow(&shape, &shape)));
        let parent = studio.spawn((frozen(&stacks[1]), Visibility::default()));
        let live = studio.spawn((mesh, frozen(&stacks[0]), ChildOf(parent)));
        add_material(&mut studio, live, material);
        let actual = studio.pictures_with_settings(live);
        studio.edit(parent).despawn();

        let mesh = Mesh3d(studio.add(with_glow(&twin(&shape, kind, &stacks), &shape)));
        let twin = studio.spawn(mesh);
        add_material(&mut studio, twin, material);
        let expected = studio.pictures_with_settings(twin);
        studio.edit(twin).despawn();

        for ((actual, expected), (setting, _)) in actual.iter().zip(&expected).zip(SETTINGS) {
            // Rays pass through physical glass as it is at rest, which for the twin is the deformed shape. That shows
            // along its outline, of some 200 pixels.
            let (levels, pixels) = if material == MaterialKind::PhysicalGlass { (24, 200) } else { (6, 12) };
            actual.assert_within(expected, levels, pixels, (material, kind, setting, &stacks));
        }
        actual[0].assert_unlike(&actual[SETTINGS.len() - 1], (material, kind));
    }
}

macro_rules! for_each_material {
    ($($name:ident: $kind:ident),*) => {$(
        #[test]
        fn $name() {
            check(MaterialKind::$kind, MaterialKind::$kind as u64);
        }
    )*};
}
for_each_material!(
    standard: Standard, blended: Blended, extended: Extended, unaware: Unaware, toon: Toon, own_vertex: OwnVertex,
    toon_glass: ToonGlass, physical_glass: PhysicalGlass
);
