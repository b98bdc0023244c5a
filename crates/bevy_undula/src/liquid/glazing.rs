//! Works out which parts of a model are its glass, and the lenses that they make, once and off the main thread.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use undula::Bounds;
use undula::liquid::{Cavity, Finish, Interior, Lens, Role};
use undula::mesh::Part;

use super::clear::GpuLens;
use crate::jobs::{Job, Jobs};
use crate::meshes::MeshCopy;

/// Loose parts of glass beyond this many, in one model, are drawn as thin sheets.
const MOST_LOOSE_LENSES: usize = 8;

pub(super) struct Glazing {
    /// For each part.
    pub(super) roles: Vec<Role>,
    /// That of the walls, in the object's space, if one was asked for.
    pub(super) lens: Option<Arc<GpuLens>>,
    /// For each part of physical glass that is no wall, its own lens, in its mesh's space.
    pub(super) own_lenses: Vec<Option<Arc<GpuLens>>>,
    /// For each part, whether its faces point inward.
    pub(super) is_inside_out: Vec<bool>,
}

pub(super) struct GlazedPart {
    /// `None` if it has no fixed shape that the CPU can read.
    pub(super) mesh: Option<Arc<MeshCopy>>,
    pub(super) bounds: Bounds,
    pub(super) object_from_mesh: Affine3A,
    pub(super) finish: Finish,
    /// Whether it may be a wall: the liquid's `parts` and `except` take it, or there is no liquid.
    pub(super) may_be_wall: bool,
}

pub(super) struct GlazingRequest {
    pub(super) parts: Vec<GlazedPart>,
    pub(super) interior: Interior,
    pub(super) needs_lens: bool,
    pub(super) is_physical: bool,
}

/// What the roles of parts go by. `is_chosen` is left unset.
pub(super) fn finish_of(material: Option<&StandardMaterial>) -> Finish {
    let Some(own) = material else { return Finish::default() };
    let color = own.base_color.to_linear();
    let mut hasher = DefaultHasher::new();
    (color.to_f32_array().map(f32::to_bits), own.base_color_texture.as_ref().map(Handle::id)).hash(&mut hasher);
    let is_blended = matches!(own.alpha_mode, AlphaMode::Blend | AlphaMode::Premultiplied) && color.alpha < 1.0;
    Finish { material: hasher.finish(), is_see_through: is_blended || own.specular_transmission > 0.0, is_chosen: None }
}

#[derive(SystemParam)]
pub(super) struct Glazier<'w, 's> {
    jobs: Local<'s, Jobs<Glazing>>,
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
}

impl Glazier<'_, '_> {
    pub(super) fn glaze(&mut self, mut request: GlazingRequest) -> Job<Glazing> {
        // Only which materials are alike matters, so an edited colour, or another bottle's, needs no new job.
        let mut numbers = rustc_hash::FxHashMap::default();
        for part in &mut request.parts {
            let next = numbers.len() as u64;
            part.finish.material = *numbers.entry(part.finish.material).or_insert(next);
        }
        let digest = request.digest();
        if let Some(known) = self.jobs.get(digest) {
            return known;
        }
        let device = self.device.clone();
        let queue = self.queue.clone();
        if request.needs_lens || request.parts.len() > 1 {
            self.jobs.start(digest, move || request.carry_out(&device, &queue))
        } else {
            self.jobs.insert_done(digest, request.carry_out(&device, &queue))
        }
    }
}

impl GlazingRequest {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let hollow = match self.interior {
            Interior::Solid => None,
            Interior::Hollow(cavity, wall) => Some((cavity, wall.map(f32::to_bits))),
        };
        (hollow, self.needs_lens, self.is_physical).hash(&mut hasher);
        for GlazedPart { mesh, bounds, object_from_mesh, finish, may_be_wall } in &self.parts {
            (mesh.as_ref().map(|copy| copy.serial), finish, may_be_wall).hash(&mut hasher);
            (object_from_mesh.to_cols_array().map(f32::to_bits), bounds.size().to_bits()).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn carry_out(&self, device: &RenderDevice, queue: &RenderQueue) -> Glazing {
        let meshes: Option<Vec<_>> = self.parts.iter().map(|part| part.mesh.as_ref()?.plain().ok()).collect();
        let mut shapes = Vec::new();
        for (mesh, part) in meshes.iter().flatten().zip(&self.parts) {
            shapes.push(Part { mesh, object_from_mesh: part.object_from_mesh });
        }
        let finishes: Vec<Finish> = self.parts.iter().map(|part| part.finish).collect();
        let cavity = if let Interior::Hollow(cavity, _) = self.interior { cavity } else { Cavity::Auto };
        let mut roles = Role::of_parts(&shapes, &finishes, cavity);
        let is_loose: Vec<bool> = roles.iter().map(|role| !role.is_wall).collect();
        // If the liquid is given parts that do not hold the model's main cavity, they hold another.
        let has_walls = roles.iter().zip(&self.parts).any(|(role, part)| role.is_wall && part.may_be_wall);
        for (role, part) in roles.iter_mut().zip(&self.parts) {
            role.is_wall = part.may_be_wall && (role.is_wall || !has_walls);
        }

        let upload = |lens: Option<Lens>, bounds| {
            Arc::new(
                lens.map_or_else(|| GpuLens::thin(bounds, device, queue), |lens| GpuLens::new(&lens, device, queue)),
            )
        };
        let lens = self.needs_lens.then(|| {
            let walls: Vec<Part> =
                shapes.iter().zip(&roles).filter(|(_, role)| role.is_wall).map(|(shape, _)| *shape).collect();
            let boxes = self.parts.iter().map(|part| part.bounds.transformed(part.object_from_mesh));
            upload(Lens::new(&walls, self.interior), Bounds::of_all(boxes))
        });
        let mut own_lenses = vec![None; roles.len()];
        let mut solids = 0;
        for (index, role) in roles.iter().enumerate() {
            if self.is_physical && role.is_glass && !role.is_wall {
                let solid = if is_loose[index] && solids < MOST_LOOSE_LENSES { shapes.get(index) } else { None };
                solids += usize::from(solid.is_some());
                let alone = solid.map(|shape| [Part { object_from_mesh: Affine3A::IDENTITY, ..*shape }]);
                let lens = alone.and_then(|parts| Lens::new(&parts, Interior::Solid));
                own_lenses[index] = Some(upload(lens, self.parts[index].bounds));
            }
        }
        let is_inside_out =
            (0..roles.len()).map(|index| shapes.get(index).is_some_and(|shape| shape.mesh.volume() < 0.0));
        Glazing { is_inside_out: is_inside_out.collect(), roles, lens, own_lenses }
    }
}
