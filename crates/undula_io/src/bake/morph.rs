//! A clip as a GLB. Nodes, skins and the model's clips stay what they are, and moving effects become morph targets.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use undula::mesh::{Mesh, Morph};

use super::clip::Written;
use super::fit::Progress;
use super::nodes::NodeLayout;
use super::plan::{Plan, Planner, offsets};
use super::shape::Shape;
use super::{Bake, BakedPart, Clip, channels};
use crate::error::Fault;
use crate::losses::{Carrier, Feature};
use crate::model::{Animation, Channel, Material, Part, Property};
use crate::scene::{Object, Prober, Simulation};
use crate::write::glb::{Attachment, Document, MAX_BYTES, Target, group_by_node};
use crate::{Error, Output};

/// The name of the animation that plays the scene.
const SCENE_ANIMATION: &str = "undula";
/// The share of the tolerance that each of an object's own tracks may use. Their keys are small.
const NODE_SHARE: f32 = 0.02;

struct Writer<'a> {
    clip: &'a Clip<'a>,
    output: &'a Path,
    document: Document,
    written: Written,
    roots: Vec<usize>,
    /// The channels that play the scene.
    scene_channels: Vec<Channel>,
    /// Whether those do more than one of `clips` does.
    needs_scene_animation: bool,
    /// The models' own, with any that plays first.
    clips: Vec<Animation>,
}

pub(super) fn save(clip: &Clip, output: &Path, progress: Progress) -> Result<Written, Error> {
    let scene = clip.scene;
    let mut out = Output::create(output)?;
    let mut writer = Writer {
        clip,
        output,
        document: Document::new(out.folder()),
        written: Written::default(),
        roots: Vec::new(),
        scene_channels: Vec::new(),
        needs_scene_animation: false,
        clips: Vec::new(),
    };
    let mut probers: Vec<Prober> = clip.objects.clone().map(|index| Prober::new(scene, index)).collect();
    writer.written.loops = clip.loops(&mut probers)?;
    let contents = Simulation::default().at(scene, clip.options.start);
    for (number, prober) in probers.into_iter().enumerate() {
        writer.object(prober, &contents, &|share| progress((number as f32 + share) / clip.objects.len() as f32))?;
    }

    let Writer { mut document, mut written, roots, scene_channels, needs_scene_animation, mut clips, .. } = writer;
    if needs_scene_animation {
        // A model that was baked before has a clip of that name already.
        for clip in clips.iter_mut().filter(|clip| clip.name == SCENE_ANIMATION) {
            clip.name += " (the model's)";
        }
        let channels = scene_channels.iter().map(Channel::with_guarded_jumps).collect();
        clips.insert(0, Animation { name: SCENE_ANIMATION.to_owned(), channels, extras: None });
    }
    let finish = || {
        for animation in &clips {
            document.animation(animation)?;
        }
        written.is_animated = document.count("animations") > 0;
        document.finish(roots, &mut out)
    };
    finish().map_err(|cause: Fault| Error::in_file(output, cause))?;
    out.close()?.publish()?;
    Ok(written)
}

/// The parts of the nodes on which an object's effects move anything. A node's parts share their morph weights.
fn moved_parts(clip: &Clip, index: usize) -> Result<Vec<usize>, Error> {
    let model = &clip.scene.objects[index].model;
    let instance = clip.scene.instance(index, clip.options.start).map_err(|cause| clip.scene.error_in(index, cause))?;
    let stack = clip.scene.stack(index, clip.options.start);
    let mut is_moved = vec![false; model.nodes.len()];
    for (part, names) in model.parts.iter().zip(model.names_for(instance.program())) {
        is_moved[part.node] |= instance.program().deforms() && !stack.on_part(&names).effects.is_empty();
    }
    Ok((0..model.parts.len()).filter(|&part| is_moved[model.parts[part].node]).collect())
}

/// How the file holds the vertices of one of the model's parts.
enum Stored {
    /// As the model has them.
    Unchanged,
    /// With these positions, normals, tangents and morph targets.
    Fixed(Box<Mesh>),
    /// At rest, with a target for each frame.
    Frames(Vec<Target>),
}

