use glam::Vec3;

/// The points `p` with `p · normal = level`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plane {
    /// The unit normal, which points up: out of a liquid, or to a mirror's front.
    pub normal: Vec3,
    /// The plane's distance from the origin along the normal.
    pub level: f32,
}

impl Plane {
    /// How far above the plane a point is.
    pub fn height_of(self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.level
    }
}
