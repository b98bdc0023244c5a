//! A scene's shape at one time, worked out on the CPU.

use std::sync::Arc;

use glam::Vec4;
use undula::Blending;
use undula::liquid::{Contents, Vessel};
use undula::mesh::Mesh;
use undula::param::Rgba;
use undula::query::Probe;

use crate::model::{Alpha, Material, Part};
use crate::scene::{Prober, Simulation};
use crate::{Error, Scene};

/// Meshes in world space, with normals.
#[derive(Debug, Default)]
pub struct Bake {
    /// One for each part of each object.
    pub parts: Vec<BakedPart>,
    /// What a mesh cannot carry, in words.
    pub left_out: Vec<Error>,
}

/// One mesh of a [`Bake`].
#[derive(Debug)]
pub struct BakedPart {
    /// Its object's name.
    pub name: String,
    /// Its vertices, with no skin or morphs left.
    pub mesh: Mesh,
    /// How it looks.
    pub material: Material,
    /// The originals of the vertices that were added to give it sharp normals.
    pub(crate) copied: Arc<[u32]>,
}

/// Applies animation, skins, morphs and effects at `time` seconds, to the object named `only` or to all.
pub fn bake(scene: &Scene, time: f64, only: Option<&str>) -> Result<Bake, Error> {
    let chosen =
        only.map(|name| scene.find(name)).transpose()?.map_or(0..scene.objects.len(), |index| index..index + 1);
    let mut baked = Bake::default();
    let contents = Simulation::default().at(scene, time);
    for index in chosen {
        let object = &scene.objects[index];
        let (liquid, glass) = (object.liquid(time), object.glass(time));
        let (mut parts, mut left_out) =
            if liquid.is_some() && glass.is_none() { Default::default() } else { solid_parts(scene, index, time)? };
        if let Some(glass) = glass.filter(|glass| glass.replaces_material()) {
            parts.iter_mut().for_each(|part| {
                part.material =
                    Material { color: glass.color, roughness: 0.05, alpha: Alpha::Blend, ..Material::default() }
            });
            left_out.push("the look of glass; it gets a plain see-through material");
        }
        if object.mirror(time).is_some_and(|mirror| mirror.reflects()) {
            left_out.push("a mirror's reflection; it keeps its own material");
        }
        if let Some(vessel) = object.vessel.as_deref().filter(|_| liquid.is_some()) {
            parts.splice(..0, liquid_parts(&object.name, vessel, &contents[index]));
        }
        baked.parts.extend(parts);
        baked
            .left_out
            .extend(left_out.into_iter().map(|what| scene.error_in(index, format!("a bake cannot carry {what}"))));
    }
    Ok(baked)
}

/// The liquid in a vessel and in the air, as far as there is any. Each is a closed mesh.
fn liquid_parts(name: &str, vessel: &Vessel, contents: &Contents) -> impl Iterator<Item = BakedPart> {
    let mut body = contents.body(vessel);
    let copied = body.compute_normals().into();
    // In the vertices, where every format that has colours can carry it.
    body.colors = vec![contents.color().0.into(); body.positions.len()];
    let wet = Material { roughness: 0.1, ..Material::default() };
    let body = BakedPart { name: format!("{name} liquid"), mesh: body, material: wet.clone(), copied };
    let stream = BakedPart {
        name: format!("{name} stream"),
        mesh: contents.stream.mesh(),
        material: wet,
        copied: Arc::default(),
    };
    [body, stream].into_iter().filter(|part| !part.mesh.triangles.is_empty())
}

/// An object's parts, and what they cannot carry.
fn solid_parts(scene: &Scene, index: usize, time: f64) -> Result<(Vec<BakedPart>, Vec<&'static str>), Error> {
    let (object, needs) = (&scene.objects[index], scene.stack(index, time).needs());
    let probes = Prober::new(scene, index).at(time)?;
    let program = probes[0].instance().program();
    let baked = |(part, probe): (&Part, &Probe)| {
        let mut material = object.material(part, time);
        material.double_sided |= needs.two_sided;
        let bakes_colors = (program.shades() || program.discards()) && material.texture.is_none();
        // The effects see the material's colour, so the vertices take it over.
        let color = bakes_colors.then(|| Vec4::from(std::mem::replace(&mut material.color, Rgba::WHITE).0));
        let mesh = probe.tinted_mesh(color)?;
        mesh.validate()?;
        if needs.blending != Blending::Never && mesh.colors.iter().any(|color| color.w < 1.0) {
            material.alpha = Alpha::Blend;
        } else if bakes_colors && program.discards() && material.alpha == Alpha::Opaque {
            material.alpha = Alpha::Mask(0.5);
        }
        Ok(BakedPart { name: object.name.clone(), mesh, material, copied: part.copied.clone() })
    };
    let parts: Result<Vec<_>, undula::Error> = object.model.parts.iter().zip(&probes).map(baked).collect();
    let parts = parts.map_err(|cause| scene.error_in(index, cause))?;
    let losses = [
        (program.discards(), "discarded pixels exactly; all triangles are kept"),
        (program.glows(), "an effect's glow"),
        (
            program.shades() && parts.iter().any(|part| part.material.texture.is_some()),
            "an effect's colours over a texture; the texture is kept",
        ),
    ];
    Ok((parts, losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect()))
}
