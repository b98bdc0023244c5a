//! Simple meshes, centred on the origin and of size 1, with normals, tangents and UVs.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Mat3, Vec2, Vec3};

use super::Mesh;

impl Mesh {
    /// A square in the XZ plane that faces up, cut into `cells` × `cells` quads.
    pub fn plane(cells: u32) -> Self {
        Self::grid([cells, cells], |column, row| {
            let uv = Vec2::new(column as f32, row as f32) / cells as f32;
            (Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5), Vec3::Y, Vec3::X, uv)
        })
    }

    /// A cube with hard edges: 24 vertices.
    pub fn cube() -> Self {
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        let mut cube = Mesh::default();
        for (right, out) in [(x, z), (-z, x), (-x, -z), (z, -x), (x, y), (x, -y)] {
            let mut face = Self::plane(1);
            face.transform(Affine3A::from_mat3_translation(Mat3::from_cols(right, out, right.cross(out)), out * 0.5));
            cube.append(&face);
        }
        cube
    }

    /// A UV sphere with `rings` bands from pole to pole.
    pub fn sphere(rings: u32) -> Self {
        let outline = (0..=rings).map(|ring| {
            let normal = Vec2::from_angle(PI * (0.5 - ring as f32 / rings as f32));
            (normal * 0.5, normal)
        });
        Self::lathe(&outline.collect::<Vec<_>>(), 2 * rings)
    }

    /// A closed cylinder along Y.
    pub fn cylinder(segments: u32) -> Self {
        let (top, bottom) = (Vec2::new(0.5, 0.5), Vec2::new(0.5, -0.5));
        let outline = [
            (top * Vec2::Y, Vec2::Y),
            (top, Vec2::Y),
            (top, Vec2::X),
            (bottom, Vec2::X),
            (bottom, -Vec2::Y),
            (bottom * Vec2::Y, -Vec2::Y),
        ];
        Self::lathe(&outline, segments)
    }

    /// A ring that lies in the XZ plane, 0.3 thick.
    pub fn torus(segments: u32) -> Self {
        let rings = segments / 2;
        let outline = (0..=rings).map(|ring| {
            let normal = Vec2::from_angle(PI - TAU * ring as f32 / rings as f32);
            (Vec2::X * 0.35 + normal * 0.15, normal)
        });
        Self::lathe(&outline.collect::<Vec<_>>(), segments)
    }

    /// Turns (radius, height) points about Y. They run down the outside; the surface is smooth except where they turn by more than 40°.
    pub fn turned(points: &[Vec2], segments: u32) -> Self {
        let normal = |from: usize| (points[from + 1] - points[from]).perp().normalize_or_zero();
        let mut outline = Vec::new();
        for (i, &point) in points.iter().enumerate() {
            let (before, after) = (normal(i.max(1) - 1), normal(i.min(points.len() - 2)));
            if before.dot(after) > super::normals::COS_CREASE {
                outline.push((point, (before + after).normalize()));
            } else {
                outline.extend([(point, before), (point, after)]);
            }
        }
        Self::lathe(&outline, segments)
    }

    /// Turns an outline about Y. Each entry is a (radius, height) and its normal; they run down the outside.
    fn lathe(outline: &[(Vec2, Vec2)], segments: u32) -> Self {
        let mut lengths = vec![0.0];
        outline.windows(2).for_each(|pair| lengths.push(lengths[lengths.len() - 1] + pair[0].0.distance(pair[1].0)));
        let mut mesh = Self::grid([segments, outline.len() as u32 - 1], |column, row| {
            // The seam lies at the back, and closes to the last bit.
            let (sin, cos) = (TAU * (column % segments) as f32 / segments as f32 - PI).sin_cos();
            let turned = |v: Vec2| if v.x.abs() < 1e-6 { Vec3::Y * v.y } else { Vec3::new(v.x * sin, v.y, v.x * cos) };
            let (point, normal) = outline[row as usize];
            let uv = Vec2::new(column as f32 / segments as f32, lengths[row as usize] / lengths[lengths.len() - 1]);
            (turned(point), turned(normal), Vec3::new(cos, 0.0, -sin), uv)
        });
        let positions = &mesh.positions;
        mesh.triangles.retain(|triangle| {
            (0..3).all(|i| positions[triangle[i] as usize] != positions[triangle[(i + 1) % 3] as usize])
        });
        mesh
    }

    /// Adds a mesh that has the same attributes and no morphs.
    pub fn append(&mut self, other: &Mesh) {
        let first = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first)));
        self.positions.extend(&other.positions);
        self.normals.extend(&other.normals);
        self.tangents.extend(&other.tangents);
        self.uvs.extend(&other.uvs);
        self.second_uvs.extend(&other.second_uvs);
        self.colors.extend(&other.colors);
        self.influences.extend(&other.influences);
    }

    /// A sheet of quads. For each column and row, `vertex` gives position, normal, tangent and UV.
    /// Seen from outside, columns run right and rows down.
    pub fn grid([columns, rows]: [u32; 2], vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec3, Vec2)) -> Self {
        let mut mesh = Mesh::default();
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let (position, normal, tangent, uv) = vertex(column, row);
            mesh.positions.push(position);
            mesh.normals.push(normal);
            mesh.tangents.push(tangent.extend(1.0));
            mesh.uvs.push(uv);
            if row < rows && column < columns {
                let (here, below) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
                mesh.triangles.extend([[here, below, here + 1], [here + 1, below, below + 1]]);
            }
        }
        mesh
    }
}
