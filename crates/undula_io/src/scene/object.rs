//! One object of a scene.

use std::any::Any;
use std::sync::Arc;

use glam::{Affine2, Affine3A, EulerRot, Quat, Vec2, Vec3};
use undula::Bounds;
use undula::liquid::{Glass, Liquid, Vessel};
use undula::mirror::{Mirror, Pane};
use undula::param::{Mover, Rgba};

use super::effect::{KeyedEffect, Pace};
use super::load::Models;
use super::syntax::{Item, unknown};
use super::track::Track;
use crate::error::Fault;
use crate::model::{Alpha, Material, Model, Part, Picture, Pose};
use crate::{Error, builtin};

const KEYS: [&str; 19] = [
    "name",
    "shape",
    "model",
    "up",
    "animation",
    "position",
    "rotation",
    "scale",
    "color",
    "texture",
    "uv_scale",
    "uv_offset",
    "normal_map",
    "metallic",
    "roughness",
    "unlit",
    "reflected",
    "max_edge",
    "effect",
];

/// How finely to subdivide an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxEdge {
    /// Not at all.
    Off,
    /// As far as its effects need.
    Auto,
    /// To edges of at most this length, in world units.
    Length(f32),
}

impl std::str::FromStr for MaxEdge {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "off" => Ok(MaxEdge::Off),
            "auto" => Ok(MaxEdge::Auto),
            _ => text
                .parse()
                .ok()
                .filter(|length: &f32| *length > 0.0 && length.is_finite())
                .map(MaxEdge::Length)
                .ok_or("\"auto\", \"off\" or a length above 0"),
        }
    }
}

/// The axis that points up in a model's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// As in glTF and most game engines.
    #[default]
    Y,
    /// As in most CAD programs and scanners.
    Z,
}

impl std::str::FromStr for Up {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "y" | "Y" => Ok(Up::Y),
            "z" | "Z" => Ok(Up::Z),
            _ => Err("\"y\" or \"z\""),
        }
    }
}

/// A model, placed, dressed and given effects.
#[derive(Clone, Debug)]
pub struct Object {
    /// Its name, which no other object of the scene has.
    pub name: String,
    /// Its meshes, already subdivided.
    pub model: Model,
    /// Its box at rest, in its own space.
    pub bounds: Bounds,
    /// Which of the model's animations plays.
    pub animation: Option<usize>,
    /// Where its liquid can be, if it has any.
    pub vessel: Option<Arc<Vessel>>,
    /// Whether mirrors show it.
    pub is_reflected: bool,
    /// If it is a mirror, the plane of its first part, in its own space.
    pane: Option<Pane>,
    /// Its effects, first to last.
    pub effects: Vec<KeyedEffect>,
    pub(super) max_edge: MaxEdge,
    position: Track<Vec3>,
    rotation: Track<Vec3>,
    scale: Track<Vec3>,
    look: Look,
}

/// What the scene file changes about the model's materials.
#[derive(Clone, Debug, Default)]
struct Look {
    color: Option<Track<Rgba>>,
    metallic: Option<Track<f32>>,
    roughness: Option<Track<f32>>,
    uv_scale: Option<Track<Vec3>>,
    uv_offset: Option<Track<Vec3>>,
    texture: Option<Picture>,
    normal_map: Option<Picture>,
    unlit: Option<bool>,
}

impl Object {
    pub(super) fn new(name: String, model: Model, max_edge: MaxEdge) -> Self {
        Object {
            name,
            bounds: model.bounds(&model.pose(None, 0.0)),
            animation: (!model.animations.is_empty()).then_some(0),
            model,
            vessel: None,
            is_reflected: true,
            pane: None,
            effects: Vec::new(),
            max_edge,
            position: Track::constant(Vec3::ZERO),
            rotation: Track::constant(Vec3::ZERO),
            scale: Track::constant(Vec3::ONE),
            look: Look::default(),
        }
    }

    /// Its scale, rotation and position at `time`.
    pub fn placing(&self, time: f64) -> (Vec3, Quat, Vec3) {
        let [x, y, z] = self.angles(time).to_array().map(f32::to_radians);
        (self.scale.at(time), Quat::from_euler(EulerRot::XYZEx, x, y, z), self.position.at(time))
    }

