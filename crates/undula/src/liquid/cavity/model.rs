//! A vessel's parts as one mesh, turned so that a grid fits it well.

use glam::{Affine3A, Mat3, Quat, Vec3};

use crate::Bounds;
use crate::liquid::inset::outer;
use crate::mesh::{Mesh, Part, Weld};

/// A model is turned only if that shrinks its box to this share of its volume.
const TIGHTER_BOX: f32 = 0.7;

#[derive(Clone)]
pub(in crate::liquid) struct Model {
    /// One vertex for each position, and only triangles that have three.
    pub(in crate::liquid) mesh: Mesh,
    /// For each triangle, the part that it came from.
    pub(in crate::liquid) parts: Vec<u32>,
    pub(in crate::liquid) object_from_model: Quat,
}

impl Model {
    pub(in crate::liquid) fn new(parts: &[Part]) -> Self {
        let mut corners = Vec::new();
        let mut owners = Vec::new();
        for (number, part) in (0..).zip(parts) {
            let is_mirrored = part.object_from_mesh.matrix3.determinant() < 0.0;
            for &[a, b, c] in &part.mesh.triangles {
                let own = part.mesh.corners(if is_mirrored { [a, c, b] } else { [a, b, c] });
                corners.extend(own.map(|corner| part.object_from_mesh.transform_point3(corner)));
                owners.push(number);
            }
        }
        let weld = Weld::new(&corners);
        let mut mesh = Mesh { positions: weld.points, ..Mesh::default() };
        let mut parts = Vec::new();
        for (&[a, b, c], owner) in weld.ids.as_chunks().0.iter().zip(owners) {
            if a != b && b != c && c != a {
                mesh.triangles.push([a, b, c]);
                parts.push(owner);
            }
        }
        let object_from_model = upright(&mesh);
        if object_from_model != Quat::IDENTITY {
            mesh.transform(Affine3A::from_quat(object_from_model.inverse()));
        }
        Model { mesh, parts, object_from_model }
    }
}

/// The turn that takes +Y to the axis of a model that was saved leaning.
fn upright(mesh: &Mesh) -> Quat {
    let box_volume = |turn: Quat| {
        let back = Mat3::from_quat(turn.inverse());
        Bounds::around(mesh.positions.iter().map(|&position| back * position)).extent().element_product()
    };
    let spread = covariance(mesh);
    let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
    let mut best = Quat::IDENTITY;
    let mut least = box_volume(best) * TIGHTER_BOX;
    // A tube's axis is that of its greatest spread, and a dish's that of its least.
    for matrix in [spread, Mat3::IDENTITY * trace - spread] {
        let Some(axis) = dominant_axis(matrix) else { continue };
        let turn = Quat::from_rotation_arc(Vec3::Y, if axis.y < 0.0 { -axis } else { axis });
        let volume = box_volume(turn);
        if volume < least {
            least = volume;
            best = turn;
        }
    }
    best
}

/// Of the points of the surface, up to a factor.
fn covariance(mesh: &Mesh) -> Mat3 {
    let bounds = mesh.bounds();
    let mut total_area = 0.0;
    let mut first = Vec3::ZERO;
    let mut second = Mat3::ZERO;
    for &triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle).map(|corner| (corner - bounds.center()) / bounds.size());
        let area = (b - a).cross(c - a).length();
        total_area += area;
        first += (a + b + c) * (area / 3.0);
        second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (area / 12.0);
    }
    second / total_area - outer(first / total_area)
}

/// The eigenvector of the largest eigenvalue, by repeated squaring.
fn dominant_axis(mut matrix: Mat3) -> Option<Vec3> {
    const SQUARINGS: usize = 10;
    let longest_column = |matrix: Mat3| {
        let lengths = Vec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
        matrix.col(lengths.max_position())
    };
    for _ in 0..SQUARINGS {
        matrix /= longest_column(matrix).length();
        matrix *= matrix;
    }
    longest_column(matrix).try_normalize()
}
