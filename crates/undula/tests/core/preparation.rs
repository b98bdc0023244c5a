//! Missing normals and subdivision.

use std::collections::HashMap;

use undula::Error;
use undula::glam::{Affine3A, Vec3};
use undula::mesh::{Influence, Mesh, Morph, Part, Subdivision};

use crate::{degrees_between, largest_gap};

fn subdivided(mesh: &Mesh, max_edge: f32) -> Result<Mesh, Error> {
    Ok(Subdivision::new(&[Part { mesh, object_from_mesh: Affine3A::IDENTITY }]).apply(max_edge)?.remove(0))
}

/// Three vertices for each triangle and nothing else, as in an STL file.
fn soup(mesh: &Mesh) -> Mesh {
    Mesh {
        positions: mesh.triangles.iter().flat_map(|&triangle| mesh.corners(triangle)).collect(),
        triangles: (0..mesh.triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect(),
        ..Mesh::default()
    }
}

#[test]
fn computed_normals_are_smooth_across_seams_and_keep_sharp_edges() {
    let mut sphere = soup(&Mesh::sphere(24));
    sphere.compute_normals();
    assert!(sphere.positions.iter().zip(&sphere.normals).all(|(p, n)| degrees_between(*p, *n) < 1.0));

    let corners = undula::Bounds::centered(Vec3::ZERO, Vec3::splat(0.5)).corners();
    let corner_of = |p: Vec3| corners.iter().position(|corner| corner.abs_diff_eq(p, 1e-6)).unwrap() as u32;
    let triangles =
        Mesh::cube().triangles.iter().map(|&triangle| Mesh::cube().corners(triangle).map(corner_of)).collect();
    let mut cube = Mesh { positions: corners.to_vec(), triangles, ..Mesh::default() };
    cube.compute_normals();
    assert_eq!((cube.positions.len(), &cube.positions[..8]), (24, &corners[..]));
    for &triangle in &cube.triangles {
        let [a, b, c] = cube.corners(triangle);
        assert!(triangle.iter().all(|&vertex| cube.normals[vertex as usize].abs_diff_eq((b - a).cross(c - a), 1e-6)));
    }
}

#[test]
fn degenerate_triangles_get_unit_normals() {
    let mut mesh = Mesh {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0, Vec3::Y],
        triangles: vec![[0, 1, 2], [0, 0, 0]],
        ..Mesh::default()
    };
    mesh.compute_normals();
    assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
    assert!(undula::mesh::Surface::of(&mesh, &[]).unwrap().planes().concat().iter().all(|v| v.is_finite()));
}

#[test]
fn subdivision_leaves_no_long_edge_and_no_crack() {
    let mut random = fastrand::Rng::with_seed(6);
    for mut mesh in [Mesh::cube(), Mesh::sphere(4), Mesh::cylinder(9), soup(&Mesh::torus(6))] {
        mesh.transform(crate::samples::transform(&mut random));
        let max_edge = 0.05 + 0.1 * random.f32();
        let fine = subdivided(&mesh, max_edge).unwrap();
        assert_eq!(fine.positions[..mesh.positions.len()], mesh.positions);
        // On a closed surface, each edge is walked once each way.
        let mut balance = HashMap::new();
        let mut points: Vec<Vec3> = Vec::new();
        let mut point = |p: Vec3| {
            points.iter().position(|q| q.abs_diff_eq(p, 1e-5)).unwrap_or_else(|| {
                points.push(p);
                points.len() - 1
            })
        };
        for &triangle in &fine.triangles {
            let [a, b, c] = fine.corners(triangle);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                assert!(from.distance(to) <= max_edge * 1.0001);
                let (from, to) = (point(from), point(to));
                *balance.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
            }
        }
        assert!(balance.values().all(|&count| count == 0));
    }
}

#[test]
fn subdivision_keeps_every_attribute() {
    let mut mesh = Mesh::plane(1);
    mesh.colors = mesh.positions.iter().map(|p| (p + 0.5).extend(1.0)).collect();
    mesh.morphs = vec![Morph { positions: mesh.positions.iter().map(|p| p * 2.0).collect(), ..Morph::default() }];
    mesh.influences = mesh
        .positions
        .iter()
        .map(|p| Influence { joints: [if p.x < 0.0 { 3 } else { 8 }, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] })
        .collect();
    let fine = subdivided(&mesh, 0.1).unwrap();
    fine.validate().unwrap();
    assert!(largest_gap(&fine.morphs[0].positions, &fine.positions.iter().map(|p| p * 2.0).collect::<Vec<_>>()) < 1e-6);
    for (i, p) in fine.positions.iter().enumerate() {
        assert_eq!((fine.uvs[i].x, fine.uvs[i].y, fine.colors[i].truncate()), (p.x + 0.5, p.z + 0.5, p + 0.5));
        let Influence { joints, weights } = fine.influences[i];
        let weight_of = |joint| (0..4).filter(|&k| joints[k] == joint).map(|k| weights[k]).sum::<f32>();
        assert_eq!((weight_of(8), weight_of(3)), (p.x + 0.5, 0.5 - p.x));
    }
}

#[test]
fn an_absurd_subdivision_is_refused() {
    for max_edge in [1e-5, 1e-30, 0.0, f32::NAN] {
        assert!(matches!(subdivided(&Mesh::cube(), max_edge), Err(Error::TooManyTriangles { .. })));
    }
}
