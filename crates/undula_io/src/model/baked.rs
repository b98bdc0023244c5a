//! A model with its pose and its effects applied.

use std::sync::Arc;

use glam::Vec4;
use undula::mesh::Mesh;

use super::Material;
use crate::Error;

/// Meshes in world space, with normals.
#[derive(Debug, Default)]
pub struct Bake {
    /// One for each part of each object.
    pub parts: Vec<BakedPart>,
    /// What a mesh cannot carry, in words.
    pub left_out: Vec<Error>,
}

/// One mesh of a [`Bake`].
#[derive(Debug)]
pub struct BakedPart {
    /// Its object's name.
    pub name: String,
    /// Its vertices, with no skin or morphs left.
    pub mesh: Mesh,
    /// How it looks.
    pub material: Material,
    /// Where an effect paints over a texture, the colours of both together; else empty.
    pub flat_colors: Vec<Vec4>,
    /// Its object, and which of that object's parts it is unless it is liquid.
    pub(crate) source: (usize, Option<usize>),
    /// The originals of the vertices that were added to give it sharp normals.
    pub(crate) copied: Arc<[u32]>,
}

impl BakedPart {
    /// A mesh that is no part of any object's model.
    pub(crate) fn plain(name: &str, mesh: Mesh, material: Material) -> Self {
        BakedPart {
            name: name.to_owned(),
            mesh,
            material,
            flat_colors: Vec::new(),
            source: (0, None),
            copied: Arc::default(),
        }
    }
}
