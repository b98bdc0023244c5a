//! A page that shows the model with its effects in three.js, the module that applies them, and the model.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use glam::Affine3A;
use serde_json::{Value, json};
use undula::export::{Export, Language, Parameter};
use undula::mesh::{Field, Mesh, Part, Surface};
use undula::param::ParamKind;
use undula::query::Probe;

use super::{Files, png_of};
use crate::error::Fault;
use crate::model::Node;
use crate::output::signed;
use crate::scene::Object;
use crate::write::glb::{Attachment, Document};
use crate::{BakedPart, Scene};

/// Where the page loads three.js from, unless it is told another place.
pub const THREE_URL: &str = "https://cdn.jsdelivr.net/npm/three@0.188.0/";

fn data_url(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}

pub(super) fn files(scene: &Scene, index: usize, time: f64, code: &Export, three_url: &str, folder: &Path) -> Files {
    let (object, needs) = (&scene.objects[index], scene.stack(index, time).needs());
    let maps =
        code.maps.iter().map(|map| Ok(data_url("image/png", &png_of(map)?))).collect::<Result<Vec<_>, Fault>>()?;
    let stack = json!({
        "planes": code.planes(), "shades": code.shades(), "twoSided": needs.two_sided, "blends": needs.blending != undula::Blending::Never,
        "maps": maps, "parameters": code.parameters.iter().map(described).collect::<Vec<_>>(), "glsl": code.code(Language::Glsl).lines().collect::<Vec<_>>(),
    });
    let module = include_str!("undula.js").replace("/** @type {never} */ (null)", &format!("{stack:#}"));
    let model = model(object, time, code)?;
    // Everything is inside the page too, because a browser lets one that is opened from disk read no other file.
    let three_url = format!("{}/", three_url.trim_end_matches('/'));
    let imports = json!({ "imports": {
        "three": format!("{three_url}build/three.module.js"), "three/addons/": format!("{three_url}examples/jsm/"),
        "undula": data_url("text/javascript", module.as_bytes()),
    } });
    let page = format!(
        include_str!("index.html.in"),
        title = html_escape::encode_text(&object.name),
        imports = imports.to_string().replace('<', "\\u003c"),
        model = data_url("model/gltf-binary", &model),
        page = include_str!("page.js").replace("'./undula.js'", "'undula'"),
    );
    Ok(vec![
        (folder.join("undula.js"), signed(module, "js").into_bytes()),
        (folder.join("model.glb"), model),
        (folder.join("index.html"), signed(page, "html").into_bytes()),
    ])
}

fn described(parameter: &Parameter) -> Value {
    let (info, value) =
        (parameter.info, parameter.value.iter().copied().map(crate::scene::number_json).collect::<Vec<Value>>());
    let (min, max) = info.map_or((f32::NEG_INFINITY, f32::INFINITY), |info| info.range.clone().into_inner());
    let step = info.is_some_and(|info| info.kind == ParamKind::Whole).then_some(1);
    json!({ "name": parameter.name, "value": value, "min": min, "max": max, "step": step, "doc": info.map_or("", |info| &info.doc) })
}

/// The object at rest, with all its parts in its own space and their surfaces as attributes.
fn model(object: &Object, time: f64, code: &Export) -> Result<Vec<u8>, Fault> {
    let (pose, none) = (object.model.pose(None, 0.0), undula::Stack::new());
    let at_rest = |part: &crate::model::Part| {
        let mount = if part.skin.is_some() { undula::Mount::Skinned } else { undula::Mount::Part };
        let mut instance = undula::Instance::new(undula::Program::compile(&none, mount).into());
        instance
            .update(&none, &undula::Placement { object_from_mesh: pose.transforms[part.node], ..Default::default() })?;
        let body =
            undula::query::Body::of_shared(vec![(part.mesh.clone(), Affine3A::IDENTITY)], &[Vec::new()], &instance)?
                .remove(0);
        Probe::new(instance, body.into())
            .posed(&pose.nodes[part.node].weights, &object.model.joints(part, &pose))
            .mesh()
    };
    let meshes = object.model.parts.iter().map(at_rest).collect::<Result<Vec<Mesh>, _>>()?;
    let parts: Vec<Part> = meshes.iter().map(|mesh| Part { mesh, object_from_mesh: Affine3A::IDENTITY }).collect();
    let program = code.instance.program();
    let names = object.model.names_for(program);
    let fields = code.instance.fields_for(&names)?;
    let surfaces =
        if code.planes() > 0 { Surface::of_parts(&parts, &fields)? } else { vec![Surface::default(); parts.len()] };

    let (scale, rotation, translation) = object.placing(time);
    let mut nodes =
        vec![Node { name: Some(object.name.as_str().into()), scale, rotation, translation, ..Node::default() }];
    let mut document = Document::new(&std::env::temp_dir());
    let mut attachments = Vec::new();
    for (((mut mesh, surface), source), names) in meshes.into_iter().zip(surfaces).zip(&object.model.parts).zip(&names)
    {
        program.check_part(names, !mesh.uvs.is_empty(), !mesh.colors.is_empty())?;
        if program.masks_by_colors(names) {
            Field::untint(&fields, &mut mesh.colors);
        }
        let part = BakedPart {
            info: source.info.clone(),
            ..BakedPart::plain(&object.name, mesh, object.material(source, time))
        };
        let mut primitive = document.primitive(&part, &part.mesh)?;
        for (i, plane) in surface.planes().iter().enumerate() {
            primitive["attributes"][format!("_SURFACE{i}")] =
                json!(document.attribute(bytemuck::cast_slice(plane), 4)?);
        }
        let mesh = document.mesh(&part, vec![primitive], None);
        attachments.push(Attachment { node: nodes.len(), mesh, skin: None, weights: Vec::new() });
        nodes.push(Node { name: object.model.nodes[source.node].name.clone(), parent: Some(0), ..Node::default() });
    }
    if let Some(copyright) = &object.model.copyright {
        document.credit(copyright);
    }
    let roots = document.tree(&nodes, &attachments).roots;
    let mut bytes = Vec::new();
    document.finish(roots, &mut bytes)?;
    Ok(bytes)
}
