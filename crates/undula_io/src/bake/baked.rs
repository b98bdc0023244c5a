//! A scene with its poses and its effects applied.

use std::sync::Arc;

use glam::Vec4;
use undula::mesh::Mesh;

use crate::Error;
use crate::losses::{Carrier, Features};
use crate::model::{Material, MeshInfo, Node};

/// Meshes in world space, with normals.
#[derive(Debug, Default)]
pub struct Bake {
    /// One for each part of each object.
    pub parts: Vec<BakedPart>,
    /// What even a GLB cannot carry, in words. [`losses`](Self::losses) has the same for any format.
    pub left_out: Vec<Error>,
    /// The nodes of all objects, as they are posed. Each comes after its parent.
    pub(crate) nodes: Vec<Node>,
    pub(crate) copyrights: Vec<String>,
    /// For each object.
    pub(crate) features: Vec<Features>,
}

/// One mesh of a [`Bake`].
#[derive(Clone, Debug)]
pub struct BakedPart {
    /// Its node's name, or else its object's.
    pub name: String,
    /// Its vertices, with no skin or morphs left.
    pub mesh: Mesh,
    /// How it looks.
    pub material: Material,
    /// Where an effect paints over a texture, the colours of both together; else empty.
    pub flat_colors: Vec<Vec4>,
    /// The node that it hangs from.
    pub(crate) node: usize,
    pub(crate) info: Option<Arc<MeshInfo>>,
    /// Which of its model's parts it is, unless it is liquid.
    pub(crate) source: Option<usize>,
    /// The originals of the vertices that were added to give it sharp normals.
    pub(crate) copied: Arc<[u32]>,
}

impl Bake {
    /// What a file of this kind cannot carry, in words.
    pub fn losses(&self, carrier: Carrier) -> Vec<Error> {
        self.features.iter().flat_map(|features| features.lost_by(carrier)).collect()
    }

    /// Adds another bake's objects.
    pub(super) fn append(&mut self, other: Bake) {
        let first = self.nodes.len();
        self.parts.extend(other.parts.into_iter().map(|part| BakedPart { node: first + part.node, ..part }));
        for node in other.nodes {
            self.nodes.push(Node { parent: node.parent.map(|parent| first + parent), ..node });
        }
        self.copyrights.extend(other.copyrights);
        self.features.extend(other.features);
    }
}

impl BakedPart {
    /// A mesh that is no part of any object's model.
    pub(crate) fn plain(name: &str, mesh: Mesh, material: Material) -> Self {
        BakedPart {
            name: name.to_owned(),
            mesh,
            material,
            flat_colors: Vec::new(),
            node: 0,
            info: None,
            source: None,
            copied: Arc::default(),
        }
    }
}
