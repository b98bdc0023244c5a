//! The surface's level for every tilt and fill, looked up in constant time.
//!
//! The table is made for the cavity stretched to be equally wide in all directions. Shares of volume
//! survive that, and a slender bottle then needs no finer a table than a ball.

use glam::{DMat3, DVec3, Mat3, Vec3};
use rayon::prelude::*;

use crate::mesh::Mesh;

/// Cells along a side of the cube of directions. Three faces are enough: the others hold the same planes upside down.
const CELLS: usize = 32;
const ROW: usize = CELLS + 1;
const NODES: usize = 3 * ROW * ROW;
/// A cell whose levels bend by more than this share of the volume gets a patch of finer cells.
const ROUGH: f32 = 0.005;
const SPLITS: usize = 4;
const PATCH_NODES: usize = (SPLITS + 1) * (SPLITS + 1);
const MOST_PATCHES: usize = 64;
/// Steps from empty to full.
const FILLS: usize = 128;
/// Heights at which the volume is worked out for each direction.
const HEIGHTS: usize = 192;
/// Corners closer in height than this are moved apart, or their terms would cancel badly.
const LEAST_GAP: f64 = 2e-5;

/// The levels of one direction, from empty to full.
type Entry = [i16; FILLS + 1];

pub(super) struct Levels {
    pub(super) centroid: Vec3,
    /// Takes a normal to the stretched space.
    stretch: Mat3,
    /// The level that one step of an entry stands for.
    unit: f32,
    /// The cube's nodes, then the patches'.
    entries: Vec<Entry>,
    /// For each cell, the first entry of its patch, or 0.
    patches: Vec<u16>,
}

/// The levels for one direction.
pub(super) struct Column<'a> {
    entries: [(&'a Entry, f32); 4],
    offset: f32,
    /// Negative for a direction that is looked up upside down.
    scale: f32,
}

impl Levels {
    /// `None` if the mesh has no volume.
    pub(super) fn new(mesh: &Mesh) -> Option<Self> {
        let (centroid, covariance) = moments(mesh);
        let root = cholesky(covariance);
        let from_model = Some(root.inverse()).filter(DMat3::is_finite)?;
        let points: Vec<DVec3> =
            mesh.positions.iter().map(|position| from_model * (position.as_dvec3() - centroid)).collect();
        let area = |&triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            (b - a).cross(c - a)
        };
        let areas: Vec<DVec3> = mesh.triangles.iter().map(area).collect();
        let unit = points.iter().map(|point| point.abs().element_sum()).fold(0.0, f64::max) / f64::from(i16::MAX);
        let entry = |scratch: &mut Vec<[f64; 2]>, direction: DVec3| {
            scratch.clear();
            scratch.extend(points.iter().map(|point| [point.dot(direction), 0.0]));
            quantiles(scratch, &mesh.triangles, areas.iter().map(|area| area.dot(direction)))
                .map(|level| (level / unit).round() as i16)
        };
        let nodes = (0..NODES).into_par_iter().map(|node| direction(node, [0.0; 2]));
        let mut entries: Vec<Entry> = nodes.map_init(Vec::new, entry).collect();

        let rough = roughest_cells(&entries);
        let inner = |&cell: &usize| {
            (0..PATCH_NODES).map(move |i| {
                direction(cell, [i % (SPLITS + 1), i / (SPLITS + 1)].map(|step| step as f64 / SPLITS as f64))
            })
        };
        entries.par_extend(rough.par_iter().flat_map_iter(inner).map_init(Vec::new, entry));
        let mut patches = vec![0; NODES];
        (0..).zip(rough).for_each(|(patch, cell)| patches[cell] = (NODES + patch * PATCH_NODES) as u16);
        Some(Levels {
            centroid: centroid.as_vec3(),
            stretch: root.transpose().as_mat3(),
            unit: unit as f32,
            entries,
            patches,
        })
    }

    /// `normal` need not be a unit vector; levels scale with it.
    #[inline]
    pub(super) fn column(&self, normal: Vec3) -> Column<'_> {
        // The cell that a share of the way along `cells` of them falls in, and the share of the way through it.
        let split = |share: f32, cells: usize| {
            let place = (share * cells as f32).max(0.0);
            let cell = (place as usize).min(cells - 1);
            (cell, place - cell as f32)
        };
        let direction = self.stretch * normal;
        let face = direction.abs().max_position();
        let [(u, mut right), (v, mut up)] =
            [1, 2].map(|i| split(direction[(face + i) % 3] / direction[face] * 0.5 + 0.5, CELLS));
        let (mut first, mut row) = ((face * ROW + v) * ROW + u, ROW);
        if let patch @ 1.. = usize::from(self.patches[first]) {
            let (u, v);
            ((u, right), (v, up), row) = (split(right, SPLITS), split(up, SPLITS), SPLITS + 1);
            first = patch + v * row + u;
        }
        let corners = [
            (0, (1.0 - right) * (1.0 - up)),
            (1, right * (1.0 - up)),
            (row, (1.0 - right) * up),
            (row + 1, right * up),
        ];
        Column {
            entries: corners.map(|(step, weight)| (&self.entries[first + step], weight)),
            offset: normal.dot(self.centroid),
            scale: direction[face] * self.unit,
        }
    }
}