impl Writer<'_> {
    fn failed(&self, cause: Fault) -> Error {
        Error::in_file(self.output, cause)
    }

    fn object(
        &mut self,
        mut prober: Prober,
        contents: &[undula::liquid::Contents],
        progress: Progress,
    ) -> Result<(), Error> {
        let Clip { scene, options, duration, .. } = self.clip;
        let index = prober.object();
        let object = &scene.objects[index];
        let motion = self.clip.motion(index)?;
        let size = self.clip.size(index);
        let tolerance = options.tolerance * size;
        let (own_channels, own_error) =
            channels::of_object(scene, index, options.start, *duration, tolerance * NODE_SHARE)?;
        let planner = Planner {
            clip: self.clip,
            index,
            motion,
            loops: self.written.loops,
            tolerance: (tolerance - own_error).max(tolerance / 2.0),
        };

        let mut bake = self.clip.first_frame(&mut prober, planner.pose(), contents)?;
        let mut shape = Shape::new(prober, object, options.start, moved_parts(self.clip, index)?, motion.reads_places);
        if let Some(count) = options.frames
            && (motion.in_stack() || motion.clip)
        {
            self.check_frames_fit(object, &mut shape, count)?;
        }
        let planned = planner.plan(&mut shape, &|share| progress(0.8 * share))?;
        if motion.in_stack() || (motion.clip && !planner.is_at_rest()) {
            self.clip.note_changing_colors(shape.prober(), &planned.timeline, &mut bake.features[0])?;
        }

        let mut stored: Vec<Stored> = object.model.parts.iter().map(|_| Stored::Unchanged).collect();
        let mut frame_weights = None;
        match planned.plan {
            Plan::Fixed { meshes } => {
                for (&part, mesh) in shape.parts.iter().zip(meshes) {
                    stored[part] = Stored::Fixed(Box::new(mesh));
                }
            }
            Plan::Frames { moments, weights } => {
                let targets = self.frames(object, &mut shape, &moments, &|share| progress(0.8 + 0.2 * share))?;
                for (&part, targets) in shape.parts.iter().zip(targets) {
                    stored[part] = Stored::Frames(targets);
                }
                self.written.frames = self.written.frames.max(moments.len());
                frame_weights = Some(weights);
            }
        }

        let has_frames = frame_weights.is_some();
        let has_clips = !object.model.animations.is_empty() && !object.clips_are_off && object.can_play_clips();
        let has_morphs = shape.parts.iter().any(|&part| !object.model.parts[part].mesh.morphs.is_empty());
        let has_effects = !scene.stack(index, options.start).effects.is_empty();
        let paints = scene.instance(index, options.start).is_ok_and(|instance| instance.program().shades());
        let features = &mut bake.features[0];
        features.add_if(has_clips && has_frames, Feature::EffectsInOtherClips);
        // The error is that of the playing clip, and of the shape alone.
        let may_differ = planned.error > tolerance || object.model.animations.len() > 1 || paints;
        let is_fixed = has_effects && !has_frames && planner.is_at_rest();
        features.add_if(has_clips && is_fixed && may_differ, Feature::EffectsAfterPosing);
        features.add_if(has_frames && has_morphs, Feature::MorphsUnderFrames);
        for clip in &object.model.animations {
            let is_replaced = |channel: &Channel| {
                channel.property == Property::Weights
                    && shape.parts.iter().any(|&part| object.model.parts[part].node == channel.node)
            };
            let keys = Feature::MorphKeys(format!("the morph keys of the clip `{}`", clip.name));
            features.add_if(has_clips && has_frames && clip.channels.iter().any(is_replaced), keys);
        }
        features.add_if(shape.out_of_reach > tolerance, Feature::EffectsOnFlatParts);
        self.written.left_out.extend(bake.losses(Carrier::AnimatedGlb));

        let mut error = planned.error + own_error + self.clip.rounding(index);
        if let Some(clip) = object.playing()
            && !channels::is_whole_clip(clip, options.start, *duration)
        {
            // Its keys' times have been rounded again.
            let speed = channels::top_speed(&object.model, clip, object.bounds.size()) * size;
            error += speed * f32::EPSILON * (options.start.abs() + duration) as f32;
        }
        self.written.note_error(error, size, planned.was_fitted);
        // More frames would not lessen this.
        self.written.note_error(error + shape.out_of_reach, size, false);

        let nodes = self.nodes(index, bake, stored).map_err(|cause| self.failed(cause))?;
        self.animate(index, &nodes, own_channels, frame_weights)
    }

    /// Refuses a number of frames that no GLB can hold, going by the size of one, before any is measured.
    fn check_frames_fit(&mut self, object: &Object, shape: &mut Shape, count: usize) -> Result<(), Error> {
        let mut moving = 0;
        for (mesh, &part) in shape.meshes(0.0, &shape.pose(0.0))?.iter().zip(&shape.parts) {
            let Morph { positions, normals, .. } = offsets(&object.model.parts[part].mesh, mesh, false);
            moving += positions.iter().chain(&normals).filter(|&&offset| offset != glam::Vec3::ZERO).count();
        }
        let bytes = self.document.length() + (count * moving * size_of::<glam::Vec3>()) as u64;
        if bytes > MAX_BYTES {
            let cause = format!(
                "{count} frames would take {:.1} GB, and a GLB holds at most 4; lower --frames, or raise --max-edge",
                bytes as f64 / 1e9
            );
            return Err(Error::in_file(self.output, cause));
        }
        Ok(())
    }

    /// Writes a target for each moment, and returns those of each of the shape's parts.
    fn frames(
        &mut self,
        object: &Object,
        shape: &mut Shape,
        moments: &[f64],
        progress: Progress,
    ) -> Result<Vec<Vec<Target>>, Error> {
        let mut targets = vec![Vec::with_capacity(moments.len()); shape.parts.len()];
        for (frame, &seconds) in moments.iter().enumerate() {
            progress(frame as f32 / moments.len() as f32)?;
            let meshes = shape.meshes(seconds, &shape.pose(seconds))?;
            for ((mesh, &part), targets) in meshes.iter().zip(&shape.parts).zip(&mut targets) {
                let part = &object.model.parts[part];
                let reads_tangents = object.material(part, self.clip.options.start).reads_tangents();
                let target = self.document.target(&offsets(&part.mesh, mesh, reads_tangents), mesh.positions.len());
                targets.push(target.map_err(|cause| self.failed(cause))?);
            }
        }
        Ok(targets)
    }

    /// Writes an object's meshes, skins and nodes.
    fn nodes(&mut self, index: usize, bake: Bake, stored: Vec<Stored>) -> Result<Nodes, Fault> {
        let object = &self.clip.scene.objects[index];
        let layout = NodeLayout::of(self.clip.scene, index);
        let first = self.document.count("nodes");
        let source = |part: &BakedPart| Some(&object.model.parts[part.source?]);
        let mut skins = HashMap::new();
        let mut shared_meshes = HashMap::new();
        let mut attachments = Vec::new();
        let mut morphs = Vec::new();
        for group in group_by_node(&bake.parts, |part| source(part)?.skin) {
            let parts: Vec<&BakedPart> = group.iter().map(|&part| &bake.parts[part]).collect();
            let kind = Morphs::of(object, &parts, &stored);
            // Instances that nothing has changed share one mesh, as they did in their file.
            let identity: Option<Vec<_>> = parts.iter().map(|part| unchanged_mesh(object, part, &stored)).collect();
            let materials: Vec<&Material> = parts.iter().map(|part| &part.material).collect();
            let mesh = match identity.as_ref().and_then(|meshes| shared_meshes.get(meshes)) {
                Some((mesh, known)) if *known == materials => *mesh,
                _ => self.mesh(object, &parts, &stored, kind)?,
            };
            if let Some(meshes) = identity {
                shared_meshes.insert(meshes, (mesh, materials));
            }
            let mut skin = source(parts[0]).and_then(|part| part.skin);
            if let Some(own) = skin {
                if let Entry::Vacant(entry) = skins.entry(own) {
                    entry.insert(self.document.skin(&object.model.skins[own], first + layout.first)?);
                }
                skin = Some(skins[&own]);
            }
            let mut weights = Vec::new();
            if let (Morphs::Own(count), Some(part)) = (kind, source(parts[0])) {
                weights = object.model.nodes[part.node].weights.clone();
                weights.resize(count, 0.0);
            }
            attachments.push(Attachment { node: parts[0].node, mesh, skin, weights });
            morphs.push(kind);
        }

        // The nodes rest as in their file, and the liquid's come after them.
        let mut nodes = layout.nodes(object, object.model.nodes.clone(), self.clip.options.start);
        nodes.extend_from_slice(&bake.nodes[nodes.len()..]);
        let tree = self.document.tree(&nodes, &attachments);
        self.roots.extend(tree.roots);
        for copyright in &bake.copyrights {
            self.document.credit(copyright);
        }
        let mut holders: HashMap<usize, Vec<(usize, Morphs)>> = HashMap::new();
        let mut with_frames = Vec::new();
        for ((attachment, holder), kind) in attachments.iter().zip(tree.holders).zip(morphs) {
            holders.entry(first + attachment.node).or_default().push((holder, kind));
            if matches!(kind, Morphs::Frames(_)) {
                with_frames.push(holder);
            }
        }
        Ok(Nodes { own: first, first_of_model: first + layout.first, holders, with_frames })
    }

    /// Writes the mesh that these parts make up.
    fn mesh(&mut self, object: &Object, parts: &[&BakedPart], stored: &[Stored], kind: Morphs) -> Result<usize, Fault> {
        let mut primitives = Vec::new();
        for part in parts {
            let Some(number) = part.source else {
                primitives.push(self.document.primitive(part, &in_vessel(part, object, self.clip.options.start))?);
                continue;
            };
            let source = &object.model.parts[number].mesh;
            let fixed;
            let mesh = match &stored[number] {
                Stored::Fixed(moved) => {
                    let Mesh { positions, normals, tangents, morphs, .. } = Mesh::clone(moved);
                    fixed = Mesh { positions, normals, tangents, morphs, ..Mesh::clone(source) };
                    &fixed
                }
                _ => source,
            };
            let mut primitive = self.document.primitive(part, mesh)?;
            let mut targets = Vec::new();
            match (kind, &stored[number]) {
                (Morphs::Frames(_), Stored::Frames(frames)) => targets.clone_from(frames),
                (Morphs::Own(count), _) => {
                    for target in 0..count {
                        targets.push(
                            self.document
                                .target(mesh.morphs.get(target).unwrap_or(&Morph::default()), mesh.positions.len())?,
                        );
                    }
                }
                _ => {}
            }
            if !targets.is_empty() {
                primitive["targets"] = targets.into_iter().map(Target::to_json).collect::<Value>();
            }
            primitives.push(primitive);
        }
        let names = if let Morphs::Frames(count) = kind {
            Some((0..count).map(|frame| format!("frame_{frame}")).collect())
        } else {
            None
        };
        Ok(self.document.mesh(parts[0], primitives, names))
    }

    /// Adds an object's channels to the scene's animation, and its model's clips to the file's.
    fn animate(
        &mut self,
        index: usize,
        nodes: &Nodes,
        own_channels: Vec<Channel>,
        frame_weights: Option<Channel>,
    ) -> Result<(), Error> {
        let Clip { scene, options, duration, objects } = self.clip;
        let object = &scene.objects[index];
        self.needs_scene_animation |= !own_channels.is_empty();
        self.scene_channels.extend(own_channels.into_iter().map(|channel| Channel { node: nodes.own, ..channel }));
        if let Some(weights) = frame_weights {
            self.needs_scene_animation |= !nodes.with_frames.is_empty();
            self.scene_channels.extend(nodes.with_frames.iter().map(|&node| Channel { node, ..weights.clone() }));
        }
        let Some(playing) = object.animation else { return Ok(()) };
        let clip = &object.model.animations[playing];
        let too_long = || {
            scene.error_in(
                index,
                format!("its clip repeats too often in {duration} seconds to be baked; lower --duration"),
            )
        };
        let played = channels::of_clip(clip, options.start, *duration).ok_or_else(too_long)?;
        self.scene_channels.extend(nodes.retargeted(&played));
        self.needs_scene_animation |=
            !self.clips.is_empty() || !channels::is_whole_clip(clip, options.start, *duration);

        let others = (0..object.model.animations.len()).filter(|&other| other != playing);
        for clip in [playing].into_iter().chain(others).map(|clip| &object.model.animations[clip]) {
            let name = if objects.len() > 1 { format!("{}: {}", object.name, clip.name) } else { clip.name.clone() };
            self.clips.push(Animation {
                name,
                channels: nodes.retargeted(&clip.channels),
                extras: clip.extras.clone(),
            });
        }
        Ok(())
    }
}

