//! The camera behind a mirror.
//!
//! It is right-handed like any other, so its picture is the reflection flipped left to right. Depth runs from 1 at the
//! near plane to 0.

use glam::{Affine3A, DMat4, DVec4, Mat3A, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::{Mirror, Pane};
use crate::Plane;

/// The widest blur, as a share of the screen's height. The mirror's shader has the same limit.
const WIDEST_BLUR: f32 = 0.06;
/// How far past the screen's edges a ripple or a blur can see, as a share of the screen.
const OVERSCAN: f32 = 0.1;

/// A camera that may see mirrors.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    /// Where it is.
    pub world_from_view: Affine3A,
    /// Its projection, with depth from 1 at the near plane to 0.
    pub clip_from_view: Mat4,
    /// Its picture's size in pixels.
    pub size: Vec2,
}

/// The part of a screen that a reflection is needed for.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// In normalized device coordinates.
    min: Vec2,
    max: Vec2,
    /// The least depth of the mirror in the eye's space.
    nearest: f32,
}

impl Sighting {
    /// The part that holds both.
    pub fn union(self, other: Sighting) -> Self {
        Sighting {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            nearest: self.nearest.min(other.nearest),
        }
    }

    /// Its share of the screen.
    pub fn area(&self) -> f32 {
        (self.max - self.min).element_product() / 4.0
    }

    /// Its first pixel from the bottom left, and its size, on a screen of `pixels`.
    fn pixels(&self, pixels: Vec2) -> (Vec2, Vec2) {
        let [low, high] = [self.min, self.max].map(|corner| (corner * 0.5 + 0.5) * pixels);
        // One more for filtering.
        let first = low.floor() - 1.0;
        (first, high.ceil() + 1.0 - first)
    }

    /// The picture that it needs, for a screen of `pixels`.
    pub fn size(&self, pixels: Vec2) -> UVec2 {
        self.pixels(pixels).1.as_uvec2()
    }
}

impl Eye {
    /// Whether its rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        self.clip_from_view.row(3) == Vec4::W
    }

    /// Where it sees the front of a mirror, with a margin for ripple and blur; `None` if it does not.
    pub fn sees(&self, pane: &Pane, mirror: &Mirror) -> Option<Sighting> {
        let view_from_world = self.world_from_view.inverse();
        let (position, backward) = (Vec3::from(self.world_from_view.translation), self.world_from_view.z_axis.into());
        let toward_eye = if self.is_orthographic() { backward } else { position - pane.center };
        if pane.normal.dot(toward_eye) <= 1e-6 * toward_eye.length() {
            return None;
        }
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.clip_from_view.row(row));
        let corners = pane.corners().map(|corner| view_from_world.transform_point3(corner).extend(1.0));
        let seen = [w - z, z, w + x, w - x, w + y, w - y].into_iter().fold(corners.to_vec(), cut);

        let [u, v] = [0, 1].map(|i| view_from_world.transform_vector3(pane.axes()[i] * mirror.greatest_shift()[i]));
        let on_screen = |point: Vec4| {
            let clip = self.clip_from_view * point;
            (clip.xy() / clip.w.max(1e-12)).clamp(Vec2::splat(-1.0 - 2.0 * OVERSCAN), Vec2::splat(1.0 + 2.0 * OVERSCAN))
        };
        let blur = 2.0 * WIDEST_BLUR * mirror.blur * self.size.y / self.size;
        let around = |(&point, shift): (&Vec4, Vec3)| {
            let place = on_screen(point + shift.extend(0.0));
            Sighting { min: place - blur, max: place + blur, nearest: -point.z - shift.z }
        };
        let shifted = seen.iter().flat_map(|point| [u + v, u - v, v - u, -u - v].map(|shift| (point, shift)));
        shifted.map(around).reduce(Sighting::union).filter(|sighting| sighting.area() > 0.0)
    }
}

/// The part of a convex polygon on the positive side of a plane.
fn cut(polygon: Vec<Vec4>, plane: Vec4) -> Vec<Vec4> {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let kept = |(&from, &to): (&Vec4, &Vec4)| {
        let (start, end) = (plane.dot(from), plane.dot(to));
        [(start >= 0.0).then_some(from), ((start >= 0.0) != (end >= 0.0)).then(|| from.lerp(to, start / (start - end)))]
    };
    edges.flat_map(kept).flatten().collect()
}