    /// Its `rotation` at `time`, in degrees.
    pub fn angles(&self, time: f64) -> Vec3 {
        self.rotation.at(time)
    }

    /// Its transform at `time`.
    pub fn transform(&self, time: f64) -> Affine3A {
        let (scale, rotation, position) = self.placing(time);
        Affine3A::from_scale_rotation_translation(scale, rotation, position)
    }

    /// Its box and its transform at `time`.
    pub fn placement(&self, time: f64) -> undula::Placement {
        undula::Placement { world_from_object: self.transform(time), ..undula::Placement::new(self.bounds) }
    }

    /// Whether its place, turn or size ever changes.
    pub fn moves(&self) -> bool {
        [&self.position, &self.rotation, &self.scale].iter().any(|track| track.keys.len() > 1)
    }

    /// Its liquid at `time`, unless it has none or that is turned off.
    pub fn liquid(&self, time: f64) -> Option<Liquid> {
        self.material_effect(time).filter(|liquid: &Liquid| liquid.strength > 0.0)
    }

    /// Its glass at `time`.
    pub fn glass(&self, time: f64) -> Option<Glass> {
        self.material_effect(time)
    }

    /// Its mirror at `time`.
    pub fn mirror(&self, time: f64) -> Option<Mirror> {
        self.material_effect(time)
    }

    /// What an effect that follows it sees at `time`.
    pub(super) fn mover(&self, time: f64) -> Option<Mover> {
        match self.pane {
            Some(pane) => pane.transformed(self.transform(time)).map(Mover::from),
            None => Some(Mover::around(self.bounds, self.transform(time))),
        }
    }

    pub(super) fn with_shape_of(self, other: &Object) -> Self {
        Object {
            model: other.model.clone(),
            vessel: other.vessel.clone(),
            pane: other.pane,
            animation: other.animation,
            ..self
        }
    }

    /// Finds its plane, if it is a mirror.
    pub(super) fn find_pane(&mut self) -> Result<(), Fault> {
        let mirrors = self.effects.iter().filter(|effect| effect.base.info().name == "mirror").count();
        if mirrors > 1 {
            return Err("an object takes one `mirror`".into());
        }
        for part in self.model.parts_at_rest().iter().rev().filter(|_| mirrors == 1) {
            self.pane = Pane::of(part.mesh)?.transformed(part.object_from_mesh);
        }
        Ok(())
    }

    fn material_effect<T: Any>(&self, time: f64) -> Option<T> {
        let effect = self.effects.iter().find(|effect| (effect.base.as_ref() as &dyn Any).is::<T>())?;
        (effect.at(time, Pace::Set) as Box<dyn Any>).downcast().ok().map(|effect| *effect)
    }

    pub(super) fn jumps_within(&self, from: f64, to: f64) -> bool {
        [&self.position, &self.rotation, &self.scale].iter().any(|track| track.jumps_within(from, to))
    }

    /// Finds its cavity, if it has liquid.
    pub(super) fn find_vessel(&mut self) -> Result<(), Fault> {
        let mut materials: Vec<&str> = self
            .effects
            .iter()
            .map(|effect| effect.base.info().name)
            .filter(|name| ["liquid", "glass"].contains(name))
            .collect();
        materials.sort_unstable();
        materials.dedup();
        if !materials.is_empty() && materials.len() != self.effects.len() {
            return Err(
                "a vessel takes one `liquid`, one `glass` and no other effect; put the others on another object".into(),
            );
        }
        if let Some(liquid) = self.material_effect::<Liquid>(0.0) {
            // The cavity is rigid, so the model must be.
            self.animation = None;
            self.vessel = Some(Arc::new(Vessel::new(&self.model.parts_at_rest(), &liquid)?));
        }
        Ok(())
    }

    /// Its model's nodes at `time`.
    pub fn pose(&self, time: f64) -> Pose {
        self.model.pose(self.animation, time)
    }