/// What a mesh's morph targets are, and how many it has.
#[derive(Clone, Copy, PartialEq)]
enum Morphs {
    None,
    Own(usize),
    Frames(usize),
}

impl Morphs {
    fn of(object: &Object, parts: &[&BakedPart], stored: &[Stored]) -> Self {
        let mut kind = Morphs::None;
        for number in parts.iter().filter_map(|part| part.source) {
            let own = object.model.parts[number].mesh.morphs.len();
            kind = match (&stored[number], kind) {
                (Stored::Frames(targets), _) if targets.iter().any(|target| target.moves) => {
                    Morphs::Frames(targets.len())
                }
                (Stored::Frames(_), _) => kind,
                (_, Morphs::Own(count)) => Morphs::Own(count.max(own)),
                _ if own > 0 => Morphs::Own(own),
                _ => kind,
            };
        }
        kind
    }
}

/// The address of a part's mesh, if the bake has not changed its vertices.
fn unchanged_mesh(object: &Object, baked: &BakedPart, stored: &[Stored]) -> Option<usize> {
    let part: &Part = &object.model.parts[baked.source?];
    let is_unchanged = matches!(stored[baked.source?], Stored::Unchanged)
        && baked.mesh.colors == part.mesh.colors
        && baked.flat_colors.is_empty();
    is_unchanged.then(|| Arc::as_ptr(&part.mesh).addr())
}

