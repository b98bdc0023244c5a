use glam::{Affine3A, Vec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect))]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// Only the origin.
    pub const ZERO: Bounds = Bounds::point(Vec3::ZERO);

    /// Only this point.
    pub const fn point(point: Vec3) -> Self {
        Bounds { min: point, max: point }
    }

    /// The box that reaches `half_extent` each way from `center`.
    pub fn centered(center: Vec3, half_extent: Vec3) -> Self {
        Bounds { min: center - half_extent, max: center + half_extent }
    }

    /// The smallest box around the points; [`ZERO`](Self::ZERO) if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::of_all(points.into_iter().map(Self::point))
    }

    /// The smallest box around the boxes; [`ZERO`](Self::ZERO) if there are none.
    pub fn of_all(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let union = |a: Bounds, b: Bounds| Bounds { min: a.min.min(b.min), max: a.max.max(b.max) };
        boxes.into_iter().reduce(union).unwrap_or(Self::ZERO)
    }

    /// Its middle.
    #[inline]
    pub fn center(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// Its side lengths.
    #[inline]
    pub fn extent(self) -> Vec3 {
        self.max - self.min
    }

    /// Its longest side: what "the object's size" means.
    pub fn size(self) -> f32 {
        self.extent().max_element()
    }

    /// Its longest side once transformed. Turning it changes nothing.
    pub fn size_after(self, transform: Affine3A) -> f32 {
        (0..3).map(|axis| transform.matrix3.col(axis).length() * self.extent()[axis]).fold(0.0, f32::max)
    }

    /// Sorts points that lie inside into `cells`³ equal cells, and gives the box around those of each.
    pub fn cells_around(self, cells: u32, points: impl IntoIterator<Item = Vec3>) -> Vec<Bounds> {
        let mut boxes = vec![None; cells.pow(3) as usize];
        let cells_per_unit = cells as f32 / self.extent();
        for point in points {
            let cell = ((point - self.min) * cells_per_unit).as_uvec3().min(glam::UVec3::splat(cells - 1));
            let Bounds { min, max } =
                boxes[((cell.z * cells + cell.y) * cells + cell.x) as usize].get_or_insert(Bounds::point(point));
            (*min, *max) = (min.min(point), max.max(point));
        }
        boxes.into_iter().flatten().collect()
    }

    /// Its eight corners.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|i| Vec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// Whether `other` lies wholly inside.
    pub fn contains(self, other: Bounds) -> bool {
        self.min.cmple(other.min).all() && self.max.cmpge(other.max).all()
    }

    /// Whether the two have any point in common.
    pub fn overlaps(self, other: Bounds) -> bool {
        self.min.cmple(other.max).all() && self.max.cmpge(other.min).all()
    }

    /// Whether it has no infinite or NaN side.
    pub fn is_finite(self) -> bool {
        self.extent().is_finite()
    }

    /// Larger by `margin` on every side.
    pub fn grown(self, margin: f32) -> Self {
        Bounds { min: self.min - margin, max: self.max + margin }
    }

    /// All that a point inside can reach by an offset inside `offsets`.
    pub fn swept(self, offsets: Bounds) -> Self {
        Bounds { min: self.min + offsets.min, max: self.max + offsets.max }
    }

    /// The box around this one, once transformed.
    pub fn transformed(self, transform: Affine3A) -> Self {
        Self::centered(transform.transform_point3(self.center()), transform.matrix3.abs() * (self.extent() * 0.5))
    }
}
