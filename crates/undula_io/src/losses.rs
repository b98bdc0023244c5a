//! What an output cannot carry of a scene. Every warning of that kind comes from here.
//!
//! `features` lists what an object has, and `Carrier::carries` says which outputs keep each of those. Both match
//! exhaustively, so a new part of an object or a new kind of output does not compile until its losses are decided.

use std::collections::BTreeSet;

use undula::param::Sampling;

use crate::model::gltf_source::{SPECULAR_GLOSSINESS, has_no_shear};
use crate::model::{Material, Model, UvChannels};
use crate::scene::Object;
use crate::{Error, Scene};

/// The extensions of a glTF material that a picture shows in full.
const DRAWN_EXTENSIONS: [&str; 11] = [
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_xmp_json_ld",
    SPECULAR_GLOSSINESS,
];

/// A kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// What Bevy draws.
    Picture {
        /// Whether it draws the textures of [`Layers`](crate::model::Layers).
        has_layer_maps: bool,
    },
    /// A PLY file.
    Ply,
    /// An OBJ file.
    Obj,
    /// An STL file.
    Stl,
    /// A GLB of one moment.
    StillGlb,
    /// A GLB with nodes, skins, morph targets and animations.
    AnimatedGlb,
    /// Vertex animation textures, beside a GLB.
    TextureBake,
    /// Shader code alone.
    Shader,
    /// A page for three.js, with its model.
    ThreePage,
}

/// Something that an object has, and that an output may lose.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    // Of the model.
    Materials,
    Textures,
    Uvs,
    FurtherUvs,
    VertexColors,
    VertexAlpha,
    NodeNames,
    Rig,
    MorphTargets,
    Clips,
    OtherClips,
    Unread(String),
    UndrawnExtension(String),
    LayerMaps,
    ManyUvMappings,
    ShearedTiling,
    // Of the scene.
    Motion,
    PlacingKeys,
    ParameterKeys,
    ChangingColors,
    Glass,
    MovingLiquid,
    VesselClips,
    HiddenVessel,
    Reflection,
    // Of the stack.
    Discard,
    Glow,
    Finish,
    Springs,
    Rings,
    Followers,
    SharedNormals,
    ChosenParts,
    PlacedMaps,
    // What only baking or exporting finds out.
    PaintOverTexture,
    PaintOverColor,
    TwoColoredSides,
    EffectsAfterPosing,
    EffectsInOtherClips,
    EffectsOnFlatParts,
    MorphsUnderFrames,
    MorphKeys(String),
    OtherObjects,
}

impl Carrier {
    /// Whether it keeps a feature, or has no need to.
    fn carries(self, feature: &Feature) -> bool {
        use Carrier::*;
        let is_plain = matches!(self, Ply | Obj | Stl);
        let is_still = is_plain || self == StillGlb;
        let is_bake = is_still || matches!(self, AnimatedGlb | TextureBake);
        let is_export = matches!(self, Shader | ThreePage);
        let is_picture = matches!(self, Picture { .. });
        let has_model = is_bake || self == ThreePage;
        let is_lost = match feature {
            Feature::Materials | Feature::Textures | Feature::FurtherUvs => is_plain,
            Feature::Uvs | Feature::VertexColors => self == Stl,
            Feature::VertexAlpha => self == Obj,
            Feature::NodeNames => matches!(self, Ply | Stl),
            Feature::Rig | Feature::MorphTargets => has_model && self != AnimatedGlb,
            Feature::Clips => is_still || self == ThreePage,
            Feature::OtherClips => self == TextureBake,
            Feature::Unread(_) => has_model,
            Feature::UndrawnExtension(_) | Feature::ManyUvMappings => is_picture,
            Feature::LayerMaps => self == Picture { has_layer_maps: false },
            Feature::ShearedTiling => has_model && !is_plain,
            Feature::Motion => is_still,
            Feature::PlacingKeys => self == ThreePage,
            Feature::ParameterKeys | Feature::Springs | Feature::Rings | Feature::Followers | Feature::OtherObjects => {
                is_export
            }
            Feature::ChangingColors => matches!(self, AnimatedGlb | TextureBake | ThreePage),
            Feature::MovingLiquid => matches!(self, AnimatedGlb | TextureBake),
            Feature::VesselClips => true,
            Feature::Reflection => !is_picture,
            Feature::Discard | Feature::HiddenVessel => is_bake,
            Feature::Glass | Feature::Glow | Feature::Finish => is_bake && self != Stl,
            Feature::SharedNormals | Feature::ChosenParts | Feature::PlacedMaps => self == Shader,
            Feature::PaintOverTexture | Feature::PaintOverColor => is_bake && !is_plain,
            Feature::TwoColoredSides => is_bake && self != Stl,
            Feature::EffectsAfterPosing
            | Feature::EffectsInOtherClips
            | Feature::EffectsOnFlatParts
            | Feature::MorphsUnderFrames
            | Feature::MorphKeys(_) => self == AnimatedGlb,
        };
        !is_lost
    }

