use std::sync::{Arc, OnceLock};

use super::cast::LEAF_TRIANGLES;
use super::sheet::Sheet;
use crate::mesh::{Field, Mesh, Part, Surface, Tree};
use crate::{Error, Instance};

/// A mesh at rest, with all that queries need. It serves every moment, and every object that has the mesh.
///
/// What speeds up rays and heights is built when the first one is asked for.
#[derive(Debug, Default)]
pub struct Body {
    pub(super) mesh: Arc<Mesh>,
    pub(super) surface: Option<Surface>,
    tree: OnceLock<Tree>,
    sheet: OnceLock<Option<Sheet>>,
}

impl Body {
    /// From a valid mesh with normals, and the surface that its effects read, if any.
    pub fn new(mesh: Arc<Mesh>, surface: Option<Surface>) -> Self {
        Body { mesh, surface, ..Body::default() }
    }

    /// The bodies of an object's parts, each with its [names](crate::Selection), for the effects of `instance`.
    pub fn of_parts(parts: &[Part], names: &[Vec<String>], instance: &Instance) -> Result<Vec<Body>, Error> {
        let own = |part: &Part| {
            let mut mesh = part.mesh.clone();
            mesh.validate()?;
            if mesh.normals.is_empty() {
                mesh.compute_normals();
            }
            Ok((Arc::new(mesh), part.object_from_mesh))
        };
        Self::of_shared(parts.iter().map(own).collect::<Result<_, Error>>()?, names, instance)
    }

    /// The same for valid meshes that have normals, each with its place in the object. They are not copied.
    pub fn of_shared(
        parts: Vec<(Arc<Mesh>, glam::Affine3A)>,
        names: &[Vec<String>],
        instance: &Instance,
    ) -> Result<Vec<Body>, Error> {
        let program = instance.program();
        let fields = instance.fields_for(names)?;
        let placed: Vec<Part> = parts.iter().map(|(mesh, place)| Part { mesh, object_from_mesh: *place }).collect();
        let surfaces = if program.reads_surface() { Surface::of_parts(&placed, &fields)? } else { Vec::new() };
        let mut surfaces = surfaces.into_iter();
        let mut bodies = Vec::with_capacity(parts.len());
        for ((mut mesh, _), names) in parts.into_iter().zip(names) {
            program.check_part(names, !mesh.uvs.is_empty(), !mesh.colors.is_empty())?;
            if program.masks_by_colors(names) {
                Field::untint(&fields, &mut Arc::make_mut(&mut mesh).colors);
            }
            bodies.push(Body::new(mesh, surfaces.next()));
        }
        Ok(bodies)
    }

    /// Its mesh.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.mesh
    }

    /// What effects that read normals or fields need.
    pub fn surface(&self) -> Option<&Surface> {
        self.surface.as_ref()
    }

    pub(super) fn morphed(&self, weights: &[f32]) -> Self {
        let mut mesh = Mesh::clone(&self.mesh);
        mesh.apply_morphs(weights);
        Body {
            mesh: Arc::new(mesh),
            surface: self.surface.clone().map(|surface| surface.morphed(weights)),
            ..Body::default()
        }
    }

    pub(super) fn tree(&self) -> &Tree {
        let Mesh { triangles, .. } = self.mesh.as_ref();
        self.tree
            .get_or_init(|| Tree::new(triangles.len(), LEAF_TRIANGLES, |i| self.mesh.corners(triangles[i as usize])))
    }

    /// `None` unless the mesh is one flat layer.
    pub(super) fn sheet(&self) -> Option<&Sheet> {
        self.sheet.get_or_init(|| Sheet::of(&self.mesh)).as_ref()
    }
}