/// The camera that draws one plane's reflection for one [`Eye`].
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Where it is: the eye's mirror image, made right-handed.
    pub world_from_view: Affine3A,
    /// The projection onto its picture, with the eye's own near plane. Lights are sorted by it.
    pub upright: Mat4,
    /// The same with the mirror as its near plane, which cuts off all that is behind it. Meshes are drawn by it.
    pub oblique: Mat4,
    /// `upright`, for only the part of the picture that is needed.
    pub needed: Mat4,
    /// That part, as the least and the greatest UV.
    pub needed_uvs: Vec4,
    /// The mirror.
    pub plane: Plane,
    /// Nothing at a lesser depth than this is reflected.
    pub nearest: f32,
    /// A pixel's distance from the mirror is the first of these over the second, each times `(x, y, depth, 1)`.
    pub height_from_clip: [Vec4; 2],
}

impl View {
    /// Its pixels are those of a screen of `pixels`, in a picture of `size`, which is at least the sighting's.
    pub fn new(eye: &Eye, plane: Plane, sighting: &Sighting, pixels: Vec2, size: UVec2) -> Self {
        let Plane { normal, level } = plane;
        let turn = Mat3A::IDENTITY - 2.0 * Mat3A::from_cols_array_2d(&normal.to_array().map(|n| (normal * n).into()));
        let reflect = Affine3A { matrix3: turn, translation: (2.0 * level * normal).into() };
        let flip = Vec3::new(-1.0, 1.0, 1.0);
        let world_from_view = reflect * eye.world_from_view * Affine3A::from_scale(flip);

        let (first, needed_size) = sighting.pixels(pixels);
        let cropped = |size: Vec2| {
            let shift = (pixels - 2.0 * first - size) / size;
            let crop = Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale((pixels / size).extend(1.0));
            Mat4::from_scale(flip) * crop * eye.clip_from_view * Mat4::from_scale(flip)
        };
        let (upright, spare) = (cropped(size.as_vec2()), 1.0 - needed_size / size.as_vec2());

        // A little above the mirror, or a floor that lies in the same plane would flicker in and out.
        let position = Vec3::from(world_from_view.translation);
        let lift = 2e-5 * sighting.nearest.abs() + 4.0 * f32::EPSILON * position.abs().max_element();
        let height = Mat4::from(world_from_view).transpose() * normal.extend(-level - lift);
        let oblique = with_near_plane(upright.as_dmat4(), height.as_dvec4(), eye.is_orthographic());
        let from_clip = oblique.as_dmat4().inverse();
        View {
            world_from_view,
            upright,
            oblique,
            needed: cropped(needed_size),
            needed_uvs: spare.extend(1.0).extend(1.0),
            plane,
            nearest: sighting.nearest,
            height_from_clip: [from_clip.transpose() * height.as_dvec4(), from_clip.row(3)].map(|row| row.as_vec4()),
        }
    }

    /// The corners of the needed part at a depth, in its own space: bottom right, top right, top left, bottom left.
    pub fn corners_at(&self, depth: f32) -> [Vec3; 4] {
        let at_depth = self.needed * Vec4::new(0.0, 0.0, -depth, 1.0);
        let from_screen = glam::Mat2::from_cols(self.needed.x_axis.xy(), self.needed.y_axis.xy()).inverse();
        [Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0), Vec2::NEG_ONE]
            .map(|corner| (from_screen * (corner * at_depth.w - at_depth.xy())).extend(-depth))
    }
}

/// Replaces a projection's depth by one that is 1 on `plane`, and falls as fast as it can while all in view stays above 0.
fn with_near_plane(projection: DMat4, plane: DVec4, is_orthographic: bool) -> Mat4 {
    let mut rows = projection.transpose();
    let rate = if is_orthographic {
        projection.z_axis.z.abs() / plane.xyz().length()
    } else {
        // How fast the ray through (x, y) leaves the plane is `climb · (x, y, 1)`.
        let per_screen = glam::DMat3::from_cols(rows.x_axis.xyz(), rows.y_axis.xyz(), rows.w_axis.xyz()).inverse();
        let climb = per_screen * plane.xyz();
        1.0 / (climb.xy().abs().element_sum() + climb.z).max(1e-9)
    };
    rows.z_axis = rows.w_axis - plane * rate;
    rows.transpose().as_mat4()
}
