//! An object's node tree in a morph bake. Nodes keep their rigid motion as keys of their own.

use glam::Affine3A;
use undula::mesh::Mesh;

use super::{BakedPart, Clip};
use crate::model::Node;
use crate::scene::Object;

/// Keys in a second. They are small, so there can be many more than frames.
const KEY_RATE: f64 = 120.0;
const MOST_KEYS: f64 = 7200.0;

/// The object's own node, then its model's.
pub(super) fn at(object: &Object, time: f64) -> Vec<Node> {
    let (scale, rotation, translation) = object.placing(time);
    let own = Node { name: Some(object.name.clone()), translation, rotation, scale, ..Node::default() };
    let below = object
        .pose(time)
        .nodes
        .into_iter()
        .map(|node| Node { parent: Some(node.parent.map_or(0, |parent| parent + 1)), ..node });
    [own].into_iter().chain(below).collect()
}

/// The node that a part hangs from. A skin ignores its node, so a skinned part hangs from the object's.
pub(super) fn holder(object: &Object, part: &BakedPart) -> usize {
    part.source
        .1
        .map(|number| &object.model.parts[number])
        .filter(|part| part.skin.is_none())
        .map_or(0, |part| part.node + 1)
}

/// How many spans the keys divide the clip into.
pub(super) fn key_spans(clip: &Clip) -> usize {
    (clip.duration * KEY_RATE).ceil().min(MOST_KEYS) as usize
}

/// The nodes as a player blends them from their keys.
pub(super) fn played(clip: &Clip, object: &Object, seconds: f64) -> Vec<Node> {
    let step = clip.duration / key_spans(clip) as f64;
    let key = (seconds / step).floor().min(key_spans(clip) as f64 - 1.0);
    let [from, to] = [key, key + 1.0].map(|key| at(object, clip.options.start + key * step));
    let share = (seconds / step - key) as f32;
    let blend = |(from, to): (Node, Node)| Node {
        translation: from.translation.lerp(to.translation, share),
        rotation: from.rotation.slerp(to.rotation, share),
        scale: from.scale.lerp(to.scale, share),
        ..from
    };
    from.into_iter().zip(to).map(blend).collect()
}

/// A node that is scaled to nothing has no inverse, and shows nothing whatever its mesh holds.
pub(super) fn inverse(transform: Affine3A) -> Affine3A {
    Some(transform.inverse())
        .filter(Affine3A::is_finite)
        .unwrap_or(Affine3A::from_translation((-transform.translation).into()))
}

pub(super) fn moved(mut mesh: Mesh, transform: Affine3A) -> Mesh {
    if transform != Affine3A::IDENTITY && transform.is_finite() {
        mesh.transform(transform);
    }
    mesh
}
