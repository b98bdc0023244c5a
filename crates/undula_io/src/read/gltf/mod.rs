//! glTF and GLB. The `gltf` crate parses the document; every index into it is checked here, as it is followed.

mod accessor;
mod material;
mod primitive;

use std::collections::HashMap;
use std::path::Path;

use ::gltf::json::validation::Checked;
use ::gltf::json::{self, Index, Root, root::Get};
use base64::Engine;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use undula::mesh::MAX_TRIANGLES;

use crate::error::Fault;
use crate::model::{Animation, Channel, Interpolation, Material, Model, Node, Part, Property, Skin};

/// Extensions that change what the bytes mean, and that are understood. Those of materials and lights are safe to pass over.
const UNDERSTOOD: [&str; 3] = [primitive::DRACO, "KHR_mesh_quantization", "KHR_texture_transform"];

/// A node, and its parent's place in the order.
type OrderedNode = (Index<json::Node>, Option<usize>);

struct Document<'a> {
    path: &'a Path,
    root: Root,
    buffers: Vec<Vec<u8>>,
}

pub(super) fn read(bytes: &[u8], path: &Path, notes: &mut super::Notes) -> Result<Model, Fault> {
    let document = Document::open(bytes, path)?;
    let materials = document.materials(&mut notes.warnings);
    let uris = document
        .root
        .buffers
        .iter()
        .map(|buffer| &buffer.uri)
        .chain(document.root.images.iter().map(|image| &image.uri));
    notes.files.extend(uris.flatten().filter(|uri| !uri.starts_with("data:")).map(|uri| document.file(uri)));
    let order = document.nodes_in_order()?;
    let places: HashMap<usize, usize> =
        order.iter().enumerate().map(|(place, (node, _))| (node.value(), place)).collect();

    let (mut model, mut triangles) = (Model::default(), 0);
    let mut meshes = HashMap::new();
    for (place, &(index, parent)) in order.iter().enumerate() {
        let source = document.get(index, "node")?;
        let mut node = node(source, parent);
        if let Some(index) = source.mesh {
            let mesh = document.get(index, "mesh")?;
            node.weights = source.weights.clone().or(mesh.weights.clone()).unwrap_or_default();
            if let std::collections::hash_map::Entry::Vacant(entry) = meshes.entry(index.value()) {
                entry.insert(document.parts(mesh, &materials).map_err(|cause| format!("mesh {index}: {cause}"))?);
            }
            let skin = source.skin.map(|skin| document.skin(skin, &places)).transpose()?;
            for part in &meshes[&index.value()] {
                triangles += part.mesh.triangles.len();
                model.parts.push(placed(part, place, skin.as_ref().map(|skin| (model.skins.len(), skin)))?);
            }
            model.skins.extend(skin);
        }
        if triangles > MAX_TRIANGLES {
            return Err(format!("it draws more than the limit of {MAX_TRIANGLES} triangles").into());
        }
        model.nodes.push(node);
    }
    let animations = document.root.animations.iter().enumerate();
    model.animations = animations
        .map(|(i, source)| document.animation(source, &places).map_err(|cause| format!("animation {i}: {cause}")))
        .collect::<Result<_, _>>()?;
    Ok(model)
}

fn node(source: &json::Node, parent: Option<usize>) -> Node {
    let from_matrix = source.matrix.map(|matrix| Mat4::from_cols_array(&matrix).to_scale_rotation_translation());
    let (scale, rotation, translation) = from_matrix.unwrap_or((
        source.scale.map_or(Vec3::ONE, Vec3::from),
        source.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
        source.translation.map_or(Vec3::ZERO, Vec3::from),
    ));
    Node {
        parent,
        translation,
        rotation: Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W)),
        scale,
        weights: Vec::new(),
    }
}

/// The part at a node. It is skinned only if it has both weights and a skin.
fn placed(part: &Part, node: usize, skin: Option<(usize, &Skin)>) -> Result<Part, Fault> {
    let mut part = Part { node, ..part.clone() };
    let moving = |influence: &undula::mesh::Influence| {
        influence.joints.into_iter().zip(influence.weights).filter(|pair| pair.1 > 0.0).map(|pair| pair.0).max()
    };
    match (part.mesh.influences.iter().filter_map(moving).max(), skin) {
        (Some(joint), Some((_, skin))) if usize::from(joint) >= skin.joints.len() => {
            return Err(format!("a vertex uses joint {joint}, but its skin has only {}", skin.joints.len()).into());
        }
        (Some(_), Some((index, _))) => part.skin = Some(index),
        _ if part.mesh.influences.is_empty() => {}
        _ => std::sync::Arc::make_mut(&mut part.mesh).influences.clear(),
    }
    Ok(part)
}

fn valid<T: Copy>(value: Checked<T>, what: &str) -> Result<T, Fault> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(format!("unknown {what}").into()),
    }
}

impl<'a> Document<'a> {
    fn open(bytes: &[u8], path: &'a Path) -> Result<Self, Fault> {
        let (text, mut embedded) = if bytes.starts_with(b"glTF") {
            let declared = bytes
                .get(8..)
                .and_then(|rest| rest.first_chunk())
                .map_or(0, |length| u32::from_le_bytes(*length) as usize);
            if !(20..=bytes.len()).contains(&declared) {
                return Err(format!(
                    "it is cut short or damaged: it has {} bytes, and its header says {declared}",
                    bytes.len()
                )
                .into());
            }
            let glb = ::gltf::Glb::from_slice(&bytes[..declared])?;
            (glb.json, glb.bin)
        } else {
            (super::without_mark(bytes).into(), None)
        };
        let mut document = Document { path, root: Root::from_slice(&text)?, buffers: Vec::new() };
        let is_needed = |name: &&String| {
            !(UNDERSTOOD.contains(&name.as_str())
                || name.starts_with("KHR_materials_")
                || name.starts_with("KHR_lights_"))
        };
        if let Some(name) = document.root.extensions_required.iter().find(is_needed) {
            return Err(
                format!("it requires {name}, which Undula cannot read; export it without that extension").into()
            );
        }
        let buffer = |buffer: &json::Buffer| match &buffer.uri {
            Some(uri) => document.fetch(uri),
            None => Ok(embedded.take().unwrap_or_default().into_owned()),
        };
        document.buffers = document.root.buffers.iter().map(buffer).collect::<Result<_, _>>()?;
        Ok(document)
    }

