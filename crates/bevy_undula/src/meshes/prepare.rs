//! Copies of an object's meshes that carry normals and a `Surface`. The user's assets are never changed.

use bevy::math::Affine3A;
use bevy::mesh::{MeshVertexAttribute, PrimitiveTopology, VertexFormat};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use undula::mesh::{Field, Part, Surface};

use super::{from_bevy, to_bevy};
use crate::{Cause, WeakHandle};

/// The planes of a mesh's `Surface`. With Bevy's own eight, they fill the sixteen attributes that every GPU has.
pub(crate) const SURFACE_ATTRIBUTES: [MeshVertexAttribute; 8] = {
    let mut attributes =
        [MeshVertexAttribute::new("Undula_Surface", 0x756e_6475_6c61_0000, VertexFormat::Float32x4); 8];
    let mut i = 0;
    while i < attributes.len() {
        attributes[i] =
            MeshVertexAttribute::new("Undula_Surface", 0x756e_6475_6c61_0000 + i as u64, VertexFormat::Float32x4);
        i += 1;
    }
    attributes
};

/// One mesh of the object to prepare.
pub(crate) struct Request {
    pub(crate) mesh: AssetId<Mesh>,
    pub(crate) object_from_mesh: Affine3A,
    /// Whether its vertex colours are a mask, and so must not tint it.
    pub(crate) masks_by_colors: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    parts: Vec<(AssetId<Mesh>, [u32; 12], bool)>,
    /// `None` if only normals are wanted.
    fields: Option<Vec<Field>>,
}

/// Equal objects share their copies, and so their draws.
#[derive(Resource, Default)]
pub(crate) struct Prepared(HashMap<Key, Vec<WeakHandle<Mesh>>>);

impl Prepared {
    /// The copies of loaded meshes, with a surface if there are `fields`, even none. An error names the part at fault.
    pub(crate) fn get(
        &mut self,
        parts: &[Request],
        fields: Option<&[Field]>,
        meshes: &mut Assets<Mesh>,
    ) -> Result<Vec<Handle<Mesh>>, (usize, Cause)> {
        let key = Key {
            parts: parts
                .iter()
                .map(|part| (part.mesh, part.object_from_mesh.to_cols_array().map(f32::to_bits), part.masks_by_colors))
                .collect(),
            fields: fields.map(<[_]>::to_vec),
        };
        if let Some(known) = self.0.get(&key).and_then(|copies| copies.iter().map(WeakHandle::upgrade).collect()) {
            return Ok(known);
        }
        let read = |(i, part): (usize, &Request)| {
            meshes.get(part.mesh).ok_or(Cause::MeshUnreadable).and_then(with_normals).map_err(|cause| (i, cause))
        };
        let (plain, mut copies): (Vec<_>, Vec<_>) = parts.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        if let Some(fields) = fields {
            let placed: Vec<Part> = plain
                .iter()
                .zip(parts)
                .map(|(mesh, part)| Part { mesh, object_from_mesh: part.object_from_mesh })
                .collect();
            let surfaces = Surface::of_parts(&placed, fields).map_err(|error| (0, error.into()))?;
            for (((copy, surface), plain), part) in copies.iter_mut().zip(&surfaces).zip(plain).zip(parts) {
                attach(copy, surface);
                if part.masks_by_colors {
                    untint(copy, plain.colors, fields);
                }
            }
        }
        let handles: Vec<_> = copies.into_iter().map(|copy| meshes.add(copy)).collect();
        self.0.insert(key, handles.iter().map(WeakHandle::new).collect());
        Ok(handles)
    }
}

/// The mesh for the core, and a copy to draw, both with normals.
fn with_normals(source: &Mesh) -> Result<(undula::mesh::Mesh, Mesh), Cause> {
    let mut plain = from_bevy(source)?;
    let mut copy = source.clone();
    if plain.normals.is_empty() {
        plain.compute_normals();
        if matches!(source.primitive_topology(), PrimitiveTopology::TriangleList | PrimitiveTopology::TriangleStrip) {
            copy = to_bevy(&plain);
        } else {
            copy.insert_attribute(Mesh::ATTRIBUTE_NORMAL, plain.normals.clone());
        }
    }
    Ok((plain, copy))
}

fn untint(mesh: &mut Mesh, mut colors: Vec<Vec4>, fields: &[Field]) {
    Field::untint(fields, &mut colors);
    mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
    if !colors.is_empty() {
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, colors);
    }
}

fn attach(mesh: &mut Mesh, surface: &Surface) {
    // The shader reads zeros for a plane that is left out, as two are on any smooth mesh.
    let planes = SURFACE_ATTRIBUTES.into_iter().zip(surface.planes()).enumerate();
    for (_, (attribute, plane)) in planes.filter(|&(index, _)| !surface.is_plane_empty(index)) {
        mesh.insert_attribute(attribute, plane.clone());
    }
    if let Some(mut targets) = mesh.morph_targets().cloned() {
        // Bevy's morph targets have three spare numbers for each vertex, just enough for the shared normal.
        for (target, offset) in targets.iter_mut().zip(surface.morphs().iter().flatten()) {
            [target.pad_a, target.pad_b, target.pad_c] = offset.to_array();
        }
        mesh.set_morph_targets(targets);
    }
}

pub(crate) fn forget_changed(mut events: MessageReader<AssetEvent<Mesh>>, mut prepared: ResMut<Prepared>) {
    let changed = crate::changed_or_removed(&mut events);
    if !changed.is_empty() {
        prepared.0.retain(|key, copies| {
            !key.parts
                .iter()
                .map(|part| &part.0)
                .chain(copies.iter().map(|copy| &copy.id))
                .any(|id| changed.contains(id))
        });
    }
}
