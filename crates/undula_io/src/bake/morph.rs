//! A clip as a GLB with a morph target for each frame.

use std::path::Path;

use glam::Vec3;
use serde_json::{Value, json};
use undula::mesh::Mesh;

use super::clip::Progress;
use super::measure::Measured;
use super::{BakedPart, Clip, nodes};
use crate::model::Node;
use crate::write::glb::Document;
use crate::{Error, Output};

pub(super) fn save(
    clip: &mut Clip,
    frames: usize,
    measured: &Measured,
    output: &Path,
    progress: Progress,
) -> Result<(), Error> {
    let mut document = Document::default();
    let bases = bases(clip, measured)?;
    let mut targets = vec![Vec::new(); bases.len()];
    for frame in 0..frames {
        progress(frame as f32 / frames as f32)?;
        for (part, mesh) in local_meshes(clip, clip.time_of(frame as f64, frames))?
            .iter()
            .enumerate()
            .filter(|(part, _)| measured.varies[*part])
        {
            targets[part].push(target(
                &mut document,
                &bases[part],
                mesh,
                clip.first.parts[part].material.normal_map.is_some(),
            ));
        }
    }
    let mut meshes = Vec::new();
    for ((part, base), targets) in clip.first.parts.iter().zip(bases).zip(targets) {
        let mesh = Mesh { colors: part.mesh.colors.clone(), ..base };
        let mut entry = json!({ "name": part.name, "primitives": [document.primitive(part, &mesh).map_err(|cause| Error::in_file(output, cause))?] });
        if !targets.is_empty() {
            entry["weights"] = json!(one_hot(0, frames).collect::<Vec<_>>());
            entry["extras"] =
                json!({ "targetNames": (0..frames).map(|frame| format!("frame_{frame}")).collect::<Vec<_>>() });
            entry["primitives"][0]["targets"] = json!(targets);
        }
        meshes.push(document.push("meshes", entry));
    }

    let mut tree = Tree { clip, document, samplers: Vec::new(), channels: Vec::new(), key_times: None };
    let weights = measured.varies.contains(&true).then(|| tree.weights(frames));
    let placed: Vec<_> = clip
        .first
        .parts
        .iter()
        .zip(meshes)
        .zip(&measured.varies)
        .map(|((part, mesh), &varies)| (part, mesh, weights.filter(|_| varies)))
        .collect();
    let roots = placed.chunk_by(|a, b| a.0.source.0 == b.0.source.0).map(|parts| tree.object(parts)).collect();
    let Tree { mut document, samplers, channels, .. } = tree;
    if !channels.is_empty() {
        document.push("animations", json!({ "name": "undula", "samplers": samplers, "channels": channels }));
    }
    Output::write(output, |out| document.finish(roots, out))
}

fn one_hot(hot: usize, count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |i| f32::from(i == hot))
}

/// Each part in the space of its node.
fn local_meshes(clip: &mut Clip, seconds: f64) -> Result<Vec<Mesh>, Error> {
    Ok(clip
        .meshes(seconds)?
        .into_iter()
        .zip(clip.places(seconds, false))
        .map(|(mesh, place)| nodes::moved(mesh, nodes::inverse(place)))
        .collect())
}

/// What targets are offsets from. The shape at rest keeps them sparse; a skinned one may lie far from where it is drawn.
fn bases(clip: &mut Clip, measured: &Measured) -> Result<Vec<Mesh>, Error> {
    let mut meshes = local_meshes(clip, 0.0)?;
    for ((mesh, part), _) in
        meshes.iter_mut().zip(&clip.first.parts).zip(&measured.varies).filter(|(_, varies)| **varies)
    {
        let source = part.source.1.map(|number| &clip.scene.objects[part.source.0].model.parts[number]);
        if let Some(rest) = source.filter(|source| source.skin.is_none()).map(|source| &source.mesh) {
            (mesh.positions, mesh.normals, mesh.tangents) =
                (rest.positions.clone(), rest.normals.clone(), rest.tangents.clone());
        }
    }
    Ok(meshes)
}

fn target(document: &mut Document, base: &Mesh, frame: &Mesh, with_tangents: bool) -> Value {
    let offsets = |from: &[Vec3], to: &[Vec3], least: f32| -> Vec<Vec3> {
        from.iter()
            .zip(to)
            .map(|(from, to)| if to.abs_diff_eq(*from, least) { Vec3::ZERO } else { to - from })
            .collect()
    };
    let mut target = json!({
        "POSITION": document.offsets(&offsets(&base.positions, &frame.positions, 5e-7 * base.bounds().size())),
        "NORMAL": document.offsets(&offsets(&base.normals, &frame.normals, 1e-5)),
    });
    if with_tangents && !base.tangents.is_empty() {
        let [from, to] =
            [base, frame].map(|mesh| mesh.tangents.iter().map(|tangent| tangent.truncate()).collect::<Vec<_>>());
        target["TANGENT"] = json!(document.offsets(&offsets(&from, &to, 1e-5)));
    }
    target
}

