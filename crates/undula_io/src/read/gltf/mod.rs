//! glTF and GLB. The `gltf` crate parses the document; every index into it is checked here, as it is followed.

mod accessor;
mod document;
mod glossy;
mod images;
mod material;
mod meshopt;
mod nodes;
mod primitive;
mod quantized;
mod unread;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use ::gltf::json::validation::Checked;
use ::gltf::json::{self, Index};
use glam::{Affine3A, Mat4};
use undula::mesh::Influence;

use super::Notes;
use crate::error::Fault;
use crate::input::Opened;
use crate::model::{Animation, Channel, Interpolation, Material, MeshInfo, Model, Part, Property, Skin};
use document::{Document, items, valid};
use nodes::OrderedNode;
use quantized::Dequantized;

pub(super) fn read(file: Opened, path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let document = Document::open(file, path, notes)?;
    let order = document.nodes_in_order()?;
    let places: HashMap<usize, usize> =
        order.iter().enumerate().map(|(place, node)| (node.index.value(), place)).collect();
    document.check_stated_triangles(&order)?;
    let file = Arc::new(document.gltf_file(notes));
    let materials: Vec<Material> =
        items(&document.raw["materials"]).iter().map(|json| material::material(json.clone(), &file)).collect();
    let mut dequantized = Dequantized::default();

    let copyright = document.raw["copyright"].as_str().map(str::to_owned);
    let mut model = Model { copyright, unread: document.unread.clone(), ..Model::default() };
    for &OrderedNode { index, parent, .. } in &order {
        let extras = document.extras("nodes", index.value()).map(Arc::new);
        model.nodes.push(crate::model::Node { extras, ..nodes::node(document.get(index, "node")?, parent) });
    }
    let (mut meshes, mut skins, mut triangles) = (HashMap::new(), HashMap::new(), 0);
    for (place, node) in order.iter().enumerate().filter(|(_, node)| node.is_shown) {
        let source = document.get(node.index, "node")?;
        let Some(index) = source.mesh else { continue };
        let mesh = document.get(index, "mesh")?;
        model.nodes[place].weights = source.weights.clone().or(mesh.weights.clone()).unwrap_or_default();
        let parts: &Vec<Part> = match meshes.entry(index.value()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => {
                let parts = document.parts(index, &materials, &mut dequantized);
                entry.insert(parts.map_err(|cause| format!("mesh {index}: {cause}"))?)
            }
        };
        if let Some(skin) = source.skin.filter(|skin| !skins.contains_key(&skin.value())) {
            skins.insert(skin.value(), model.skins.len());
            model.skins.push(document.skin(skin, &places)?);
        }
        let skin = source.skin.map(|skin| skins[&skin.value()]).map(|skin| (skin, &model.skins[skin]));
        let holders = document.instances(source, place)?.map_or(place..place + 1, |instances| {
            let first = model.nodes.len();
            let weights = model.nodes[place].weights.clone();
            model.nodes.extend(
                instances.into_iter().map(|instance| crate::model::Node { weights: weights.clone(), ..instance }),
            );
            first..model.nodes.len()
        });
        triangles += holders.len() * parts.iter().map(|part| part.mesh.triangles.len()).sum::<usize>();
        super::check_triangles(triangles)?;
        super::check_parts(model.nodes.len().max(model.parts.len() + holders.len() * parts.len()))?;
        for part in parts {
            let part = skinned(part, skin)?;
            model.parts.extend(holders.clone().map(|node| Part { node, ..part.clone() }));
        }
    }
    let animations = document.root.animations.iter().enumerate();
    model.animations = animations
        .map(|(i, source)| document.animation(i, source, &places).map_err(|cause| format!("animation {i}: {cause}")))
        .collect::<Result<_, _>>()?;
    Ok(model)
}

