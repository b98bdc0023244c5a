//! Mirrors. Most compare a reflection with a real twin at the mirrored place.

mod bounces;
mod contents;
mod look;
mod views;
mod water;

use bevy::prelude::*;
use bevy_undula::MirrorHelper;
use bevy_undula::prelude::*;
use undula::mesh::Mesh as Shape;

use crate::harness::{Picture, Studio, unlit};

const RED: Color = Color::srgb(1.0, 0.0, 0.0);
const UPSIDE_DOWN: Vec3 = Vec3::new(1.0, -1.0, 1.0);

fn is_red([r, g, b, _]: [u8; 4]) -> bool {
    r.saturating_sub(g.max(b)) > 100
}

impl Studio {
    /// A black mirror in the XZ plane.
    fn mirror_floor(&mut self, mirror: Mirror, side: f32) -> Entity {
        let floor = self.dressed(&Shape::plane(1), unlit(Color::BLACK));
        self.spawn((floor, mirror, Transform::from_scale(Vec3::splat(side)), Name::new("floor")))
    }

    fn marker(&mut self, center: Vec3, size: Vec3) -> impl Bundle + use<> {
        (self.dressed(&Shape::cube(), unlit(RED)), Transform::from_translation(center).with_scale(size))
    }

    /// The picture with `twin` in place of the mirror.
    fn picture_without(&mut self, mirror: Entity, twin: impl Bundle) -> Picture {
        self.edit(mirror).insert(Visibility::Hidden);
        let picture = self.picture_of(twin);
        self.edit(mirror).insert(Visibility::Inherited);
        picture
    }

    fn views(&mut self) -> usize {
        let world = self.world_mut();
        world.query_filtered::<(), (With<Camera>, With<MirrorHelper>)>().iter(world).count()
    }
}