    fn name(self) -> &'static str {
        match self {
            Carrier::Picture { .. } => "a picture",
            Carrier::Ply => "a PLY",
            Carrier::Obj => "an OBJ",
            Carrier::Stl => "an STL",
            Carrier::StillGlb => "a still bake",
            Carrier::AnimatedGlb => "a bake",
            Carrier::TextureBake => "a texture bake",
            Carrier::Shader | Carrier::ThreePage => "an export",
        }
    }
}

impl Feature {
    /// What it is; and what happens in its place or what to do about it, if there is more to say.
    fn words(&self) -> (&str, Option<&'static str>) {
        match self {
            Feature::Materials => ("materials", None),
            Feature::Textures => ("textures", None),
            Feature::Uvs => ("UVs", None),
            Feature::FurtherUvs => ("further UV sets", None),
            Feature::VertexColors => ("vertex colours", None),
            Feature::VertexAlpha => ("vertex alpha", None),
            Feature::NodeNames => ("the names of parts", None),
            Feature::Rig => ("the rig (skin and joints)", None),
            Feature::MorphTargets => ("morph targets", None),
            Feature::Clips => ("the model's animation clips", None),
            Feature::OtherClips => ("the model's other animation clips", None),
            Feature::Unread(what) | Feature::UndrawnExtension(what) | Feature::MorphKeys(what) => (what, None),
            Feature::LayerMaps => ("the maps of transmission, clearcoat, specular and anisotropy on this system", None),
            Feature::ManyUvMappings => {
                ("more than two ways of laying a material's textures", Some("the rest take the nearest of the two"))
            }
            Feature::ShearedTiling => ("an uneven `uv_scale` over a turned texture", Some("its shear is dropped")),
            Feature::Motion => ("motion", Some("it holds time 0; choose another with --time, or bake to a .glb")),
            Feature::PlacingKeys => ("the keys of position, rotation and scale", None),
            Feature::ParameterKeys => ("keys", Some("parameters start at their values at --time")),
            Feature::ChangingColors => {
                ("colours that change, as by keys on a tint or a material", Some("those of the first frame are kept"))
            }
            Feature::Glass => ("the look of glass", Some("it gets a plain see-through material")),
            Feature::MovingLiquid => (
                "moving liquid, or the keys of its fill and other parameters",
                Some("it keeps its first shape, which the error does not count"),
            ),
            Feature::VesselClips => {
                ("the animation clips of a skinned or morphed model that holds liquid", Some("a vessel is rigid"))
            }
            Feature::HiddenVessel => ("a vessel without `glass`", Some("to keep it, add `glass` with the style `own`")),
            Feature::Reflection => ("a mirror's reflection", Some("it keeps its own material")),
            Feature::Discard => {
                ("discarded pixels exactly", Some("all triangles are kept, and hidden vertices get alpha 0"))
            }
            Feature::Glow => ("an effect's glow", None),
            Feature::Finish => ("an effect's roughness, metalness, bumps and cover over glass", None),
            Feature::Springs => ("a jiggle's springs", Some("set their lags from your own code")),
            Feature::Rings => ("a splash's rings", Some("bake them instead")),
            Feature::Followers => ("what a mover follows", Some("set its centre from your own code")),
            Feature::SharedNormals => {
                ("the mesh's shared normals", Some("give hard edges smooth normals, or they will part"))
            }
            Feature::ChosenParts => {
                ("`parts` and `except`", Some("set their field to 1 on the chosen parts, and to 0 on the others"))
            }
            Feature::PlacedMaps => {
                ("the tiling and wrap of a map that moves vertices", Some("apply them where you sample its field"))
            }
            Feature::PaintOverTexture => (
                "paint over a texture as vertex colours",
                Some("a GLB keeps the texture and has both together in COLOR_1"),
            ),
            Feature::PaintOverColor => (
                "paint that is lighter than a material's base colour",
                Some("that colour moves into the vertex colours, and the material turns white"),
            ),
            Feature::TwoColoredSides => {
                ("different colours on the two sides of a face", Some("a sheet gets those of its more painted side"))
            }
            Feature::EffectsAfterPosing => (
                "effects that act after the rig has moved",
                Some("they are applied at rest and move with it; add --error to follow one clip exactly"),
            ),
            Feature::EffectsInOtherClips => {
                ("moving effects in the model's own clips", Some("only the animation `undula` plays them"))
            }
            Feature::EffectsOnFlatParts => (
                "effects on a part while it is scaled flat or to nothing",
                Some("the error counts those vertices, though they may not show"),
            ),
            Feature::MorphsUnderFrames => {
                ("the model's morph targets beside a moving effect", Some("the frames include them as they are played"))
            }
            Feature::OtherObjects => ("the other objects", Some("choose one with --object")),
        }
    }
}

