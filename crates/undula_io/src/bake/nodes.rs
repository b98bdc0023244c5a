//! The nodes that an object has in a file.

use glam::Affine3A;

use crate::Scene;
use crate::model::{Model, Node};
use crate::scene::Object;

/// Where an object's own node and its model's are in its list of nodes.
#[derive(Clone, Copy)]
pub(super) struct NodeLayout {
    /// The node that has the object's name and transform. A lone model that is not moved has none, so that its
    /// hierarchy comes out as it went in.
    pub(super) own: Option<usize>,
    /// The first of the model's nodes.
    pub(super) first: usize,
}

impl NodeLayout {
    pub(super) fn of(scene: &Scene, index: usize) -> Self {
        let object = &scene.objects[index];
        let model = &object.model;
        let is_placed = object.moves() || object.transform(0.0) != Affine3A::IDENTITY;
        if model.nodes == [Node::default()] && model.animations.is_empty() {
            // One bare mesh, whose node can be the object's.
            NodeLayout { own: Some(0), first: 0 }
        } else if is_placed || scene.objects.len() > 1 || object.vessel.is_some() || has_scattered_joints(model) {
            NodeLayout { own: Some(0), first: 1 }
        } else {
            NodeLayout { own: None, first: 0 }
        }
    }

    /// The object's nodes at `time`, given its model's.
    pub(super) fn nodes(self, object: &Object, of_model: Vec<Node>, time: f64) -> Vec<Node> {
        if self.own.is_none() {
            return of_model;
        }
        let (scale, rotation, translation) = object.placing(time);
        let mut nodes =
            vec![Node { name: Some(object.name.as_str().into()), translation, rotation, scale, ..Node::default() }];
        if self.first > 0 {
            for node in of_model {
                nodes.push(Node { parent: Some(node.parent.map_or(0, |parent| parent + 1)), ..node });
            }
        }
        nodes
    }
}

/// Whether a skin's joints have no node above them all, which glTF demands.
fn has_scattered_joints(model: &Model) -> bool {
    let mut tops = Vec::<usize>::new();
    for (index, node) in model.nodes.iter().enumerate() {
        tops.push(node.parent.map_or(index, |parent| tops[parent]));
    }
    model.skins.iter().any(|skin| skin.joints.windows(2).any(|pair| tops[pair[0].0] != tops[pair[1].0]))
}
