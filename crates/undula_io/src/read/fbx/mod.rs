//! FBX, binary or text, through `ufbx`. Models come out in metres, with Y up.

mod animation;
mod material;
mod mesh;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};

use super::Notes;
use crate::error::Fault;
use crate::input::Opened;
use crate::model::{Material, Model, Node, Part, Skin};

/// Deeper trees come only of damage, and cost quadratic time.
const MAX_DEPTH: u32 = 1024;

pub(super) fn read(file: Opened, path: &Path, notes: &mut Notes) -> Result<Model, Fault> {
    let bytes = file.into_bytes()?;
    let scene = load(&bytes, unit_conversion(&bytes)?, false)?;
    let triangles = scene.nodes.iter().filter_map(|node| Some(node.mesh.as_ref()?.num_triangles)).sum();
    super::check_triangles(triangles)?;
    let materials: Vec<Material> = scene.materials.iter().map(|source| material::read(source, path, notes)).collect();

    let mut model = Model::default();
    // For each of the scene's nodes, its place in the model. The scene's root has none, as it holds no transform.
    let mut places: Vec<Option<usize>> = vec![None; scene.nodes.len()];
    // They are sorted by depth, so parents come first.
    for node in scene.nodes.iter().filter(|node| !node.is_root) {
        places[node.element.typed_id as usize] = Some(model.nodes.len());
        model.nodes.push(Node {
            name: named(&node.element),
            parent: node.parent.as_ref().and_then(|parent| places[parent.element.typed_id as usize]),
            translation: vec3(node.local_transform.translation),
            rotation: quat(node.local_transform.rotation),
            scale: vec3(node.local_transform.scale),
            ..Node::default()
        });
    }

    let mut unread = BTreeSet::new();
    let mut meshes = HashMap::<u32, Vec<(usize, Part)>>::new();
    for node in &scene.nodes {
        let (Some(source), Some(place)) = (&node.mesh, places[node.element.typed_id as usize]) else { continue };
        if !node.visible {
            unread.insert("hidden meshes");
            continue;
        }
        if source.num_point_faces + source.num_line_faces > 0 {
            unread.insert("points and lines");
        }
        if mesh::blend_channels(source).any(|channel| channel.keyframes.len() > 1) {
            unread.insert("in-between blend shapes");
        }
        let skin = skin(source, place, &places)?.map(|skin| {
            model.skins.push(skin);
            model.skins.len() - 1
        });
        model.nodes[place].weights = mesh::blend_channels(source).map(|channel| channel.weight as f32).collect();
        if let Entry::Vacant(entry) = meshes.entry(source.element.typed_id) {
            let name = source.element.name.escape_debug();
            entry.insert(mesh::parts(source).map_err(|cause| format!("mesh `{name}`: {cause}"))?);
        }
        for (slot, part) in &meshes[&source.element.typed_id] {
            // Each instance of a mesh has its own materials.
            let worn = node.materials.get(*slot).map(|worn| &materials[worn.element.typed_id as usize]);
            model.parts.push(Part {
                node: place,
                skin,
                material: worn.unwrap_or(&part.material).clone(),
                ..part.clone()
            });
        }
        super::check_parts(model.parts.len())?;
    }
    for stack in &scene.anim_stacks {
        model.animations.extend(animation::read(&scene, stack, &places)?);
    }

    let others = [
        ("cameras", scene.cameras.len()),
        ("lights", scene.lights.len()),
        ("NURBS surfaces", scene.nurbs_surfaces.len()),
        ("vertex caches", scene.cache_deformers.len()),
        ("constraints", scene.constraints.len()),
    ];
    unread.extend(others.iter().filter(|other| other.1 > 0).map(|other| other.0));
    model.unread = unread.into_iter().map(str::to_owned).collect();
    Ok(model)
}

/// Where the change to metres goes, so that it leaves no scale of 0.01 or 100 on the nodes.
///
/// It goes into the vertices of a model that was built in centimetres. Blender builds in metres, and by default writes
/// centimetres by scaling the top nodes, so there it cancels that scale.
fn unit_conversion(bytes: &[u8]) -> Result<ufbx::SpaceConversion, Fault> {
    let outline = load(bytes, ufbx::SpaceConversion::AdjustTransforms, true)?;
    let unit = outline.settings.unit_meters;
    let mut gain = 0.0;
    for node in &outline.root_node.children {
        let scale = f64::from(vec3(node.local_transform.scale).abs().max_element());
        gain += (scale / unit).ln().abs() - scale.ln().abs();
    }
    Ok(if gain > 0.0 { ufbx::SpaceConversion::AdjustTransforms } else { ufbx::SpaceConversion::ModifyGeometry })
}

/// With `only_nodes`, it skips geometry, animation and pictures.
fn load(bytes: &[u8], space_conversion: ufbx::SpaceConversion, only_nodes: bool) -> Result<ufbx::SceneRoot, Fault> {
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion,
        ignore_all_content: only_nodes,
        // These turn what only FBX has into plain nodes.
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        generate_missing_normals: true,
        node_depth_limit: MAX_DEPTH,
        ..Default::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ufbx::ErrorType::TruncatedFile => "it is cut short".into(),
        _ => format!("it is not FBX, or is damaged: {}", error.description).into(),
    })
}

/// Its joints are the skin's clusters, and then the mesh's own node if any vertex has no weights.
fn skin(mesh: &ufbx::Mesh, node: usize, places: &[Option<usize>]) -> Result<Option<Skin>, Fault> {
    let Some(source) = mesh::skin_deformer(mesh) else { return Ok(None) };
    super::check_count(source.clusters.len(), usize::from(u16::MAX), "joints in a skin")?;
    let mut joints = Vec::new();
    for cluster in &source.clusters {
        let bone = cluster.bone_node.as_ref().and_then(|bone| places[bone.element.typed_id as usize]);
        joints.push(bone.map_or((node, Affine3A::IDENTITY), |bone| (bone, affine(&cluster.geometry_to_bone))));
    }
    if (0..mesh.num_vertices).any(|vertex| mesh::weights_of(source, vertex).is_empty()) {
        joints.push((node, Affine3A::IDENTITY));
    }
    if !joints.iter().all(|joint| joint.1.is_finite()) {
        return Err("a skin's bind matrices are not finite".into());
    }
    Ok(Some(Skin { name: named(&source.element), joints }))
}

fn named(element: &ufbx::Element) -> Option<Arc<str>> {
    (!element.name.is_empty()).then(|| Arc::from(&*element.name))
}

fn vec3(vector: ufbx::Vec3) -> Vec3 {
    Vec3::new(vector.x as f32, vector.y as f32, vector.z as f32)
}

fn quat(turn: ufbx::Quat) -> Quat {
    Quat::from_vec4(glam::dvec4(turn.x, turn.y, turn.z, turn.w).as_vec4().normalize_or(glam::Vec4::W))
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}
