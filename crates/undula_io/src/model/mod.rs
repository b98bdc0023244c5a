//! A model in memory: a tree of nodes with meshes, materials, skins and animations.

mod animation;
pub(crate) mod gltf_source;
mod ktx2;
mod material;
mod picture;
mod uv_channels;

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use undula::mesh::{Mesh, Subdivision};
use undula::{Bounds, Program, Selection};

pub use animation::{Animation, Channel, Interpolation, Property};
pub use gltf_source::GltfMaterial;
pub(crate) use material::tiling_with_v_up;
pub use material::{Alpha, Layers, Material, Texture};
pub use picture::{MAX_PICTURE_SIDE, Picture};
pub use undula::param::Wrap;
pub use uv_channels::UvChannels;

/// A model, whatever file it came from. Its meshes are valid and have normals.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Each node comes after its parent.
    pub nodes: Vec<Node>,
    /// What is drawn.
    pub parts: Vec<Part>,
    /// The skins that parts name.
    pub skins: Vec<Skin>,
    /// The animations, of which one plays at a time.
    pub animations: Vec<Animation>,
    /// Its file's copyright notice.
    pub copyright: Option<String>,
    /// What else its file holds, such as cameras, in words.
    pub unread: Vec<String>,
}

/// A place in a model's tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its name in the file.
    pub name: Option<Arc<str>>,
    /// The data that a glTF file has attached to it.
    pub extras: Option<Arc<serde_json::Value>>,
    /// The node above it.
    pub parent: Option<usize>,
    /// Its position in its parent.
    pub translation: Vec3,
    /// Its rotation in its parent.
    pub rotation: Quat,
    /// Its scale in its parent.
    pub scale: Vec3,
    /// The weights of its meshes' morph targets.
    pub weights: Vec<f32>,
}

impl Default for Node {
    fn default() -> Self {
        Node {
            name: None,
            extras: None,
            parent: None,
            translation: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
            weights: Vec::new(),
        }
    }
}

/// One mesh with one material, at one node.
#[derive(Clone, Debug)]
pub struct Part {
    /// The node that it hangs from.
    pub node: usize,
    /// Shared between the instances of one mesh.
    pub mesh: Arc<Mesh>,
    /// What the file says about the mesh, which may be that of several parts.
    pub info: Option<Arc<MeshInfo>>,
    /// How it looks.
    pub material: Material,
    /// The skin that moves it in place of its node.
    pub skin: Option<usize>,
    /// The originals of the vertices that were added, for sharp normals or for a face's own UVs and colour.
    pub(crate) copied: Arc<[u32]>,
}

/// A mesh's name and other data.
#[derive(Debug, Default)]
pub struct MeshInfo {
    /// Its name in the file.
    pub name: Option<Arc<str>>,
    /// The data that a glTF file has attached to it, with the names of its morph targets as `targetNames`.
    pub extras: Option<serde_json::Value>,
}

/// The joints that move a skinned mesh.
#[derive(Clone, Debug)]
pub struct Skin {
    /// Its name in the file.
    pub name: Option<Arc<str>>,
    /// Each joint's node, and the transform from the mesh to that joint in the bind pose.
    pub joints: Vec<(usize, Affine3A)>,
}

/// A model's nodes at one time.
pub struct Pose {
    /// The nodes, as the animation has set them.
    pub nodes: Vec<Node>,
    /// Each node's transform to the model's root.
    pub transforms: Vec<Affine3A>,
}

impl Pose {
    /// Multiplies out nodes that each come after their parent.
    pub fn of(nodes: Vec<Node>) -> Self {
        let mut transforms = Vec::<Affine3A>::with_capacity(nodes.len());
        for node in &nodes {
            let local = Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.translation);
            transforms.push(node.parent.map_or(local, |parent| transforms[parent] * local));
        }
        Pose { nodes, transforms }
    }
}

impl Part {
    /// Checks the mesh, and gives it normals if it has none that can be used.
    pub fn new(mesh: Mesh, material: Material) -> Result<Self, undula::Error> {
        Self::with_copies(mesh, material, Vec::new())
    }