/// What a picture of the scene lacks.
pub fn of_picture(scene: &Scene, has_layer_maps: bool) -> Result<Vec<Error>, Error> {
    let mut losses = Vec::new();
    for index in 0..scene.objects.len() {
        losses.extend(Features::of(scene, index, 0.0, 0.0)?.lost_by(Carrier::Picture { has_layer_maps }));
    }
    Ok(losses)
}

/// The features of one object.
#[derive(Clone, Debug)]
pub(crate) struct Features {
    /// A warning about the object, up to where its own words start.
    warning: Error,
    all: BTreeSet<Feature>,
}

impl Features {
    /// Those that follow from the scene, from time `from` to `to`.
    pub(crate) fn of(scene: &Scene, index: usize, from: f64, to: f64) -> Result<Self, Error> {
        Ok(Features { warning: scene.error_in(index, ""), all: features(scene, index, from, to)? })
    }

    pub(crate) fn add_if(&mut self, is_present: bool, feature: Feature) {
        if is_present {
            self.all.insert(feature);
        }
    }

    /// One warning for each loss that needs explaining, and one for all the rest.
    pub(crate) fn lost_by(&self, carrier: Carrier) -> Vec<Error> {
        let mut plain = Vec::new();
        let mut sentences = Vec::new();
        for feature in self.all.iter().filter(|feature| !carrier.carries(feature)) {
            match feature.words() {
                (what, Some(more)) => sentences.push(format!("{what}; {more}")),
                (what, None) => plain.push(what.replace(char::is_control, " ")),
            }
        }
        if !plain.is_empty() {
            sentences.insert(0, plain.join(", "));
        }
        let Error { place, cause: object } = &self.warning;
        sentences
            .iter()
            .map(|what| Error::at(place, format!("{object}{} cannot carry {what}", carrier.name())))
            .collect()
    }
}

