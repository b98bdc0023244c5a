use bevy::prelude::*;
use bevy_egui::egui::{Pos2, Rect};

/// Between the world and the viewport's points.
pub(super) struct Lens {
    camera: Camera,
    global: GlobalTransform,
    rect: Rect,
    /// The camera's pixels for each point.
    scale: f32,
}

impl Lens {
    pub(super) fn of(world: &World, camera: Entity, rect: Rect) -> Option<Self> {
        let (global, camera) =
            (GlobalTransform::from(*world.get::<Transform>(camera)?), world.get::<Camera>(camera)?.clone());
        Some(Lens { scale: camera.logical_viewport_size()?.y / rect.height(), camera, global, rect })
    }

    pub(super) fn project(&self, point: Vec3) -> Option<Pos2> {
        let pixel = self.camera.world_to_viewport(&self.global, point).ok()? / self.scale;
        Some(self.rect.min + pixel.to_array().into())
    }

    pub(super) fn ray(&self, point: Pos2) -> Option<Ray3d> {
        self.camera
            .viewport_to_world(&self.global, Vec2::from(<[f32; 2]>::from(point - self.rect.min)) * self.scale)
            .ok()
    }

    pub(super) fn forward(&self) -> Vec3 {
        *self.global.forward()
    }

    /// Where the pointer meets the plane through `anchor` that has this normal.
    pub(super) fn on_plane(&self, pointer: Pos2, anchor: Vec3, normal: Vec3) -> Option<Vec3> {
        self.ray(pointer)?.plane_intersection_point(anchor, InfinitePlane3d { normal: Dir3::new(normal).ok()? })
    }

    /// How long one point is, in the world, at `anchor`.
    pub(super) fn point_size(&self, anchor: Vec3) -> Option<f32> {
        let beside = self.project(anchor)? + [100.0, 0.0].into();
        Some(self.on_plane(beside, anchor, self.forward())?.distance(anchor) / 100.0)
    }
}
