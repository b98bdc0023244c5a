//! A scene's shape, worked out on the CPU: at one time, or as a [`Clip`] of frames.

mod clip;
mod colors;
mod measure;
mod morph;
mod nodes;
mod options;
mod vat;

use undula::liquid::{Contents, Vessel};

pub use clip::Clip;
pub use options::{ClipOptions, Report, Style};

pub use crate::model::baked::{Bake, BakedPart};
use crate::model::{Alpha, Material};
use crate::scene::{Prober, Simulation};
use crate::{Error, Scene};

/// Applies animation, skins, morphs and effects at `time` seconds, to the object named `only` or to all.
pub fn bake(scene: &Scene, time: f64, only: Option<&str>) -> Result<Bake, Error> {
    bake_with(scene, time, &mut probers(scene, only)?)
}

fn probers<'a>(scene: &'a Scene, only: Option<&str>) -> Result<Vec<Prober<'a>>, Error> {
    let chosen =
        only.map(|name| scene.find(name)).transpose()?.map_or(0..scene.objects.len(), |index| index..index + 1);
    Ok(chosen.map(|index| Prober::new(scene, index)).collect())
}

fn bake_with(scene: &Scene, time: f64, probers: &mut [Prober]) -> Result<Bake, Error> {
    let mut baked = Bake::default();
    let contents = Simulation::default().at(scene, time);
    for prober in probers {
        let index = prober.object();
        let object = &scene.objects[index];
        let (liquid, glass) = (object.liquid(time), object.glass(time));
        let (mut parts, mut left_out) = if liquid.is_some() && glass.is_none() {
            Default::default()
        } else {
            colors::solid_parts(scene, index, time, &prober.at(time)?).map_err(|cause| scene.error_in(index, cause))?
        };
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
            parts.splice(..0, liquid_parts(index, &object.name, vessel, &contents[index]));
        }
        baked.parts.extend(parts);
        baked
            .left_out
            .extend(left_out.into_iter().map(|what| scene.error_in(index, format!("a bake cannot carry {what}"))));
    }
    Ok(baked)
}

/// The liquid in a vessel and in the air, as far as there is any. Each is a closed mesh.
fn liquid_parts(object: usize, name: &str, vessel: &Vessel, contents: &Contents) -> impl Iterator<Item = BakedPart> {
    let mut body = contents.body(vessel);
    let copied = body.compute_normals().into();
    // In the vertices, where every format that has colours can carry it.
    body.colors = vec![contents.color().0.into(); body.positions.len()];
    let wet = Material { roughness: 0.1, ..Material::default() };
    let body =
        BakedPart { source: (object, None), copied, ..BakedPart::plain(&format!("{name} liquid"), body, wet.clone()) };
    let stream = BakedPart {
        source: (object, None),
        ..BakedPart::plain(&format!("{name} stream"), contents.stream.mesh(), wet)
    };
    [body, stream].into_iter().filter(|part| !part.mesh.triangles.is_empty())
}