    /// The same for a mesh whose last vertices are copies of those in `copied`.
    pub(crate) fn with_copies(mut mesh: Mesh, material: Material, mut copied: Vec<u32>) -> Result<Self, undula::Error> {
        mesh.validate()?;
        // Exporters leave NaN in what they could not work out, and none of these shapes the mesh.
        let normals: Option<Vec<Vec3>> = mesh.normals.iter().map(|normal| normal.try_normalize()).collect();
        mesh.normals = normals.unwrap_or_default();
        if !mesh.tangents.iter().all(|tangent| tangent.is_finite()) {
            mesh.tangents.clear();
        }
        for uv in mesh.uv_sets_mut().flatten().filter(|uv| !uv.is_finite()) {
            *uv = glam::Vec2::ZERO;
        }
        mesh.colors.iter_mut().filter(|color| !color.is_finite()).for_each(|color| *color = glam::Vec4::ONE);
        if mesh.normals.is_empty() {
            let originals = mesh.positions.len() - copied.len();
            for source in mesh.compute_normals() {
                copied.push((source as usize).checked_sub(originals).map_or(source, |copy| copied[copy]));
            }
        }
        Ok(Part { node: 0, mesh: Arc::new(mesh), info: None, material, skin: None, copied: copied.into() })
    }
}

impl Model {
    /// A model with all its parts at the root.
    pub fn flat(parts: Vec<Part>) -> Self {
        Model { nodes: vec![Node::default()], parts, ..Model::default() }
    }

    /// Hangs the whole model from a new first node that has this rotation.
    pub fn turn(&mut self, rotation: Quat) {
        self.nodes.iter_mut().for_each(|node| node.parent = Some(node.parent.map_or(0, |parent| parent + 1)));
        self.nodes.insert(0, Node { rotation, ..Node::default() });
        let joints = self.skins.iter_mut().flat_map(|skin| &mut skin.joints).map(|joint| &mut joint.0);
        let moved =
            self.animations.iter_mut().flat_map(|animation| &mut animation.channels).map(|channel| &mut channel.node);
        self.parts.iter_mut().map(|part| &mut part.node).chain(joints).chain(moved).for_each(|node| *node += 1);
    }

    /// The names that `parts` and `except` know a part by: its mesh's, its material's, and its node's and those above.
    pub fn names_of(&self, part: &Part) -> Vec<String> {
        let mesh = part.info.as_ref().and_then(|info| info.name.as_deref());
        let mut names: Vec<&str> = mesh.into_iter().chain(part.material.name.as_deref()).collect();
        let mut above = Some(part.node);
        while let Some(node) = above {
            names.extend(self.nodes[node].name.as_deref());
            above = self.nodes[node].parent;
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// Each part's names; none unless the program asks for them, since a deep tree has very many.
    pub(crate) fn names_for(&self, program: &Program) -> Vec<Vec<String>> {
        self.parts.iter().map(|part| if program.selects_parts() { self.names_of(part) } else { Vec::new() }).collect()
    }

    /// For each part, whether a selection takes it.
    pub fn taken_by(&self, selection: &Selection) -> Result<Vec<bool>, undula::Error> {
        if selection.is_all() {
            return Ok(vec![true; self.parts.len()]);
        }
        selection.resolve(&self.parts.iter().map(|part| self.names_of(part)).collect::<Vec<_>>())
    }

    /// The number of triangles drawn.
    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangles.len()).sum()
    }

    /// Whether most of its surface faces one way, so that from behind little of it is drawn.
    pub fn is_sheet(&self) -> bool {
        let parts = self.parts_at_rest();
        let areas = parts.iter().flat_map(|part| {
            part.mesh.triangles.iter().map(|&triangle| {
                let [a, b, c] =
                    part.mesh.corners(triangle).map(|corner| part.object_from_mesh.transform_point3(corner).as_dvec3());
                (b - a).cross(c - a)
            })
        });
        let (facing, total) =
            areas.fold((glam::DVec3::ZERO, 0.0), |(facing, total), area| (facing + area, total + area.length()));
        facing.length() > 0.5 * total
    }

    /// The nodes at `time` seconds into an animation, which loops; or at rest.
    pub fn pose(&self, animation: Option<usize>, time: f64) -> Pose {
        let mut nodes = self.nodes.clone();
        if let Some(animation) = animation {
            self.animations[animation].apply(time, &mut nodes);
        }
        Pose::of(nodes)
    }

