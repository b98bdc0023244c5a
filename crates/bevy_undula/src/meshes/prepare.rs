//! Prepares the meshes of a [`Request`]. The game's assets are never changed.
//!
//! Only parts that touch are worked on together, and results that come out equal are shared. So a level's equal meshes
//! keep sharing their draws, and adding one leaves the others as they are.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use undula::mesh::{Field, Part, Surface, exposure_of_parts, touching_parts};

use super::geometry::{Geometry, Recipe, Refined};
use super::request::{ObjectRequest, PartRequest, Request};
use super::subdivide::{Cluster, MOST_COMPARED, Subdivider};
use crate::jobs::{Job, Jobs};
use crate::problem::Cause;

/// A geometry for each part, object after object.
pub(crate) type Prepared = Result<Vec<Arc<Geometry>>, Fault>;

#[derive(Clone)]
pub(crate) struct Fault {
    /// The place among all parts of the one at fault, if it is one.
    pub(crate) part: Option<usize>,
    pub(crate) cause: Cause,
}

impl From<undula::Error> for Fault {
    fn from(error: undula::Error) -> Self {
        Fault { part: None, cause: error.into() }
    }
}

/// Equal requests share one job, and so their meshes.
#[derive(Resource, Default)]
pub(crate) struct Preparations(Jobs<Prepared>);

impl Preparations {
    /// Prepares on another thread.
    pub(crate) fn start(&mut self, request: Request) -> Job<Prepared> {
        let digest = request.digest();
        self.0.get(digest).unwrap_or_else(|| self.0.start(digest, move || prepare(&request, true)))
    }

    /// Prepares on this one, unless another is at it. Also returns whether that took any work.
    pub(crate) fn run_now(&mut self, request: &Request) -> (Job<Prepared>, bool) {
        let digest = request.digest();
        match self.0.get(digest) {
            Some(job) => (job, false),
            None => (self.0.insert_done(digest, prepare(request, true)), true),
        }
    }
}

/// Unless the results `are_drawn`, they serve only queries.
pub(crate) fn prepare(request: &Request, are_drawn: bool) -> Prepared {
    let parts: Vec<(&ObjectRequest, &PartRequest)> = request.parts().collect();
    check_selections(request)?;
    let coarse = coarse_meshes(request)?;
    let clusters = clusters(request, &coarse);

    let mut variants = Variants::default();
    let mut seen = HashSet::new();
    let present = parts.iter().filter_map(|(_, part)| part.present.as_ref());
    let present: Vec<&Arc<Geometry>> = present.filter(|geometry| seen.insert(Arc::as_ptr(geometry))).collect();
    let known = present.iter().map(|geometry| geometry.recipe.refined.clone()).collect();
    let refined = Subdivider { coarse: &coarse, clusters: &clusters }.run(request.budget, known)?;
    for geometry in present {
        variants.list(&geometry.recipe.refined).push(geometry.clone());
    }

    let mut fields = FieldValues { parts: &parts, refined: &refined, exposures: default() };
    let mut results: Vec<Option<Arc<Geometry>>> = vec![None; parts.len()];
    let mut lone_results = HashMap::<_, Arc<Geometry>>::new();
    for Cluster { parts: members, .. } in &clusters {
        let own_fields = fields.of_cluster(members);
        let is_lone = members.len() == 1;
        let lone_key =
            is_lone.then(|| (Arc::as_ptr(&refined[members[0]]), parts[members[0]].1.reads, own_fields.clone()));
        if let Some(known) = lone_key.as_ref().and_then(|key| lone_results.get(key)) {
            results[members[0]] = Some(known.clone());
            continue;
        }
        // A surface is stored in its mesh's space, so where a part lies matters only to those that it touches.
        let place = |index: usize| if is_lone { Affine3A::IDENTITY } else { parts[index].1.root_from_mesh };
        let placed: Vec<Part> =
            members.iter().map(|&index| Part { mesh: &refined[index].mesh, object_from_mesh: place(index) }).collect();
        let surfaces = own_fields.as_ref().map(|fields| Surface::of_parts(&placed, fields)).transpose()?;
        let mut surfaces = surfaces.into_iter().flatten();
        for &index in members {
            let part = parts[index].1;
            let is_mask = |field: &&Field| part.reads.colors && matches!(field, Field::Color(_));
            let masks = own_fields.iter().flatten().filter(is_mask).cloned().collect();
            let recipe = Recipe { refined: refined[index].clone(), masks };
            results[index] = Some(variants.share(recipe, surfaces.next(), part.present.as_ref(), are_drawn));
        }
        lone_results.extend(lone_key.zip(results[members[0]].clone()));
    }
    Ok(results.into_iter().flatten().collect())
}