fn features(scene: &Scene, index: usize, from: f64, to: f64) -> Result<BTreeSet<Feature>, Error> {
    let object = &scene.objects[index];
    // Each field that is passed over here is carried by every output, or reaches it through `motion`.
    let Object {
        model,
        animation,
        vessel,
        carrier: _,
        effects,
        name: _,
        bounds: _,
        is_reflected: _,
        pane: _,
        max_edge: _,
        position: _,
        rotation: _,
        scale: _,
        look: _,
        clips_are_off,
    } = object;
    let Model { nodes, parts, skins, animations, unread, copyright: _ } = model;
    let motion = scene.motion(index, from, to)?;
    let instance = scene.instance(index, from).map_err(|cause| scene.error_in(index, cause))?;
    let program = instance.program();
    let has_clips = !animations.is_empty() && !clips_are_off;
    let is_placed = |field: &undula::mesh::Field| matches!(field, undula::mesh::Field::Map(map) if map.sampling() != Sampling::default());
    let mut found: BTreeSet<Feature> = unread.iter().cloned().map(Feature::Unread).collect();
    let mut note = |is_present: bool, feature| {
        if is_present {
            found.insert(feature);
        }
    };
    note(nodes.iter().filter(|node| node.name.is_some()).count() > 1, Feature::NodeNames);
    note(!skins.is_empty(), Feature::Rig);
    note(has_clips && object.can_play_clips(), Feature::Clips);
    note(has_clips && !object.can_play_clips(), Feature::VesselClips);
    note(animation.is_some() && animations.len() > 1, Feature::OtherClips);
    note(motion.is_any() && to > from, Feature::Motion);
    note(motion.placing, Feature::PlacingKeys);
    note(motion.look, Feature::ChangingColors);
    note(motion.liquid, Feature::MovingLiquid);
    note(effects.iter().any(|effect| effect.is_keyed()), Feature::ParameterKeys);
    note(!scene.followed_by(index).is_empty(), Feature::Followers);
    // A keyed strength may be 0 at either end.
    let times = || [from, to].into_iter().chain(object.key_times().filter(|time| (from..to).contains(time)));
    note(times().any(|time| object.glass(time).is_some_and(|glass| glass.replaces_material())), Feature::Glass);
    note(times().any(|time| object.mirror(time).is_some_and(|mirror| mirror.reflects())), Feature::Reflection);
    note(program.discards(), Feature::Discard);
    note(program.glows(), Feature::Glow);
    note(program.changes_finish(), Feature::Finish);
    note(program.has_springs(), Feature::Springs);
    note(program.has_rings(), Feature::Rings);
    note(program.reads_shared_normals(), Feature::SharedNormals);
    note(program.selects_parts(), Feature::ChosenParts);
    note(instance.fields().iter().any(is_placed), Feature::PlacedMaps);
    // Alone, liquid stands in for its vessel.
    let is_hidden = object.hidden_parts(from);
    note(is_hidden.contains(&true), Feature::HiddenVessel);
    for (part, _) in parts.iter().zip(is_hidden).filter(|(_, is_hidden)| !is_hidden) {
        let mesh = &part.mesh;
        note(!mesh.uvs.is_empty(), Feature::Uvs);
        note(mesh.uv_sets().skip(1).any(|set| !set.is_empty()), Feature::FurtherUvs);
        note(!mesh.colors.is_empty() || program.shades(), Feature::VertexColors);
        note(mesh.colors.iter().any(|color| color.w < 1.0), Feature::VertexAlpha);
        note(!mesh.morphs.is_empty(), Feature::MorphTargets);
        let material = object.material(part, from);
        let plain = Material { double_sided: material.double_sided, ..Material::plain(mesh) };
        note(material != plain, Feature::Materials);
        note_material(&material, &mut note);
    }
    note(vessel.is_some(), Feature::VertexColors);
    Ok(found)
}

fn note_material(material: &Material, note: &mut impl FnMut(bool, Feature)) {
    let channels = UvChannels::of(material);
    for texture in material.textures() {
        note(true, Feature::Textures);
        note(!channels.fits(texture), Feature::ManyUvMappings);
        note(!has_no_shear(material.tiling * texture.transform), Feature::ShearedTiling);
    }
    note(material.layers().textures().next().is_some(), Feature::LayerMaps);
    if let Some(source) = &material.source {
        for name in source.extensions().filter(|name| !DRAWN_EXTENSIONS.contains(name)) {
            note(true, Feature::UndrawnExtension(name.to_owned()));
        }
    }
}