/// The direction at a node of the cube, or `beyond` it by shares of a cell.
fn direction(node: usize, beyond: [f64; 2]) -> DVec3 {
    let (mut direction, face) = (DVec3::ONE, node / (ROW * ROW));
    for (i, step) in [node % ROW, node / ROW % ROW].into_iter().enumerate() {
        direction[(face + 1 + i) % 3] = 2.0 * (step as f64 + beyond[i]) / CELLS as f64 - 1.0;
    }
    direction
}

/// The cells, by their first node, across which levels bend the most. That happens where the surface nearly lies on a flat face.
fn roughest_cells(entries: &[Entry]) -> Vec<usize> {
    // How far a node's levels are from the mean of its neighbours', as a share of the volume.
    let bend = |node: usize| {
        let along = |step: usize| {
            let [before, here, after] = [node - step, node, node + step].map(|node| entries[node].map(f32::from));
            let miss = |k: usize| ((before[k] + after[k]) / 2.0 - here[k]).abs() / (here[k + 1] - here[k - 1]).max(1.0);
            (1..FILLS).map(miss).fold(0.0, f32::max) * 2.0 / FILLS as f32
        };
        [1, ROW].into_iter().filter(|step| (1..CELLS).contains(&(node / step % ROW))).map(along).fold(0.0, f32::max)
    };
    let bends: Vec<f32> = (0..NODES).into_par_iter().map(bend).collect();
    let cells = (0..NODES).filter(|node| node % ROW < CELLS && node / ROW % ROW < CELLS);
    let roughness =
        |cell: usize| [0, 1, ROW, ROW + 1].map(|corner| bends[cell + corner]).into_iter().fold(0.0, f32::max);
    let mut rough: Vec<usize> = cells.filter(|&cell| roughness(cell) > ROUGH).collect();
    rough.sort_by(|&a, &b| roughness(b).total_cmp(&roughness(a)));
    rough.truncate(MOST_PATCHES);
    rough
}

impl Column<'_> {
    #[inline]
    fn at_step(&self, step: usize) -> f32 {
        let step = if self.scale < 0.0 { FILLS - step } else { step };
        self.offset
            + self.scale * self.entries.iter().map(|(entry, weight)| f32::from(entry[step]) * weight).sum::<f32>()
    }

    /// The level with `fill` of the volume below it.
    #[inline]
    pub(super) fn level(&self, fill: f32) -> f32 {
        let place = fill.clamp(0.0, 1.0) * FILLS as f32;
        let step = (place as usize).min(FILLS - 1);
        let low = self.at_step(step);
        low + (self.at_step(step + 1) - low) * (place - step as f32)
    }

    /// The share of the volume below `level`.
    pub(super) fn fill(&self, level: f32) -> f32 {
        let step = (0..FILLS.ilog2())
            .rev()
            .fold(0, |step, bit| if self.at_step(step | 1 << bit) <= level { step | 1 << bit } else { step });
        let (low, high) = (self.at_step(step), self.at_step(step + 1));
        (step as f32 + ((level - low) / (high - low).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)) / FILLS as f32
    }
}

