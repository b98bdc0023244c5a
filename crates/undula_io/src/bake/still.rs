//! One object at one time.

use undula::liquid::Contents;
use undula::mesh::Mesh;

use super::colors::Painter;
use super::nodes::NodeLayout;
use super::{Bake, BakedPart};
use crate::losses::Features;
use crate::model::{Alpha, Material, Node, Pose};
use crate::scene::Prober;
use crate::{Error, Scene};

const GLASS_ROUGHNESS: f32 = 0.05;
const LIQUID_ROUGHNESS: f32 = 0.1;

/// The prober's object in `pose`, with the effects and the place that it has at `time`. Its liquid comes first.
pub(super) fn object(
    scene: &Scene,
    prober: &mut Prober,
    time: f64,
    pose: Pose,
    contents: &Contents,
    mut features: Features,
) -> Result<Bake, Error> {
    let index = prober.object();
    let object = &scene.objects[index];
    let layout = NodeLayout::of(scene, index);
    let probes = prober.posed(time, &pose, object.transform(time))?;
    let mut bake = Bake { nodes: layout.nodes(object, pose.nodes, time), ..Bake::default() };
    bake.copyrights.extend(object.model.copyright.clone());

    if let Some(vessel) = &object.vessel
        && object.liquid(time).is_some()
    {
        let mut body = contents.body(vessel);
        let copied = body.compute_normals().into();
        let bent = prober.bent_liquid(time, &body).map_err(|cause| prober.error(cause))?;
        let mut parts = liquid_parts(&object.name, bent.unwrap_or(body), contents);
        parts[0].copied = copied;
        let parent = object.carrier.map(|carrier| layout.first + carrier.0).or(layout.own);
        for part in parts.into_iter().filter(|part| !part.mesh.triangles.is_empty()) {
            bake.nodes.push(Node { name: Some(part.name.as_str().into()), parent, ..Node::default() });
            bake.parts.push(BakedPart { node: bake.nodes.len() - 1, ..part });
        }
    }
    let glass = object.glass(time).filter(|glass| glass.replaces_material());
    let is_glass = glass.as_ref().map(|glass| object.glass_parts(glass, time)).unwrap_or_default();
    let is_hidden = object.hidden_parts(time);
    let mut painter = Painter::new(scene, index, time, &mut features);
    for (number, (part, probe)) in object.model.parts.iter().zip(&probes).enumerate() {
        if is_hidden[number] {
            continue;
        }
        let mut baked = painter.paint(part, probe).map_err(|cause| scene.error_in(index, cause))?;
        if let Some(glass) = &glass
            && is_glass[number]
        {
            let name = baked.material.name;
            baked.material = Material {
                name,
                color: glass.color,
                roughness: GLASS_ROUGHNESS,
                alpha: Alpha::Blend,
                ..Material::default()
            };
        }
        let name = object.model.nodes[part.node].name.as_deref().unwrap_or(&object.name).to_owned();
        bake.parts.push(BakedPart {
            name,
            node: layout.first + part.node,
            info: part.info.clone(),
            source: Some(number),
            copied: part.copied.clone(),
            ..baked
        });
    }
    bake.features.push(features);
    Ok(bake)
}

/// The liquid in a vessel and in the air, as closed meshes, and its puddles. Any may be empty.
fn liquid_parts(name: &str, mut body: Mesh, contents: &Contents) -> [BakedPart; 3] {
    // In the vertices, where every format that has colours can carry it.
    body.colors = vec![contents.color().0.into(); body.positions.len()];
    let wet = Material { roughness: LIQUID_ROUGHNESS, ..Material::default() };
    let body = BakedPart::plain(&format!("{name} liquid"), body, wet.clone());
    let [stream, puddles] = [("stream", contents.stream.mesh()), ("puddles", contents.stream.puddle_mesh())]
        .map(|(kind, mesh)| BakedPart::plain(&format!("{name} {kind}"), Mesh { uvs: Vec::new(), ..mesh }, wet.clone()));
    [body, stream, puddles]
}
