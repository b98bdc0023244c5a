//! An object's parts, with its effects' colours in their vertices.

use glam::Vec4;
use undula::Blending;
use undula::mesh::Mesh;
use undula::param::Rgba;
use undula::query::Probe;

use super::BakedPart;
use crate::Scene;
use crate::model::{Alpha, Material};

/// The parts, and what they cannot carry.
pub(super) fn solid_parts(
    scene: &Scene,
    index: usize,
    time: f64,
    probes: &[Probe],
) -> Result<(Vec<BakedPart>, Vec<&'static str>), undula::Error> {
    let (object, needs) = (&scene.objects[index], scene.stack(index, time).needs());
    let program = probes[0].instance().program();
    let baked = |(number, probe): (usize, &Probe)| {
        let part = &object.model.parts[number];
        let mut material = object.material(part, time);
        material.double_sided |= needs.two_sided;
        let (mesh, flat_colors) = if program.shades() || program.discards() {
            colored(probe, &mut material)?
        } else {
            (probe.mesh()?, Vec::new())
        };
        mesh.validate()?;
        if needs.blending != Blending::Never && mesh.colors.iter().any(|color| color.w < 1.0) {
            material.alpha = Alpha::Blend;
        } else if program.discards() && material.alpha == Alpha::Opaque {
            material.alpha = Alpha::Mask(0.5);
        }
        Ok(BakedPart {
            name: object.name.clone(),
            mesh,
            material,
            flat_colors,
            source: (index, Some(number)),
            copied: part.copied.clone(),
        })
    };
    let parts = probes.iter().enumerate().map(baked).collect::<Result<Vec<_>, undula::Error>>()?;
    let losses = [
        (program.discards(), "discarded pixels exactly; all triangles are kept, and hidden vertices get alpha 0"),
        (program.glows(), "an effect's glow"),
        (
            parts.iter().any(|part| !part.flat_colors.is_empty()),
            "paint over a texture as vertex colours; a GLB keeps the texture and has both together in COLOR_1",
        ),
    ];
    Ok((parts, losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect()))
}

/// The effects see the material's colour, so the vertices take it over.
fn colored(probe: &Probe, material: &mut Material) -> Result<(Mesh, Vec<Vec4>), undula::Error> {
    let color = Vec4::from(std::mem::replace(&mut material.color, Rgba::WHITE).0);
    let mut mesh = probe.tinted_mesh(|_| color)?;
    let uvs = |second| if second { &mesh.second_uvs } else { &mesh.uvs };
    let texture =
        material.texture.as_ref().and_then(|texture| Some((texture.picture.to_map().ok()?, uvs(texture.second_uvs))));
    let Some((map, uvs)) = texture.filter(|texture| !texture.1.is_empty()) else { return Ok((mesh, Vec::new())) };
    // Vertex colours multiply a texture, so they can carry an effect that leaves black black.
    if probe.tinted_mesh(|_| Vec4::W)?.colors.iter().all(|painted| painted.truncate().max_element() < 1e-4) {
        return Ok((mesh, Vec::new()));
    }
    let texel = |vertex: usize| {
        let uv = material.uv_transform.transform_point2(uvs[vertex]);
        Vec4::from(
            Rgba::from_srgb([0, 1, 2, 3].map(|channel| map.pixels().map_or(1.0, |pixels| pixels.sample(uv, channel))))
                .0,
        )
    };
    let (flat_colors, own) = (probe.tinted_mesh(|vertex| color * texel(vertex))?.colors, &probe.body().mesh().colors);
    for (vertex, painted) in mesh.colors.iter_mut().enumerate() {
        *painted = (own.get(vertex).unwrap_or(&Vec4::ONE) * color).with_w(painted.w);
    }
    Ok((mesh, flat_colors))
}