/// The centroid and the covariance of a solid, summed over cones from one of its points.
fn moments(mesh: &Mesh) -> (DVec3, DMat3) {
    let origin = mesh.bounds().center().as_dvec3();
    let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
    let (mut volume, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
    for &triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle).map(|corner| corner.as_dvec3() - origin);
        let cone = a.dot(b.cross(c));
        volume += cone;
        first += (a + b + c) * (cone / 4.0);
        second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (cone / 20.0);
    }
    (origin + first / volume, second / volume - outer(first / volume))
}

/// The lower triangle that gives `m` when multiplied by its transpose.
fn cholesky(m: DMat3) -> DMat3 {
    let x = m.x_axis / m.x_axis.x.sqrt();
    let rest = m.y_axis - x * x.y;
    let y = rest.with_x(0.0) / rest.y.sqrt();
    DMat3::from_cols(x, y, DVec3::Z * (m.z_axis.z - x.z * x.z - y.z * y.z).sqrt())
}

/// The heights that split the volume evenly. `vertices` holds each one's height, and a zero to add to.
///
/// By the divergence theorem, the volume below `h` is a sum over triangles of projected area times
/// mean depth, and that mean is a sum of `(h − z)³` over the corners below `h`. So each vertex gets
/// one coefficient, and one sweep upward gives the exact volume at every height.
fn quantiles(
    vertices: &mut Vec<[f64; 2]>,
    triangles: &[[u32; 3]],
    areas: impl Iterator<Item = f64>,
) -> [f64; FILLS + 1] {
    let (low, high) = vertices.iter().fold((f64::MAX, f64::MIN), |(low, high), vertex| {
        (if vertex[0] < low { vertex[0] } else { low }, if vertex[0] > high { vertex[0] } else { high })
    });
    for (&triangle, area) in triangles.iter().zip(areas) {
        let coefficients = |[a, b, c]: [f64; 3]| {
            let scale = area / ((a - b) * (b - c) * (c - a));
            [(b - c) * scale, (c - a) * scale, (a - b) * scale]
        };
        let mut heights = triangle.map(|vertex| vertices[vertex as usize][0]);
        if (0..3).all(|i| (heights[i] - heights[(i + 1) % 3]).abs() > LEAST_GAP) {
            triangle
                .into_iter()
                .zip(coefficients(heights))
                .for_each(|(vertex, coefficient)| vertices[vertex as usize][1] += coefficient);
        } else {
            heights.sort_by(f64::total_cmp);
            heights = [heights[0] - LEAST_GAP, heights[1], heights[2] + LEAST_GAP];
            vertices.extend(heights.into_iter().zip(coefficients(heights)).map(<[f64; 2]>::from));
        }
    }
    let (step, mut powers) = ((high - low) / HEIGHTS as f64, [[0.0; 4]; HEIGHTS + 1]);
    let per_step = 1.0 / step;
    for &[z, coefficient] in vertices.iter() {
        let sums = &mut powers[(((z - low) * per_step) as i32).clamp(0, HEIGHTS as i32) as usize];
        let terms = [coefficient, coefficient * z, coefficient * z * z, coefficient * z * z * z];
        (0..4).for_each(|power| sums[power] += terms[power]);
    }
    let (mut volumes, mut sums) = ([0.0f64; HEIGHTS + 1], [0.0; 4]);
    for i in 1..=HEIGHTS {
        (0..4).for_each(|power| sums[power] += powers[i - 1][power]);
        let h = low + step * i as f64;
        volumes[i] = (((sums[0] * h - 3.0 * sums[1]) * h + 3.0 * sums[2]) * h - sums[3]).max(volumes[i - 1]);
    }
    let mut above = 1;
    std::array::from_fn(|fill| {
        let wanted = volumes[HEIGHTS] * (fill as f64 / FILLS as f64);
        while above < HEIGHTS && (volumes[above] < wanted || fill == FILLS) {
            above += 1;
        }
        let span = volumes[above] - volumes[above - 1];
        low + step * (above as f64 - if span > 0.0 { (volumes[above] - wanted) / span } else { f64::from(fill == 0) })
    })
}