    fn get<T>(&self, index: Index<T>, what: &str) -> Result<&T, Fault>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("{what} {index} does not exist").into())
    }

    /// The bytes of a data URI or of a file beside the model. Nothing is ever downloaded.
    fn fetch(&self, uri: &str) -> Result<Vec<u8>, Fault> {
        if let Some((_, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            return Ok(base64::prelude::BASE64_STANDARD.decode(data)?);
        }
        if uri.contains("://") {
            return Err(format!("{uri} is not a local file").into());
        }
        Ok(super::bytes(&self.file(uri))?)
    }

    fn file(&self, uri: &str) -> std::path::PathBuf {
        super::beside(self.path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
    }

    /// The shown scene's nodes, each after its parent.
    fn nodes_in_order(&self) -> Result<Vec<OrderedNode>, Fault> {
        let mut is_child = vec![false; self.root.nodes.len()];
        for &child in self.root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
            self.get(child, "node")?;
            is_child[child.value()] = true;
        }
        let scene = self.root.scene.map(|scene| self.get(scene, "scene")).transpose()?.or(self.root.scenes.first());
        let tops = (0..).zip(&is_child).filter(|(_, is_child)| !**is_child).map(|(node, _)| Index::new(node));
        let mut order: Vec<_> = scene
            .map_or_else(|| tops.collect(), |scene| scene.nodes.clone())
            .into_iter()
            .map(|node| (node, None))
            .collect();
        let (mut seen, mut next) = (vec![false; is_child.len()], 0);
        while let Some(&(index, _)) = order.get(next) {
            let children = self.get(index, "node")?.children.iter().flatten();
            if std::mem::replace(&mut seen[index.value()], true) {
                return Err(format!("node {index} is its own ancestor, or has two parents").into());
            }
            order.extend(children.map(|&child| (child, Some(next))));
            next += 1;
        }
        Ok(order)
    }

    fn parts(&self, mesh: &json::Mesh, materials: &[Material]) -> Result<Vec<Part>, Fault> {
        let part = |primitive: &json::mesh::Primitive| {
            let mesh = self.primitive(primitive)?;
            let material = match primitive.material {
                Some(index) => materials.get(index.value()).ok_or(format!("material {index} does not exist"))?.clone(),
                None => Material::plain(&mesh),
            };
            Ok(Part::new(mesh, material)?)
        };
        mesh.primitives.iter().map(part).collect()
    }

    fn skin(&self, index: Index<json::Skin>, places: &HashMap<usize, usize>) -> Result<Skin, Fault> {
        let skin = self.get(index, "skin")?;
        let binds = skin
            .inverse_bind_matrices
            .map(|binds| self.numbers(binds))
            .transpose()?
            .map_or_else(Vec::new, |binds| binds.values);
        let mut binds = binds.as_chunks().0.iter().map(|matrix| Affine3A::from_mat4(Mat4::from_cols_array(matrix)));
        let joint = |node: &Index<json::Node>| {
            let place = places
                .get(&node.value())
                .ok_or(format!("skin {index}: its joint, node {node}, is not in the scene"))?;
            Ok((*place, binds.next().unwrap_or_default()))
        };
        Ok(Skin { joints: skin.joints.iter().map(joint).collect::<Result<_, Fault>>()? })
    }

    fn animation(&self, source: &json::Animation, places: &HashMap<usize, usize>) -> Result<Animation, Fault> {
        use json::animation as source_kind;
        let mut channels = Vec::new();
        for channel in &source.channels {
            let (Some(&node), Checked::Valid(path)) = (places.get(&channel.target.node.value()), channel.target.path)
            else {
                continue;
            };
            let sampler = source.samplers.get(channel.sampler.value()).ok_or("a channel's sampler does not exist")?;
            let (property, width) = match path {
                source_kind::Property::Translation => (Property::Translation, Some(3)),
                source_kind::Property::Rotation => (Property::Rotation, Some(4)),
                source_kind::Property::Scale => (Property::Scale, Some(3)),
                source_kind::Property::MorphTargetWeights => (Property::Weights, None),
            };
            let interpolation = match valid(sampler.interpolation, "interpolation")? {
                source_kind::Interpolation::Step => Interpolation::Step,
                source_kind::Interpolation::Linear => Interpolation::Linear,
                source_kind::Interpolation::CubicSpline => Interpolation::Cubic,
            };
            let (times, values) = (self.numbers(sampler.input)?.values, self.numbers(sampler.output)?.values);
            let channel = Channel { node, property, interpolation, times, values };
            let is_finite = channel.times.iter().chain(&channel.values).all(|number| number.is_finite());
            if channel.times.is_empty() || !is_finite || width.is_some_and(|width| width != channel.width()) {
                return Err("a channel's times and values do not match, or are not finite".into());
            }
            channels.push(channel);
        }
        Ok(Animation { name: source.name.clone().unwrap_or_default(), channels })
    }
}
