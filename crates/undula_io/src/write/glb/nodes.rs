//! Trees of nodes, and the meshes that hang from them.

use glam::{Affine3A, Quat, Vec3};
use serde_json::{Value, json};

use super::{Document, group_by_node};
use crate::bake::BakedPart;
use crate::error::Fault;
use crate::model::{Node, Pose};

/// One of the document's meshes, on one of a list of nodes.
pub(crate) struct Attachment {
    pub(crate) node: usize,
    pub(crate) mesh: usize,
    pub(crate) skin: Option<usize>,
    /// Of its morph targets, where they are not the mesh's own.
    pub(crate) weights: Vec<f32>,
}

/// Where a list of nodes has gone in the document.
pub(crate) struct Tree {
    /// The nodes that have no parent.
    pub(crate) roots: Vec<usize>,
    /// For each attachment, the node that has it.
    pub(crate) holders: Vec<usize>,
}

impl Document {
    /// Adds nodes that each come after their parent. They keep their order, from the present count of nodes on.
    pub(crate) fn tree(&mut self, nodes: &[Node], attachments: &[Attachment]) -> Tree {
        let first = self.count("nodes");
        let mut nodes = nodes.to_vec();
        let mut attached: Vec<Option<&Attachment>> = vec![None; nodes.len()];
        let mut holders = Vec::new();
        for attachment in attachments {
            let mut holder = attachment.node;
            // A node has one mesh.
            if attached[holder].is_some() {
                nodes.push(Node { parent: Some(holder), ..Node::default() });
                attached.push(None);
                holder = nodes.len() - 1;
            }
            attached[holder] = Some(attachment);
            holders.push(first + holder);
        }
        let mut children = vec![Vec::new(); nodes.len()];
        let mut roots = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            node.parent.map_or(&mut roots, |parent| &mut children[parent]).push(first + index);
        }
        for (index, (node, children)) in nodes.iter().zip(children).enumerate() {
            let mut entry = entry(node, first + index);
            if !children.is_empty() {
                entry["children"] = json!(children);
            }
            if let Some(Attachment { mesh, skin, weights, .. }) = attached[index] {
                entry["mesh"] = json!(mesh);
                if let Some(skin) = skin {
                    entry["skin"] = json!(skin);
                }
                if !weights.is_empty() {
                    entry["weights"] = json!(weights);
                }
            }
            self.push("nodes", entry);
        }
        Tree { roots, holders }
    }

    /// Adds parts whose vertices are in world space, and returns the top nodes. `amend` may add to each part's primitive.
    ///
    /// The nodes at and above the parts lose their transforms. The rest, such as sockets, stay where they are.
    pub(crate) fn still(
        &mut self,
        nodes: &[Node],
        parts: &[BakedPart],
        mut amend: impl FnMut(&mut Document, usize, &mut Value) -> Result<(), Fault>,
    ) -> Result<Vec<usize>, Fault> {
        let mut attachments = Vec::new();
        for group in group_by_node(parts, |_| None) {
            let mut primitives = Vec::new();
            for &index in &group {
                let mut primitive = self.primitive(&parts[index], &parts[index].mesh)?;
                amend(self, index, &mut primitive)?;
                primitives.push(primitive);
            }
            let part = &parts[group[0]];
            let mesh = self.mesh(part, primitives, None);
            attachments.push(Attachment { node: part.node, mesh, skin: None, weights: Vec::new() });
        }

        let Pose { mut nodes, transforms } = Pose::of(nodes.to_vec());
        let mut holds_parts = vec![false; nodes.len()];
        for part in parts {
            holds_parts[part.node] = true;
        }
        for index in (0..nodes.len()).rev() {
            if let Some(parent) = nodes[index].parent {
                holds_parts[parent] |= holds_parts[index];
            }
        }
        for (index, node) in nodes.iter_mut().enumerate() {
            if holds_parts[index] {
                set_transform(node, Affine3A::IDENTITY);
            } else if node.parent.is_some_and(|parent| holds_parts[parent]) {
                set_transform(node, transforms[index]);
            }
        }
        Ok(self.tree(&nodes, &attachments).roots)
    }
}

fn set_transform(node: &mut Node, transform: Affine3A) {
    let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(transform.matrix3.col(axis)));
    node.translation = transform.translation.into();
    node.scale = Vec3::new(x.length() * x.dot(y.cross(z)).signum(), y.length(), z.length());
    // A scale of zero leaves no rotation to find.
    let rotation = Quat::from_rotation_axes(x / node.scale.x, y / node.scale.y, z / node.scale.z);
    node.rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
}

fn entry(node: &Node, index: usize) -> Value {
    // Engines find what an animation moves by its name.
    let mut entry = json!({ "name": node.name.as_deref().map_or(format!("node {index}"), str::to_owned) });
    if node.translation != Vec3::ZERO {
        entry["translation"] = json!(node.translation.to_array());
    }
    if node.rotation != Quat::IDENTITY {
        entry["rotation"] = json!(node.rotation.normalize().to_array());
    }
    if node.scale != Vec3::ONE {
        entry["scale"] = json!(node.scale.to_array());
    }
    if let Some(extras) = &node.extras {
        entry["extras"] = Value::clone(extras);
    }
    entry
}