/// A name in `parts` must match some mesh under the object whose effect has it.
fn check_selections(request: &Request) -> Result<(), Fault> {
    let mut names = HashMap::<_, Vec<Vec<String>>>::new();
    for object in &request.objects {
        for (depth, field) in object.fields.iter().flatten() {
            if let Field::Selection(selection) = field {
                let own = object.parts.iter().map(|part| part.names_at(*depth).to_vec());
                names.entry((object.nesting[*depth].0, selection)).or_default().extend(own);
            }
        }
    }
    for ((_, selection), names) in names {
        selection.resolve(&names)?;
    }
    Ok(())
}

/// Each part's mesh as the core has it, and where it lies.
fn coarse_meshes(request: &Request) -> Result<Vec<(Arc<Refined>, Affine3A)>, Fault> {
    let mut all: Vec<(Arc<Refined>, Affine3A)> = Vec::new();
    for object in &request.objects {
        let first = all.len();
        for part in &object.parts {
            let mesh = part.source.plain().map_err(|cause| Fault { part: Some(all.len()), cause })?;
            let coarse = Refined { source: part.source.clone(), mesh, parents: Vec::new(), is_changed: false };
            all.push((Arc::new(coarse), part.root_from_mesh));
        }
        for (index, lining) in (first..).zip(&object.parts) {
            if !lining.is_lining || !(lining.reads.uvs || lining.reads.colors) {
                continue;
            }
            let walls = all[first..].iter().zip(&object.parts).filter(|(_, part)| !part.is_lining);
            let walls: Vec<Part> =
                walls.map(|((wall, place), _)| Part { mesh: &wall.mesh, object_from_mesh: *place }).collect();
            let mut mesh = undula::mesh::Mesh::clone(&all[index].0.mesh);
            mesh.copy_nearest_attributes(lining.root_from_mesh, &walls);
            let source = lining.source.clone();
            all[index].0 = Arc::new(Refined { source, mesh: Arc::new(mesh), parents: Vec::new(), is_changed: true });
        }
    }
    Ok(all)
}

fn clusters(request: &Request, coarse: &[(Arc<Refined>, Affine3A)]) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    let mut first = 0;
    for object in &request.objects {
        let own = &coarse[first..][..object.parts.len()];
        let placed: Vec<Part> =
            own.iter().map(|(part, place)| Part { mesh: &part.mesh, object_from_mesh: *place }).collect();
        for members in touching_parts(&placed) {
            let has_seam = object.fields.iter().flatten().any(|(depth, field)| {
                let Field::Selection(selection) = field else { return false };
                let is_taken = |member: usize| selection.takes(object.parts[member].names_at(*depth));
                members.iter().any(|&member| is_taken(member) != is_taken(members[0]))
            });
            let detail = object.detail;
            clusters.push(Cluster {
                parts: members.iter().map(|member| first + member).collect(),
                automatic_edge: if has_seam { detail.automatic.min(detail.at_seams) } else { detail.automatic },
                exact_edge: detail.exact,
            });
        }
        first += object.parts.len();
    }
    clusters
}

