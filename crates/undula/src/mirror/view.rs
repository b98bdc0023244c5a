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

/// How far around a bent mirror its reflection is drawn, in radians. Rays that turn by more are folded back.
const BEND_MARGIN: f32 = 0.08;
/// How far past the screen's edges that goes, as a share of the screen.
const BEND_OVERSCAN: f32 = 0.015;
/// The scene is cut below a surface's troughs, but never lower than this share of the way down to the camera.
const DEEPEST_CUT: f32 = 0.8;

/// How a mirror's surface differs from its pane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Relief {
    /// How far effects can move it behind the pane.
    pub below: f32,
    /// How far they can move it in front.
    pub above: f32,
    /// How far they can move its edges outward.
    pub sideways: f32,
    /// Whether its normals differ from the pane's.
    pub bends: bool,
}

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
    /// How far behind the plane the scene is cut.
    sink: f32,
}

impl Sighting {
    /// The part that holds both.
    pub fn union(self, other: Sighting) -> Self {
        Sighting {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            nearest: self.nearest.min(other.nearest),
            sink: self.sink.max(other.sink),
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

    /// Where it sees the front of a flat mirror, with a margin for ripple and blur; `None` if it does not.
    pub fn sees(&self, pane: &Pane, mirror: &Mirror) -> Option<Sighting> {
        self.sees_surface(pane, mirror, Relief::default(), None)
    }

    /// The same for any surface. If the eye draws a reflection, it sees only what is in front of its `own_mirror`.
    pub fn sees_surface(
        &self,
        pane: &Pane,
        mirror: &Mirror,
        relief: Relief,
        own_mirror: Option<Plane>,
    ) -> Option<Sighting> {
        let view_from_world = self.world_from_view.inverse();
        let position = Vec3::from(self.world_from_view.translation);
        let toward_eye =
            if self.is_orthographic() { self.world_from_view.z_axis.into() } else { position - pane.center };
        let eye_height = pane.normal.dot(toward_eye);
        if eye_height <= 1e-6 * toward_eye.length() {
            return None;
        }
        let sink = if self.is_orthographic() { relief.below } else { relief.below.min(DEEPEST_CUT * eye_height) };

        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.clip_from_view.row(row));
        let mut walls = vec![w - z, z, w + x, w - x, w + y, w - y];
        if let Some(Plane { normal, level }) = own_mirror {
            walls.push(Mat4::from(self.world_from_view).transpose() * normal.extend(-level));
        }
        let mut seen = Vec::new();
        for side in sides(pane, relief) {
            let corners = side.map(|corner| view_from_world.transform_point3(corner).extend(1.0));
            seen.extend(walls.iter().copied().fold(corners.to_vec(), cut));
        }

        let [u, v] = [0, 1].map(|i| view_from_world.transform_vector3(pane.axes()[i] * mirror.greatest_shift()[i]));
        let mut whole: Option<Sighting> = None;
        for point in seen {
            for shift in [u + v, u - v, v - u, -u - v] {
                let clip = self.clip_from_view * (point + shift.extend(0.0));
                let limit = Vec2::splat(1.0 + 2.0 * OVERSCAN);
                let place = (clip.xy() / clip.w.max(1e-12)).clamp(-limit, limit);
                let around = Sighting { min: place, max: place, nearest: -point.z - shift.z, sink };
                whole = Some(whole.map_or(around, |whole| whole.union(around)));
            }
        }
        let mut whole = whole.filter(|whole| whole.area() > 0.0)?;
        if relief.bends {
            // A parallel view has no angles, so it takes the same share of its screen as an ordinary one.
            let focal = Vec2::new(self.clip_from_view.x_axis.x, self.clip_from_view.y_axis.y).abs();
            let margin = BEND_MARGIN * if self.is_orthographic() { focal * (2.4 / focal.y) } else { focal };
            let limit = Vec2::splat(1.0 + 2.0 * BEND_OVERSCAN);
            whole.min = whole.min.min((whole.min - margin).max(-limit));
            whole.max = whole.max.max((whole.max + margin).min(limit));
        }
        let blur = 2.0 * WIDEST_BLUR * mirror.blur * self.size.y / self.size;
        Some(Sighting { min: whole.min - blur, max: whole.max + blur, ..whole })
    }
}

/// The sides of the box that a surface stays in.
fn sides(pane: &Pane, relief: Relief) -> Vec<[Vec3; 4]> {
    let corners = pane.corners();
    if relief.below + relief.above + relief.sideways == 0.0 {
        return vec![corners];
    }
    let [u, v] = pane.axes();
    let widened = corners.map(|corner| {
        let outward = corner - pane.center;
        corner + (u * u.dot(outward).signum() + v * v.dot(outward).signum()) * relief.sideways
    });
    let low = widened.map(|corner| corner - pane.normal * relief.below);
    let high = widened.map(|corner| corner + pane.normal * relief.above);
    let mut sides = vec![low, high];
    for (this, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        sides.push([low[this], low[next], high[next], high[this]]);
    }
    sides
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
    /// The same with `cut` as its near plane, which cuts off all that is behind it. Meshes are drawn by it.
    pub oblique: Mat4,
    /// `upright`, for only the part of the picture that is needed.
    pub needed: Mat4,
    /// That part, as the least and the greatest UV.
    pub needed_uvs: Vec4,
    /// The mirror.
    pub plane: Plane,
    /// Nothing behind this is reflected. It lies below the troughs of the mirror's waves.
    pub cut: Plane,
    /// The pixels of the needed part.
    needed_size: Vec2,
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
        let above_cut = height + Vec4::W * sighting.sink;
        let oblique = with_near_plane(upright.as_dmat4(), above_cut.as_dvec4(), eye.is_orthographic());
        let from_clip = oblique.as_dmat4().inverse();
        View {
            world_from_view,
            upright,
            oblique,
            needed: cropped(needed_size),
            needed_uvs: spare.extend(1.0).extend(1.0),
            plane,
            cut: Plane { normal, level: level - sighting.sink },
            needed_size,
            nearest: sighting.nearest,
            height_from_clip: [from_clip.transpose() * height.as_dvec4(), from_clip.row(3)].map(|row| row.as_vec4()),
        }
    }

    /// Itself, as a camera that sees other mirrors.
    pub fn eye(&self) -> Eye {
        Eye { world_from_view: self.world_from_view, clip_from_view: self.needed, size: self.needed_size }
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