/// A part is skinned only if it has both weights and a skin.
fn skinned(part: &Part, skin: Option<(usize, &Skin)>) -> Result<Part, Fault> {
    let mut part = part.clone();
    let pairs = part.mesh.influence_sets().flatten().flat_map(Influence::pairs);
    match (pairs.filter(|pair| pair.1 > 0.0).map(|pair| pair.0).max(), skin) {
        (Some(joint), Some((_, skin))) if usize::from(joint) >= skin.joints.len() => {
            return Err(format!("a vertex uses joint {joint}, but its skin has only {}", skin.joints.len()).into());
        }
        (Some(_), Some((index, _))) => part.skin = Some(index),
        _ if part.mesh.influences.is_empty() => {}
        _ => {
            let mesh = Arc::make_mut(&mut part.mesh);
            mesh.influences.clear();
            mesh.more_influences.clear();
        }
    }
    Ok(part)
}

impl Document<'_> {
    /// Refuses a model that is past the limit by what its accessors say, before any of them is read.
    fn check_stated_triangles(&self, order: &[OrderedNode]) -> Result<(), Fault> {
        let mut counts = Vec::new();
        for mesh in &self.root.meshes {
            let mut count = 0usize;
            for primitive in mesh.primitives.iter().filter(|primitive| primitive::has_surface(primitive)) {
                let corners =
                    primitive.indices.unwrap_or(primitive.attributes[&Checked::Valid(json::mesh::Semantic::Positions)]);
                let stated = self.root.get(corners).map_or(0, |accessor| accessor.count.0 as usize);
                count = count.saturating_add(stated / 3);
            }
            counts.push(count);
        }
        let meshes = order.iter().filter(|node| node.is_shown).filter_map(|node| self.root.get(node.index)?.mesh);
        super::check_triangles(
            meshes.filter_map(|mesh| counts.get(mesh.value())).fold(0, |sum, &n| sum.saturating_add(n)),
        )
    }

    fn parts(
        &self,
        index: Index<json::Mesh>,
        materials: &[Material],
        dequantized: &mut Dequantized,
    ) -> Result<Vec<Part>, Fault> {
        let source = self.get(index, "mesh")?;
        let info =
            Arc::new(MeshInfo { name: nodes::named(&source.name), extras: self.extras("meshes", index.value()) });
        let mut parts = Vec::new();
        for primitive in source.primitives.iter().filter(|primitive| primitive::has_surface(primitive)) {
            let mut mesh = self.primitive(primitive)?;
            let material = match primitive.material {
                Some(index) => {
                    let material = materials.get(index.value()).ok_or(format!("material {index} does not exist"))?;
                    dequantized.apply(self, primitive, &mut mesh, material)
                }
                None => Material::plain(&mesh),
            };
            parts.push(Part { info: Some(info.clone()), ..Part::new(mesh, material)? });
        }
        Ok(parts)
    }

    fn skin(&self, index: Index<json::Skin>, places: &HashMap<usize, usize>) -> Result<Skin, Fault> {
        let skin = self.get(index, "skin")?;
        let binds = skin
            .inverse_bind_matrices
            .map(|binds| self.numbers(binds))
            .transpose()?
            .map_or_else(Vec::new, |binds| binds.values);
        if !binds.iter().all(|number| number.is_finite()) {
            return Err(format!("skin {index}: its bind matrices are not finite").into());
        }
        let mut binds = binds.as_chunks().0.iter().map(|matrix| Affine3A::from_mat4(Mat4::from_cols_array(matrix)));
        let joint = |node: &Index<json::Node>| {
            let place =
                places.get(&node.value()).ok_or(format!("skin {index}: its joint, node {node}, does not exist"))?;
            Ok((*place, binds.next().unwrap_or_default()))
        };
        Ok(Skin {
            name: nodes::named(&skin.name),
            joints: skin.joints.iter().map(joint).collect::<Result<_, Fault>>()?,
        })
    }

    fn animation(
        &self,
        index: usize,
        source: &json::Animation,
        places: &HashMap<usize, usize>,
    ) -> Result<Animation, Fault> {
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
            let values_per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
            if channel.times.is_empty()
                || !channel.values.len().is_multiple_of(values_per_key * channel.times.len())
                || !is_finite
                || !channel.times.is_sorted()
                || width.is_some_and(|width| width != channel.width())
            {
                return Err("a channel's times and values do not match, are out of order, or are not finite".into());
            }
            channels.push(channel);
        }
        Ok(Animation {
            name: source.name.clone().filter(|name| !name.is_empty()).unwrap_or(index.to_string()),
            channels,
            extras: self.extras("animations", index),
        })
    }
}