/// Writes nodes and their animation.
struct Tree<'a> {
    clip: &'a Clip<'a>,
    document: Document,
    samplers: Vec<Value>,
    channels: Vec<Value>,
    key_times: Option<usize>,
}

impl Tree<'_> {
    fn times(&mut self, spans: usize) -> usize {
        let times: Vec<f32> = (0..=spans).map(|key| (self.clip.duration * key as f64 / spans as f64) as f32).collect();
        self.document.numbers(&times, 1, true)
    }

    fn sampler(&mut self, times: usize, values: &[f32], width: usize) -> usize {
        self.samplers.push(
            json!({ "input": times, "output": self.document.numbers(values, width, false), "interpolation": "LINEAR" }),
        );
        self.samplers.len() - 1
    }

    /// Fades each frame into the next.
    fn weights(&mut self, frames: usize) -> usize {
        let spans = self.clip.spans(frames);
        let (times, weights): (_, Vec<f32>) =
            (self.times(spans), (0..=spans).flat_map(|key| one_hot(key % frames, frames)).collect());
        self.sampler(times, &weights, 1)
    }

    fn animate(&mut self, node: usize, path: &str, sampler: usize) {
        self.channels.push(json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    }

    /// Takes each part with its mesh and the sampler of its weights. Returns the object's node.
    fn object(&mut self, parts: &[(&BakedPart, usize, Option<usize>)]) -> usize {
        let (clip, spans) = (self.clip, nodes::key_spans(self.clip));
        let object = &clip.scene.objects[parts[0].0.source.0];
        let moves = object.moves() || object.animation.is_some();
        let key = |key: usize| nodes::at(object, clip.options.start + clip.duration * key as f64 / spans as f64);
        let keys: Vec<Vec<Node>> = (0..=if moves { spans } else { 0 }).map(key).collect();
        let first = self.document.count("nodes");
        let mut entries: Vec<Value> =
            (0..keys[0].len()).map(|node| self.node(first + node, keys.iter().map(|key| &key[node]))).collect();
        let mut parents: Vec<Option<usize>> = keys[0].iter().map(|node| node.parent).collect();
        for &(part, mesh, weights) in parts {
            let mut holder = nodes::holder(object, part);
            // A node has one mesh, and the object's own node none.
            if holder == 0 || !entries[holder]["mesh"].is_null() {
                parents.push(Some(holder));
                entries.push(json!({ "name": format!("{} mesh {mesh}", part.name) }));
                holder = entries.len() - 1;
            }
            entries[holder]["mesh"] = json!(mesh);
            weights.into_iter().for_each(|sampler| self.animate(first + holder, "weights", sampler));
        }
        let mut children = vec![Vec::new(); entries.len()];
        parents
            .iter()
            .enumerate()
            .for_each(|(node, parent)| parent.iter().for_each(|&parent| children[parent].push(first + node)));
        for (mut entry, children) in entries.into_iter().zip(children) {
            if !children.is_empty() {
                entry["children"] = json!(children);
            }
            self.document.push("nodes", entry);
        }
        first
    }

    fn node<'n>(&mut self, index: usize, keys: impl Iterator<Item = &'n Node> + Clone) -> Value {
        let mut entry =
            json!({ "name": keys.clone().find_map(|node| node.name.clone()).unwrap_or(format!("node {index}")) });
        // Of a rotation's two quaternions, each key takes the one nearer to the last.
        let rotations = keys.clone().scan(glam::Quat::IDENTITY, |last, node| {
            *last = node.rotation.normalize() * last.dot(node.rotation).signum();
            Some(last.to_array())
        });
        let tracks: [(&str, usize, Vec<f32>); 3] = [
            ("translation", 3, keys.clone().flat_map(|node| node.translation.to_array()).collect()),
            ("rotation", 4, rotations.flatten().collect()),
            ("scale", 3, keys.flat_map(|node| node.scale.to_array()).collect()),
        ];
        for (path, width, values) in tracks {
            entry[path] = json!(values[..width]);
            if values.chunks(width).any(|key| *key != values[..width]) {
                let times = self.key_times.unwrap_or_else(|| self.times(nodes::key_spans(self.clip)));
                self.key_times = Some(times);
                let sampler = self.sampler(times, &values, width);
                self.animate(index, path, sampler);
            }
        }
        entry
    }
}