    /// For each joint of a part's skin, from its mesh to the model's root. Empty if it has no skin.
    pub fn joints(&self, part: &Part, pose: &Pose) -> Vec<Affine3A> {
        part.skin
            .iter()
            .flat_map(|&skin| &self.skins[skin].joints)
            .map(|&(node, bind)| pose.transforms[node] * bind)
            .collect()
    }

    fn skin_matrices(&self, part: &Part, pose: &Pose) -> Option<Vec<Affine3A>> {
        let joints = self.joints(part, pose);
        part.skin.map(|_| part.mesh.skin_matrices(&joints))
    }

    /// The box around the model in a pose, with its skins and morphs.
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        Bounds::around(self.points(0..self.parts.len(), pose))
    }

    /// Small boxes, `across` to a side, that together hold the vertices of some parts in a pose.
    pub(crate) fn cells(&self, parts: &[usize], pose: &Pose, across: u32) -> Vec<Bounds> {
        let points = || self.points(parts.iter().copied(), pose);
        Bounds::around(points()).cells_around(across, points())
    }

    fn points(&self, parts: impl Iterator<Item = usize>, pose: &Pose) -> impl Iterator<Item = Vec3> {
        parts.flat_map(move |part| {
            let part = &self.parts[part];
            let (skin, weights) = (self.skin_matrices(part, pose), &pose.nodes[part.node].weights);
            part.mesh.positions.iter().enumerate().map(move |(i, &rest)| {
                let morphs = part.mesh.morphs.iter().zip(weights);
                let offsets = morphs.filter_map(|(morph, &weight)| Some(morph.positions.get(i)? * weight));
                let transform = skin.as_ref().map_or(&pose.transforms[part.node], |skin| &skin[i]);
                transform.transform_point3(rest + offsets.sum::<Vec3>())
            })
        })
    }

    /// Its meshes where they lie at rest; skinned ones where their first joint puts them.
    pub fn parts_at_rest(&self) -> Vec<undula::mesh::Part<'_>> {
        let pose = self.pose(None, 0.0);
        let first_joint =
            |part: &Part| self.skins[part.skin?].joints.first().map(|&(node, bind)| pose.transforms[node] * bind);
        let placed = |part: &Part| first_joint(part).unwrap_or(pose.transforms[part.node]);
        self.parts.iter().map(|part| undula::mesh::Part { mesh: &part.mesh, object_from_mesh: placed(part) }).collect()
    }

    /// Its meshes at rest, in a model that is scaled by `scale`.
    pub(crate) fn scaled_parts(&self, scale: Vec3) -> Vec<undula::mesh::Part<'_>> {
        let mut parts = self.parts_at_rest();
        parts.iter_mut().for_each(|part| part.object_from_mesh = Affine3A::from_scale(scale) * part.object_from_mesh);
        parts
    }

    /// Splits edges that are longer than `max_edge` once the model at rest is scaled by `scale`.
    ///
    /// With a `budget`, the length is raised until no more than that many triangles are added.
    pub fn subdivide(&mut self, max_edge: f32, scale: Vec3, budget: Option<usize>) -> Result<(), undula::Error> {
        let parts = self.scaled_parts(scale);
        let is_fine = |part: &undula::mesh::Part| {
            let is_short =
                |edge: Vec3| part.object_from_mesh.transform_vector3(edge).length_squared() <= max_edge * max_edge;
            part.mesh
                .triangles
                .iter()
                .map(|&triangle| part.mesh.corners(triangle))
                .all(|[a, b, c]| is_short(b - a) && is_short(c - b) && is_short(a - c))
        };
        if parts.iter().all(is_fine) {
            return Ok(());
        }
        let subdivision = Subdivision::new(&parts);
        let max_edge = budget.map_or(max_edge, |budget| subdivision.edge_within(max_edge, budget));
        let meshes = subdivision.apply(max_edge)?;
        for (part, mesh) in
            self.parts.iter_mut().zip(meshes).filter(|(part, mesh)| part.mesh.triangles.len() != mesh.triangles.len())
        {
            (part.mesh, part.copied) = (Arc::new(mesh), Arc::default());
        }
        Ok(())
    }
}