    /// The material of one of its parts at `time`.
    pub fn material(&self, part: &Part, time: f64) -> Material {
        let (look, mut material) = (&self.look, part.material.clone());
        if let Some(texture) = &look.texture {
            (material.texture, material.color) = (Some(texture.clone().into()), Rgba::WHITE);
        }
        material.normal_map = look.normal_map.clone().map(Into::into).or(material.normal_map);
        material.color = look.color.as_ref().map_or(material.color, |track| track.at(time));
        material.metallic = look.metallic.as_ref().map_or(material.metallic, |track| track.at(time));
        material.roughness = look.roughness.as_ref().map_or(material.roughness, |track| track.at(time));
        material.unlit = look.unlit.unwrap_or(material.unlit);
        if look.color.is_some() && material.color.0[3] < 1.0 {
            material.alpha = Alpha::Blend;
        }
        let [scale, offset] = [(&look.uv_scale, Vec2::ONE), (&look.uv_offset, Vec2::ZERO)]
            .map(|(track, unset)| track.as_ref().map_or(unset, |track| track.at(time).truncate()));
        material.uv_transform = Affine2::from_scale_angle_translation(scale, 0.0, offset) * material.uv_transform;
        material
    }

    /// The times of all its keys.
    pub fn key_times(&self) -> impl Iterator<Item = f64> {
        let Look { color, metallic, roughness, uv_scale, uv_offset, .. } = &self.look;
        let vectors = [&self.position, &self.rotation, &self.scale]
            .into_iter()
            .chain(uv_scale)
            .chain(uv_offset)
            .flat_map(Track::times);
        let others = metallic.iter().chain(roughness).flat_map(Track::times).chain(color.iter().flat_map(Track::times));
        vectors.chain(others).chain(self.effects.iter().flat_map(KeyedEffect::key_times))
    }

    /// Plays the animation of this name, or none for "off".
    pub(super) fn play(&mut self, name: &str) -> Result<(), String> {
        let names = self.model.animations.iter().map(|animation| animation.name.as_str());
        self.animation = match names.clone().position(|known| known == name) {
            None if name != "off" => return Err(unknown("animation", name, names)),
            found => found,
        };
        Ok(())
    }

    /// Reads `[[object]]` number `index` of those called `names`.
    pub(super) fn read(table: Item, index: usize, names: &[&str], models: &mut Models) -> Result<Self, Error> {
        let table = table.table(&KEYS)?;
        let (model, max_edge) = match (table.get("shape"), table.get("model")) {
            (Some(shape), None) => (builtin::shape(shape.choice(builtin::shape_names())?), MaxEdge::Auto),
            (None, Some(model)) => {
                let up = table.read("up", |up| up.text()?.parse().map_err(|expected| up.must_be(expected)))?;
                (Some(models.read(&model.file()?, up).map_err(|error| model.error(error))?), MaxEdge::Off)
            }
            _ => (None, MaxEdge::Off),
        };
        let mut object = Object::new(
            names[index].to_owned(),
            model.ok_or_else(|| table.error("an object needs either a `shape` or a `model`, and not both"))?,
            max_edge,
        );
        let edge = |item: Item| {
            item.as_text()
                .map_or_else(|| item.as_number().unwrap_or(0.0).to_string(), str::to_owned)
                .parse()
                .map_err(|expected| item.must_be(expected))
        };
        object.max_edge = table.read("max_edge", edge)?.unwrap_or(max_edge);
        table.read("animation", |name| object.play(name.text()?).map_err(|cause| name.error(cause)))?;
        object.is_reflected = table.read("reflected", Item::flag)?.unwrap_or(true);
        object.position = table.keyed("position", Item::vector)?.unwrap_or(object.position);
        object.rotation = table.keyed("rotation", Item::vector)?.unwrap_or(object.rotation);
        object.scale = table.keyed("scale", |item| item.spread().map(Vec3::from))?.unwrap_or(object.scale);
        let pair = |item: Item| item.spread().map(|[u, v]| Vec3::new(u, v, 0.0));
        object.look = Look {
            color: table.keyed("color", Item::color)?,
            metallic: table.keyed("metallic", Item::share)?,
            roughness: table.keyed("roughness", Item::share)?,
            uv_scale: table.keyed("uv_scale", pair)?,
            uv_offset: table.keyed("uv_offset", pair)?,
            texture: table.read("texture", Item::picture)?,
            normal_map: table.read("normal_map", Item::picture)?,
            unlit: table.read("unlit", Item::flag)?,
        };
        object.effects = KeyedEffect::read_all(table.tables("effect", "object.effect")?, names, &models.own_effects)?;
        Ok(object)
    }
}