/// Works out the fields that depend on more than a cluster's own meshes.
struct FieldValues<'a> {
    parts: &'a [(&'a ObjectRequest, &'a PartRequest)],
    refined: &'a [Arc<Refined>],
    /// By the number of the object that shelters itself and the direction: the values of each part in it.
    exposures: HashMap<(usize, IVec3), HashMap<usize, Vec<f32>>>,
}

impl FieldValues<'_> {
    fn of_cluster(&mut self, members: &[usize]) -> Option<Vec<Field>> {
        let object = self.parts[members[0]].0;
        let mut fields = Vec::new();
        for (depth, field) in object.fields.as_ref()? {
            let mut parts = members.iter().map(|&index| self.parts[index].1);
            fields.push(match field {
                Field::Selection(selection) => {
                    Field::Parts(parts.map(|part| selection.takes(part.names_at(*depth))).collect())
                }
                Field::Exposure(direction) => {
                    let values = self.exposure(object, *depth, *direction);
                    Field::Given(members.iter().flat_map(|index| &values[index]).copied().collect())
                }
                // Parts that the effect leaves alone need not have what it reads.
                Field::Map(_) if !parts.any(|part| part.reads.uvs) => self.zeros(members),
                Field::Color(_) if !parts.any(|part| part.reads.colors) => self.zeros(members),
                field => field.clone(),
            });
        }
        Some(fields)
    }

    fn zeros(&self, members: &[usize]) -> Field {
        Field::Given(vec![0.0; members.iter().map(|&index| self.refined[index].mesh.positions.len()).sum()])
    }

    fn exposure(&mut self, object: &ObjectRequest, depth: usize, direction: IVec3) -> &HashMap<usize, Vec<f32>> {
        let (number, axes) = object.nesting[depth];
        let FieldValues { parts, refined, exposures } = self;
        exposures.entry((number, direction)).or_insert_with(|| {
            let is_inside = |index: &usize| parts[*index].0.nesting.iter().any(|around| around.0 == number);
            let inside: Vec<usize> = (0..parts.len()).filter(is_inside).collect();
            let part =
                |&index: &usize| Part { mesh: &refined[index].mesh, object_from_mesh: parts[index].1.root_from_mesh };
            let values = exposure_of_parts(&inside.iter().map(part).collect::<Vec<_>>(), axes * direction.as_vec3());
            inside.into_iter().zip(values).collect()
        })
    }
}

/// The distinct geometries so far, by the address of their refined mesh.
#[derive(Default)]
struct Variants(HashMap<usize, Vec<Arc<Geometry>>>);

impl Variants {
    fn list(&mut self, refined: &Refined) -> &mut Vec<Arc<Geometry>> {
        self.0.entry(Arc::as_ptr(&refined.mesh).addr()).or_default()
    }

    /// `present` is tried first.
    fn share(
        &mut self,
        recipe: Recipe,
        surface: Option<Surface>,
        present: Option<&Arc<Geometry>>,
        is_drawn: bool,
    ) -> Arc<Geometry> {
        let mesh = recipe.refined.mesh.clone();
        let size = mesh.bounds().size();
        let is_like = |old: &&Arc<Geometry>| {
            let is_surface_like = || match (old.body.surface(), &surface) {
                (Some(old), Some(new)) => old.is_like(new, size),
                (old, new) => old.is_none() && new.is_none(),
            };
            let is_mesh_equal = Arc::ptr_eq(&old.recipe.refined.mesh, &mesh) || old.recipe.refined.mesh == mesh;
            is_mesh_equal && old.recipe.masks == recipe.masks && is_surface_like()
        };
        let known = self.list(&recipe.refined);
        let same_source =
            present.filter(|present| present.recipe.refined.source.serial == recipe.refined.source.serial);
        if let Some(equal) = same_source.into_iter().chain(known.iter().rev().take(MOST_COMPARED)).find(is_like) {
            return equal.clone();
        }
        let new = Arc::new(Geometry::new(recipe, surface, is_drawn));
        known.push(new.clone());
        new
    }
}