/// Liquid keeps its first shape, and goes with its vessel.
fn in_vessel(part: &BakedPart, object: &Object, time: f64) -> Mesh {
    let mut mesh = part.mesh.clone();
    let model_from_node = object.carrier.map(|carrier| carrier.1.inverse()).unwrap_or_default();
    let back = (object.vessel_transform(time) * model_from_node).inverse();
    if back.is_finite() {
        mesh.transform(back);
    }
    mesh
}

/// Where an object's nodes have gone in the file.
struct Nodes {
    own: usize,
    first_of_model: usize,
    /// For each node, the nodes that hold its meshes, with their morph targets.
    holders: HashMap<usize, Vec<(usize, Morphs)>>,
    with_frames: Vec<usize>,
}

impl Nodes {
    /// A model's channels for the file's nodes. Weights are kept where their morph targets are.
    fn retargeted(&self, channels: &[Channel]) -> Vec<Channel> {
        let mut kept = Vec::new();
        for channel in channels {
            let keys = || {
                channel.times.iter().enumerate().map(|(key, &time)| (time.into(), channel.key(key).to_vec())).collect()
            };
            // A file may have had two keys at one time.
            let on_node = |node| Channel::of_keys(node, channel.property, channel.interpolation, keys());
            let node = self.first_of_model + channel.node;
            if channel.property != Property::Weights {
                kept.push(on_node(node));
                continue;
            }
            let holders = self.holders.get(&node).into_iter().flatten();
            kept.extend(
                holders.filter(|holder| holder.1 == Morphs::Own(channel.width())).map(|holder| on_node(holder.0)),
            );
        }
        kept
    }
}
