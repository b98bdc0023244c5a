//! The tree of nodes.

use std::sync::Arc;

use ::gltf::json::{self, Index};
use glam::{Mat4, Quat, Vec3, Vec4};

use super::Document;
use crate::error::Fault;
use crate::model::Node;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";

pub(super) struct OrderedNode {
    pub(super) index: Index<json::Node>,
    /// Its parent's place in the order.
    pub(super) parent: Option<usize>,
    /// A node outside the scene may still be a joint.
    pub(super) is_shown: bool,
}

fn unit(rotation: Vec4) -> Quat {
    Quat::from_vec4(rotation.normalize_or(Vec4::W))
}

pub(super) fn named(name: &Option<String>) -> Option<Arc<str>> {
    name.as_deref().filter(|name| !name.is_empty()).map(Arc::from)
}

pub(super) fn node(source: &json::Node, parent: Option<usize>) -> Node {
    let from_matrix = source.matrix.map(|matrix| Mat4::from_cols_array(&matrix).to_scale_rotation_translation());
    let (scale, rotation, translation) = from_matrix.unwrap_or((
        source.scale.map_or(Vec3::ONE, Vec3::from),
        source.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
        source.translation.map_or(Vec3::ZERO, Vec3::from),
    ));
    Node { name: named(&source.name), parent, translation, rotation: unit(rotation.into()), scale, ..Node::default() }
}

impl Document<'_> {
    /// The nodes, each after its parent.
    pub(super) fn nodes_in_order(&self) -> Result<Vec<OrderedNode>, Fault> {
        let mut is_child = vec![false; self.root.nodes.len()];
        for &child in self.root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
            self.get(child, "node")?;
            if std::mem::replace(&mut is_child[child.value()], true) {
                return Err(format!("node {child} has two parents, or is part of a cycle").into());
            }
        }
        let scene = self.root.scene.map(|scene| self.get(scene, "scene")).transpose()?.or(self.root.scenes.first());
        let mut is_listed = vec![scene.is_none(); is_child.len()];
        for &top in scene.iter().flat_map(|scene| &scene.nodes) {
            self.get(top, "node")?;
            is_listed[top.value()] = true;
        }
        let tops = (0..is_child.len()).filter(|&node| !is_child[node]);
        let mut order: Vec<_> = tops
            .map(|node| OrderedNode { index: Index::new(node as u32), parent: None, is_shown: is_listed[node] })
            .collect();
        let mut next = 0;
        while let Some(&OrderedNode { index, is_shown, .. }) = order.get(next) {
            let child = |&index: &Index<_>| OrderedNode {
                index,
                parent: Some(next),
                is_shown: is_shown || is_listed[index.value()],
            };
            order.extend(self.get(index, "node")?.children.iter().flatten().map(child));
            next += 1;
        }
        // With one parent each, only a cycle and what hangs from it cannot be reached from a top.
        if order.len() < is_child.len() {
            return Err("its nodes form a cycle: one is its own ancestor".into());
        }
        Ok(order)
    }

    /// Where a node's mesh is repeated, as children of that node; `None` if it is drawn once.
    pub(super) fn instances(&self, source: &json::Node, parent: usize) -> Result<Option<Vec<Node>>, Fault> {
        let Some(extension) = source.extensions.as_ref().and_then(|extensions| extensions.others.get(INSTANCING))
        else {
            return Ok(None);
        };
        let list = |name: &str| -> Result<Vec<Vec4>, Fault> {
            let accessor = extension["attributes"][name].as_u64().map(|index| self.numbers(Index::new(index as u32)));
            Ok(accessor.transpose()?.iter().flat_map(|numbers| numbers.padded()).collect())
        };
        let (translations, rotations, scales) = (list("TRANSLATION")?, list("ROTATION")?, list("SCALE")?);
        let count = translations.len().max(rotations.len()).max(scales.len());
        crate::read::check_parts(count)?;
        let instance = |i: usize| Node {
            parent: Some(parent),
            translation: translations.get(i).map_or(Vec3::ZERO, |translation| translation.truncate()),
            rotation: unit(rotations.get(i).copied().unwrap_or(Vec4::W)),
            scale: scales.get(i).map_or(Vec3::ONE, |scale| scale.truncate()),
            ..Node::default()
        };
        Ok(Some((0..count).map(instance).collect()))
    }
}
