//! A prepared copy of a mesh: subdivided, with normals, and with the `Surface` that its effects read.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use undula::mesh::{Field, Surface};
use undula::query::Body;

use super::convert::to_bevy;
use super::facts::{MeshCopy, layout_of};
use crate::assets::LazyMesh;
use crate::compat::layout::{put_in_padding, surface_attribute};

/// A mesh as fine as it is drawn, with normals.
pub(super) struct Refined {
    pub(super) source: Arc<MeshCopy>,
    pub(super) mesh: Arc<undula::mesh::Mesh>,
    /// For each new vertex, the two that it lies between.
    pub(super) parents: Vec<[u32; 2]>,
    /// Whether it has vertices or attributes that the source lacks, other than normals.
    pub(super) is_changed: bool,
}

pub(crate) struct Geometry {
    /// As queries need it.
    pub(crate) body: Arc<Body>,
    /// A digest of its attributes' kinds, which pipelines depend on.
    pub(crate) layout: u64,
    /// What it was made from, by which an equal one is known.
    pub(super) recipe: Recipe,
    /// `None` if the game's own mesh will do.
    drawn: Option<LazyMesh>,
}

pub(super) struct Recipe {
    pub(super) refined: Arc<Refined>,
    /// The fields whose colour channels are masks, and so must not tint it.
    pub(super) masks: Vec<Field>,
}

impl Geometry {
    /// Unless it `is_drawn`, it serves only queries.
    pub(super) fn new(recipe: Recipe, surface: Option<Surface>, is_drawn: bool) -> Self {
        let mut plain = recipe.refined.mesh.clone();
        if !recipe.masks.is_empty() {
            Field::untint(&recipe.masks, &mut Arc::make_mut(&mut plain).colors);
        }
        let source = &recipe.refined.source;
        let is_changed =
            surface.is_some() || recipe.refined.is_changed || !source.mesh.contains_attribute(Mesh::ATTRIBUTE_NORMAL);
        let drawn = (is_drawn && is_changed).then(|| drawn_mesh(&recipe, &plain, surface.as_ref()));
        Geometry {
            layout: drawn.as_ref().map_or(source.layout, layout_of),
            body: Arc::new(Body::new(plain, surface)),
            recipe,
            drawn: drawn.map(LazyMesh::new),
        }
    }

    /// The asset to draw, which the first call adds. `None` if the game's own mesh will do.
    pub(crate) fn upload(&self, meshes: &mut Assets<Mesh>) -> Option<AssetId<Mesh>> {
        Some(self.drawn.as_ref()?.handle(meshes).id())
    }
}

fn drawn_mesh(recipe: &Recipe, plain: &undula::mesh::Mesh, surface: Option<&Surface>) -> Mesh {
    let Refined { source, parents, is_changed, .. } = &*recipe.refined;
    let has_triangles =
        matches!(source.mesh.primitive_topology(), PrimitiveTopology::TriangleList | PrimitiveTopology::TriangleStrip);
    let lacks_normals = !source.mesh.contains_attribute(Mesh::ATTRIBUTE_NORMAL);
    let mut mesh = if *is_changed || (lacks_normals && has_triangles) {
        let mut mesh = to_bevy(plain);
        // Working out normals may have split vertices, and then nothing says which is which.
        if source.mesh.count_vertices() + parents.len() == plain.positions.len() {
            add_custom_attributes(&mut mesh, source, parents);
        }
        mesh
    } else {
        source.mesh.clone()
    };
    if !mesh.contains_attribute(Mesh::ATTRIBUTE_NORMAL) {
        mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, plain.normals.clone());
    }
    if !recipe.masks.is_empty() {
        mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
        if !plain.colors.is_empty() {
            mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, plain.colors.clone());
        }
    }
    if let Some(surface) = surface {
        add_surface(&mut mesh, surface);
    }
    // The renderer then takes it, where it would otherwise copy it while the game waits.
    mesh.asset_usage = RenderAssetUsages::RENDER_WORLD;
    mesh
}

/// Gives a subdivided mesh the attributes that only a game's own shader knows. Floats are blended, and the rest copied.
fn add_custom_attributes(mesh: &mut Mesh, source: &MeshCopy, parents: &[[u32; 2]]) {
    let mut custom = Mesh::new(PrimitiveTopology::PointList, default());
    for (attribute, values) in source.mesh.attributes().filter(|(attribute, _)| !mesh.contains_attribute(attribute.id))
    {
        custom.insert_attribute(*attribute, values.clone());
    }
    let mut originals: Vec<u32> = (0..source.mesh.count_vertices() as u32).collect();
    for [first, _] in parents {
        originals.push(originals[*first as usize]);
    }
    custom.insert_indices(Indices::U32(originals));
    custom.duplicate_vertices();
    for (attribute, values) in custom.attributes_mut() {
        match values {
            VertexAttributeValues::Float32(values) => blend::<1>(bytemuck::cast_slice_mut(values), parents),
            VertexAttributeValues::Float32x2(values) => blend(values, parents),
            VertexAttributeValues::Float32x3(values) => blend(values, parents),
            VertexAttributeValues::Float32x4(values) => blend(values, parents),
            _ => {}
        }
        mesh.insert_attribute(*attribute, values.clone());
    }
}

fn blend<const N: usize>(values: &mut [[f32; N]], parents: &[[u32; 2]]) {
    let first_new = values.len() - parents.len();
    for (new, ends) in (first_new..).zip(parents) {
        let [a, b] = ends.map(|end| values[end as usize]);
        values[new] = std::array::from_fn(|i| a[i].midpoint(b[i]));
    }
}

fn add_surface(mesh: &mut Mesh, surface: &Surface) {
    for (index, plane) in surface.planes().iter().enumerate() {
        // The shader reads zeros for a plane that is left out, as two are on any smooth mesh.
        if !surface.is_plane_empty(index) {
            mesh.insert_attribute(surface_attribute(index), plane.clone());
        }
    }
    if let Some(mut targets) = mesh.morph_targets().cloned() {
        for (target, &offset) in targets.iter_mut().zip(surface.morphs().iter().flatten()) {
            put_in_padding(target, offset);
        }
        mesh.set_morph_targets(targets);
    }
}
