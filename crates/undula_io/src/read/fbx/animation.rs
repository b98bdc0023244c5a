//! An FBX take as linear keys. Its curves, Euler angles, pivots and layers have no place in other formats.

use std::collections::HashMap;

use super::mesh::blend_channels;
use super::{quat, vec3};
use crate::error::Fault;
use crate::model::{Animation, Channel, Interpolation, Property};

/// Samples in a second, where curves are not straight.
const SAMPLE_RATE: f64 = 60.0;

/// `None` for a take that moves nothing, as exporters write for a still model.
pub(super) fn read(
    scene: &ufbx::Scene,
    stack: &ufbx::AnimStack,
    places: &[Option<usize>],
) -> Result<Option<Animation>, Fault> {
    let name = Some(stack.element.name.to_string()).filter(|name| !name.is_empty());
    let name = name.unwrap_or(stack.element.typed_id.to_string());
    let failed = |cause: &str| format!("animation `{}`: {cause}", name.escape_debug());
    let options = ufbx::BakeOpts { trim_start_time: true, resample_rate: SAMPLE_RATE, ..Default::default() };
    let baked = ufbx::bake_anim(scene, &stack.anim, options).map_err(|error| failed(&error.description))?;

    let mut channels = Vec::new();
    for keyed in &baked.nodes {
        let Some(node) = places[keyed.typed_id as usize] else { continue };
        let vectors =
            |keys: &[ufbx::BakedVec3]| keys.iter().map(|key| (key.time, vec3(key.value).to_array().to_vec())).collect();
        let turns = keyed.rotation_keys.iter().map(|key| (key.time, quat(key.value).to_array().to_vec())).collect();
        channels.extend(channel(node, Property::Translation, vectors(&keyed.translation_keys)));
        channels.extend(channel(node, Property::Rotation, turns));
        channels.extend(channel(node, Property::Scale, vectors(&keyed.scale_keys)));
    }
    let mut percentages = HashMap::<u32, &[ufbx::BakedVec3]>::new();
    for element in &baked.elements {
        if let Some(prop) = element.props.iter().find(|prop| &*prop.name == "DeformPercent") {
            percentages.insert(element.element_id, &prop.keys);
        }
    }
    for node in &scene.nodes {
        if let (Some(mesh), Some(place)) = (&node.mesh, places[node.element.typed_id as usize]) {
            channels.extend(channel(place, Property::Weights, weight_keys(mesh, &percentages)));
        }
    }
    if !channels.iter().all(|channel| channel.times.iter().chain(&channel.values).all(|number| number.is_finite())) {
        return Err(failed("its keys are not finite").into());
    }
    // A take may run on past its last key, or end before it.
    let end = baked.playback_duration;
    if end > 0.0 {
        for channel in &mut channels {
            *channel = channel.between(0.0, end);
        }
    }
    Ok((!channels.is_empty()).then_some(Animation { name, channels, extras: None }))
}

/// Each blend shape has its own keys, and a channel has keys for all of a mesh's at once.
fn weight_keys(mesh: &ufbx::Mesh, percentages: &HashMap<u32, &[ufbx::BakedVec3]>) -> Vec<(f64, Vec<f32>)> {
    let keys_of = |shape: &ufbx::BlendChannel| percentages.get(&shape.element.element_id).copied();
    let mut times: Vec<f64> = blend_channels(mesh).filter_map(keys_of).flatten().map(|key| key.time).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let weights = |time: f64| {
        let weight =
            |shape| keys_of(shape).map_or(shape.weight, |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0);
        blend_channels(mesh).map(|shape| weight(shape) as f32).collect()
    };
    times.into_iter().map(|time| (time, weights(time))).collect()
}

fn channel(node: usize, property: Property, keys: Vec<(f64, Vec<f32>)>) -> Option<Channel> {
    let times: Vec<f32> = keys.iter().map(|key| key.0 as f32).collect();
    let values = keys.into_iter().flat_map(|key| key.1).collect();
    (!times.is_empty()).then_some(Channel { node, property, interpolation: Interpolation::Linear, times, values })
}
