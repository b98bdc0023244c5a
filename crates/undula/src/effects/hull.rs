use glam::{Affine3A, Mat3, Vec2, Vec3, Vec3Swizzles};

use crate::expr::{Scalar, TINY};
use crate::mesh::Part;
use crate::param::{Map, Mover, Pixels};
use crate::{Bounds, Effect, Pixel, effect};

effect! {
    /// Keeps water out of a boat, by hiding the part of the object that lies inside the boat's hull.
    pub struct Hull as "hull", Color in World {
        /// The boat.
        boat: Option<Mover> = None;
        /// The height of the hull's underside over its box. It is measured for you, on a boat that is followed.
        underside: Option<Map> = None;
    }
}

/// The texels along each side of an underside.
const SIDE: usize = 256;

impl Effect for Hull {
    fn shade(hull: &Self::Traced, pixel: &mut Pixel) {
        let (Some(boat), Some(underside)) = (hull.boat, hull.underside) else { return };
        pixel.carries_boats = true;
        let offset = pixel.object.point_to_world(pixel.drawn_position) - boat.center;
        // From −1 to 1 across the boat's box.
        let [x, y, z] = boat.half_sides.map(|side| offset.dot(side * (1.0 / side.dot(side).max(TINY))));
        let above_underside = y * 0.5 + 0.5 - underside.sample([x * 0.5 + 0.5, z * 0.5 + 0.5], 0);
        let inside_box = 1.0 - x.abs().max(y.abs()).max(z.abs());
        let is_there = boat.present * boat.half_sides[1].length();
        pixel.discard_if_positive(is_there.if_positive(above_underside.min(inside_box), Scalar::from(-1.0)));
    }
}

impl Hull {
    /// The [`underside`](Self::underside) of a boat with these meshes, this box and these
    /// [`upright_axes`](Mover::upright_axes). It is 1 where the boat is not.
    pub fn measure(parts: &[Part], bounds: Bounds, [along, up, across]: [Vec3; 3]) -> Map {
        let upright = Affine3A::from_mat3(Mat3::from_cols(along, up, across).transpose());
        let bounds = bounds.transformed(upright);
        let texels = Vec3::new(SIDE as f32, 1.0, SIDE as f32);
        let to_texels = Affine3A::from_scale(texels / bounds.extent().max(Vec3::splat(TINY)))
            * Affine3A::from_translation(-bounds.min) * upright;
        let mut lowest = vec![1f32; SIDE * SIDE];
        for part in parts {
            let from_mesh = to_texels * part.object_from_mesh;
            for &triangle in &part.mesh.triangles {
                lower_to(&mut lowest, part.mesh.corners(triangle).map(|corner| from_mesh.transform_point3(corner)));
            }
        }

        // Each texel takes the highest around it, so that filtering never hides water outside the hull.
        let mut heights = vec![[u16::MAX; 4]; SIDE * SIDE];
        for row in 1..SIDE - 1 {
            for column in 1..SIDE - 1 {
                let mut highest = 0f32;
                for near_row in row - 1..=row + 1 {
                    for near_column in column - 1..=column + 1 {
                        highest = highest.max(lowest[near_row * SIDE + near_column]);
                    }
                }
                // A GPU keeps eight bits, so it is rounded up to those.
                heights[row * SIDE + column] = [(highest * 255.0).ceil() as u16 * 257; 4];
            }
        }
        Map::new(Pixels::new(SIDE, heights).expect("whole rows"))
    }
}

/// Lowers the texels under a triangle to its height.
fn lower_to(lowest: &mut [f32], [a, b, c]: [Vec3; 3]) {
    let area = (b - a).xz().perp_dot((c - a).xz());
    if !area.is_normal() {
        return;
    }
    let first = (a.min(b).min(c).xz() - 0.5).ceil().as_usizevec2();
    let last = (a.max(b).max(c).xz() - 0.5).as_usizevec2();
    for row in first.y..=last.y.min(SIDE - 1) {
        for column in first.x..=last.x.min(SIDE - 1) {
            let middle = Vec2::new(column as f32, row as f32) + 0.5;
            let share = |from: Vec3, to: Vec3| (from.xz() - middle).perp_dot(to.xz() - middle) / area;
            let shares = Vec3::new(share(b, c), share(c, a), share(a, b));
            if shares.min_element() >= -1e-4 {
                let texel = &mut lowest[row * SIDE + column];
                *texel = texel.min(shares.dot(Vec3::new(a.y, b.y, c.y))).max(0.0);
            }
        }
    }
}
