//! Animations and skins.

use glam::{Mat4, Vec4};
use serde_json::json;

use super::Document;
use crate::error::Fault;
use crate::model::gltf_source::set_or_remove;
use crate::model::{Animation, Channel, Interpolation, Property, Skin};

impl Document {
    /// Adds an animation of the document's nodes, unless it has no channels.
    pub(crate) fn animation(&mut self, animation: &Animation) -> Result<(), Fault> {
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        let mut last: Option<&Channel> = None;
        for channel in &animation.channels {
            let (path, width) = match channel.property {
                Property::Translation => ("translation", 3),
                Property::Rotation => ("rotation", 4),
                Property::Scale => ("scale", 3),
                Property::Weights => ("weights", 1),
            };
            // All the meshes of an object play its frames alike.
            let is_as_last = last.is_some_and(|last| {
                (last.property, last.interpolation, &last.times, &last.values)
                    == (channel.property, channel.interpolation, &channel.times, &channel.values)
            });
            if !is_as_last {
                let interpolation = match channel.interpolation {
                    Interpolation::Step => "STEP",
                    Interpolation::Linear => "LINEAR",
                    Interpolation::Cubic => "CUBICSPLINE",
                };
                let output = self.numbers(&output_values(channel), width)?;
                samplers.push(
                    json!({ "input": self.times(&channel.times)?, "output": output, "interpolation": interpolation }),
                );
            }
            last = Some(channel);
            channels.push(json!({ "sampler": samplers.len() - 1, "target": { "node": channel.node, "path": path } }));
        }
        if !channels.is_empty() {
            let mut entry = json!({ "name": animation.name, "samplers": samplers, "channels": channels });
            set_or_remove(&mut entry, "extras", animation.extras.clone());
            self.push("animations", entry);
        }
        Ok(())
    }

    /// Adds a skin whose model's nodes start at the document's `first_node`.
    pub(crate) fn skin(&mut self, skin: &Skin, first_node: usize) -> Result<usize, Fault> {
        let joints: Vec<usize> = skin.joints.iter().map(|joint| first_node + joint.0).collect();
        let binds: Vec<f32> = skin.joints.iter().flat_map(|joint| Mat4::from(joint.1).to_cols_array()).collect();
        let mut entry = json!({ "joints": joints, "inverseBindMatrices": self.numbers(&binds, 16)? });
        set_or_remove(&mut entry, "name", skin.name.as_deref().map(Into::into));
        Ok(self.push("skins", entry))
    }
}

/// The format wants unit quaternions. Of a rotation's two, each key takes the one nearer to the last, because some
/// players blend their numbers one by one.
fn output_values(channel: &Channel) -> Vec<f32> {
    let mut values = channel.values.clone();
    if channel.property == Property::Rotation && channel.interpolation != Interpolation::Cubic {
        let mut last = Vec4::ZERO;
        for key in values.as_chunks_mut::<4>().0 {
            let turn = Vec4::from(*key).normalize_or(Vec4::W);
            last = if last.dot(turn) < 0.0 { -turn } else { turn };
            *key = last.into();
        }
    }
    values
}
