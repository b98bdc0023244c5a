//! Moves a closed mesh's faces inward.

use glam::{Mat3, Vec3};

use crate::mesh::Mesh;

pub(super) fn outer(v: Vec3) -> Mat3 {
    Mat3::from_cols(v * v.x, v * v.y, v * v.z)
}

/// Each triangle's unit normal and area.
pub(super) fn faces(mesh: &Mesh) -> impl Iterator<Item = (Vec3, f32)> {
    let face = |[a, b, c]: [Vec3; 3]| ((b - a).cross(c - a).normalize_or_zero(), (b - a).cross(c - a).length() / 2.0);
    mesh.triangles.iter().map(move |&triangle| face(mesh.corners(triangle)))
}

/// Moves each face in by `depth` of its corners and normal. Vertices go to where their faces then meet, so edges stay sharp.
pub(super) fn inset(mesh: &mut Mesh, depth: impl Fn([Vec3; 3], Vec3) -> f32) {
    let mut planes = vec![(Mat3::ZERO, Vec3::ZERO, 0.0f32, 0.0f32); mesh.positions.len()];
    for (&triangle, (normal, area)) in mesh.triangles.iter().zip(faces(mesh)) {
        // The root keeps a narrow face from being outvoted by a wide one.
        let (depth, weight) = (depth(mesh.corners(triangle), normal), area.sqrt());
        for vertex in triangle {
            let (normals, offsets, total, deepest) = &mut planes[vertex as usize];
            *normals += outer(normal) * weight;
            *offsets += normal * depth * weight;
            (*total, *deepest) = (*total + weight, deepest.max(depth.abs()));
        }
    }
    for (position, (normals, offsets, total, deepest)) in
        mesh.positions.iter_mut().zip(planes).filter(|(_, plane)| plane.2 > 0.0)
    {
        let (normals, offsets) = (normals / total, offsets / total);
        // Damped steps reach a corner's mitre, but do not slide far along a surface that is nearly flat.
        let damped = (normals + Mat3::IDENTITY * 0.05).inverse();
        let shift = (0..6).fold(Vec3::ZERO, |shift, _| shift + damped * (offsets - normals * shift));
        *position -= shift.clamp_length_max(3.0 * deepest);
    }
}
