//! Ways to look at an object other than as it is drawn.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_egui::egui::{Stroke, Ui};
use bevy_undula::{Effects, Surfaces};
use undula::expr::{Scalar, Vector};
use undula::{Bounds, Effect, Kind, Pixel, effect};

use super::lens::Lens;
use crate::studio::{Session, theme};

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::studio) enum Shading {
    #[default]
    Shaded,
    Normals,
    MaskWeight,
}

effect! {
    /// Sets alpha, in which a mask's weight passes through the rest of the stack.
    struct Level as "level", Color in Object {
        /// The alpha.
        alpha: f32 = 0.0;
    }
}

impl Effect for Level {
    fn shade(level: &Self::Traced, pixel: &mut Pixel) {
        pixel.alpha = level.alpha;
    }
}

effect! {
    /// Shows a quantity as a colour.
    struct Reveal as "reveal", Color in World {
        /// The normal, rather than alpha.
        normals: bool = false;
    }
}

impl Effect for Reveal {
    fn shade(reveal: &Self::Traced, pixel: &mut Pixel) {
        let [cold, hot] = [[0.02, 0.05, 0.25], [1.0, 0.45, 0.05]].map(|color| Vector::from_fn(|i| color[i].into()));
        let weight = cold.mix(hot, pixel.alpha);
        (pixel.color, pixel.emission) = match reveal.normals {
            true => (Vector::ZERO, pixel.normal.map(|axis| (axis * 0.5 + 0.5).squared())),
            false => (weight * 0.5, weight * 0.5),
        };
        (pixel.alpha, pixel.roughness, pixel.metallic) = (Scalar::ONE, Scalar::ONE, f32::from(reveal.normals).into());
    }
}

impl Shading {
    /// Adds to the stacks that the objects have just been given. Vessels take none.
    pub(super) fn apply(self, world: &mut World, roots: &[Entity], session: &Session) {
        for (index, (&root, object)) in roots.iter().zip(&session.scene().objects).enumerate() {
            let is_vessel = object.vessel.is_some() || object.glass(0.0).is_some();
            let Some(mut effects) = world.get_mut::<Effects>(root).filter(|_| !is_vessel) else { continue };
            if self == Shading::Normals {
                effects.push(Reveal { normals: true, ..default() });
            } else if self == Shading::MaskWeight && index == session.object {
                let is_mask = |place: &usize| effects.effects[*place].info().kind == Kind::Mask;
                let open = session.effect.and_then(|table| session.place_in_stack(table)).unwrap_or(0);
                let owner = (0..effects.effects.len()).take(open + 1).rfind(|place| !is_mask(place)).unwrap_or(0);
                let masks =
                    (owner + 1..effects.effects.len()).take_while(is_mask).map(|place| effects.effects[place].clone());
                let levels = [0.0, 1.0].map(|alpha| undula::AnyEffect::boxed(&Level { alpha, ..default() }));
                let added: Vec<_> = levels.into_iter().chain(masks).collect();
                effects.effects.splice(owner..owner, added);
                effects.push(Reveal::default());
            }
        }
    }
}

/// The edges of one object as it is drawn. Bevy's own wireframe would show it at rest.
#[derive(Default)]
pub(super) struct Wireframe(Option<(Entity, Handle<Mesh>)>);

fn edges(In(root): In<Entity>, surfaces: Surfaces) -> Option<Mesh> {
    let drawn = bevy_undula::meshes::from_bevy(&surfaces.get(root).ok()?.mesh().ok()?).ok()?;
    let lift = drawn.bounds().size() * 1e-3;
    let lifted: Vec<Vec3> =
        drawn.positions.iter().zip(&drawn.normals).map(|(position, normal)| position + normal * lift).collect();
    let lines = drawn.triangles.iter().flat_map(|&[a, b, c]| [a, b, b, c, c, a]).collect();
    let mesh = Mesh::new(PrimitiveTopology::LineList, RenderAssetUsages::default());
    Some(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, lifted).with_inserted_indices(Indices::U32(lines)))
}

impl Wireframe {
    pub(super) fn draw(&mut self, world: &mut World, root: Option<Entity>) {
        match (root.and_then(|root| world.run_system_cached_with(edges, root).ok().flatten()), &self.0) {
            (Some(lines), Some((_, mesh))) => _ = world.resource_mut::<Assets<Mesh>>().insert(mesh, lines),
            (Some(lines), None) => {
                let ink =
                    world.add_asset(StandardMaterial { unlit: true, ..Color::srgba(0.02, 0.02, 0.03, 0.45).into() });
                let mesh = world.add_asset(lines);
                let entity = world.spawn((
                    Mesh3d(mesh.clone()),
                    MeshMaterial3d::<StandardMaterial>(ink),
                    NotShadowCaster,
                    NoFrustumCulling,
                ));
                self.0 = Some((entity.id(), mesh));
            }
            (None, _) => self.0.take().into_iter().for_each(|(entity, _)| _ = world.despawn(entity)),
        }
    }
}

/// The boxes that Bevy culls the object's meshes by.
pub(super) fn draw_bounds(ui: &Ui, world: &World, entity: Entity, lens: &Lens) {
    if let Some((aabb, global)) = world.get::<Aabb>(entity).zip(world.get::<GlobalTransform>(entity)) {
        let corners = Bounds::centered(aabb.center.into(), aabb.half_extents.into())
            .corners()
            .map(|corner| lens.project(global.transform_point(corner)));
        // Corners whose numbers differ in one bit share an edge.
        for (from, bit) in
            (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, bit))).filter(|(from, bit)| from & bit == 0)
        {
            corners[from]
                .zip(corners[from | bit])
                .into_iter()
                .for_each(|ends| _ = ui.painter().line_segment(ends.into(), Stroke::new(1.0, theme::ACCENT)));
        }
    }
    world.get::<Children>(entity).into_iter().flatten().for_each(|&child| draw_bounds(ui, world, child, lens));
}
