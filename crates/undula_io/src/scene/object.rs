//! One object of a scene.

use std::any::Any;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use glam::{Affine3A, EulerRot, Quat, Vec3};
use undula::liquid::{Finish, Glass, Liquid, Role, Vessel};
use undula::mirror::{Faces, Mirror, Pane};
use undula::param::Mover;
use undula::{Bounds, Fields, Selection};

use super::MaxEdge;
use super::effect::KeyedEffect;
use super::load::Models;
use super::look::Look;
use super::schema::{OBJECT, names_of};
use super::syntax::{Item, unknown};
use super::track::Track;
use crate::error::Fault;
use crate::model::{Alpha, Animation, Material, Model, Part, Pose};
use crate::{Error, builtin};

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
    /// If clips move its vessel: the node of its largest wall, and what takes the model at rest to that node's space.
    pub(crate) carrier: Option<(usize, Affine3A)>,
    /// Whether mirrors show it.
    pub is_reflected: bool,
    /// If it is a mirror, the plane of its first part, in its own space.
    pub(crate) pane: Option<Pane>,
    /// Its effects, first to last.
    pub effects: Vec<KeyedEffect>,
    /// Whether the user has turned its model's animations off.
    pub(crate) clips_are_off: bool,
    /// How finely it is subdivided.
    pub max_edge: MaxEdge,
    pub(crate) position: Track<Vec3>,
    pub(crate) rotation: Track<Vec3>,
    pub(crate) scale: Track<Vec3>,
    pub(crate) look: Look,
}

impl Object {
    pub(super) fn new(name: String, model: Model) -> Self {
        Object {
            name,
            bounds: model.bounds(&model.pose(None, 0.0)),
            animation: (!model.animations.is_empty()).then_some(0),
            model,
            vessel: None,
            carrier: None,
            is_reflected: true,
            pane: None,
            effects: Vec::new(),
            clips_are_off: false,
            max_edge: MaxEdge::Auto,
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

    /// The same after time `from` and up to `to`.
    pub(crate) fn moves_within(&self, from: f64, to: f64) -> bool {
        [&self.position, &self.rotation, &self.scale].iter().any(|track| track.changes_within(from, to))
    }

    pub(crate) fn look_changes_within(&self, from: f64, to: f64) -> bool {
        self.look.changes_within(from, to)
    }

    /// The animation that its model plays.
    pub(crate) fn playing(&self) -> Option<&Animation> {
        Some(&self.model.animations[self.animation?])
    }

    /// For each part, whether one of its effects' selections takes it.
    pub(crate) fn taken_by(&self, selection: &Selection) -> Vec<bool> {
        let takes = |part| selection.is_all() || selection.takes(&self.model.names_of(part));
        self.model.parts.iter().map(takes).collect()
    }

    /// For each part, whether it is only the vessel of a liquid that has no glass, and so is not drawn.
    pub(crate) fn hidden_parts(&self, time: f64) -> Vec<bool> {
        match self.liquid(time) {
            Some(liquid) if self.glass(time).is_none() => self.taken_by(&liquid.selection()),
            _ => vec![false; self.model.parts.len()],
        }
    }

    /// The parts that an effect acts on, where they lie at rest.
    fn parts_of(&self, effect: &impl Fields) -> Vec<undula::mesh::Part<'_>> {
        let parts = self.model.parts_at_rest().into_iter().zip(self.taken_by(&effect.selection()));
        parts.filter(|(_, is_taken)| *is_taken).map(|(part, _)| part).collect()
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
            carrier: other.carrier,
            pane: other.pane,
            animation: other.animation,
            ..self
        }
    }

    /// Finds its plane, if it is a mirror.
    pub(super) fn find_pane(&mut self) -> Result<(), Fault> {
        let Some(mirror) = self.mirror(0.0) else { return Ok(()) };
        let mut first = None;
        for part in self.parts_of(&mirror).iter().rev() {
            let panes = Faces::of(part.mesh)?.reflecting(self.transform(0.0) * part.object_from_mesh)?;
            first = panes.first().and_then(|pane| pane.transformed(part.object_from_mesh));
        }
        self.pane = first;
        Ok(())
    }

    pub(super) fn material_effect<T: Any>(&self, time: f64) -> Option<T> {
        let effect = self.effects.iter().find(|effect| (effect.base.as_ref() as &dyn Any).is::<T>())?;
        (effect.at(time) as Box<dyn Any>).downcast().ok().map(|effect| *effect)
    }

    /// Whether it is teleported after `from` and up to `to`, by two keys at one time.
    pub fn jumps_within(&self, from: f64, to: f64) -> bool {
        [&self.position, &self.rotation, &self.scale].iter().any(|track| track.jumps_within(from, to))
    }

    /// Finds its cavity, if it has liquid.
    pub(super) fn find_vessel(&mut self) -> Result<(), Fault> {
        if let Some(liquid) = self.material_effect::<Liquid>(0.0) {
            self.vessel = Some(Arc::new(Vessel::new(&self.parts_of(&liquid), &liquid)?));
            self.carrier = self.find_carrier(&liquid);
            self.animation = self.animation.filter(|_| self.carrier.is_some());
        }
        Ok(())
    }

    /// `None` if it has no clips, or if they may bend the largest wall.
    fn find_carrier(&self, liquid: &Liquid) -> Option<(usize, Affine3A)> {
        self.model.animations.first()?;
        let at_rest = self.model.parts_at_rest();
        let is_wall = self.taken_by(&liquid.selection());
        let size = |&index: &usize| at_rest[index].mesh.bounds().size_after(at_rest[index].object_from_mesh);
        let largest = (0..at_rest.len()).filter(|&index| is_wall[index]).max_by(|a, b| size(a).total_cmp(&size(b)))?;
        let part = &self.model.parts[largest];
        let node_from_model = at_rest[largest].object_from_mesh.inverse();
        (part.skin.is_none() && part.mesh.morphs.is_empty() && node_from_model.is_finite())
            .then_some((part.node, node_from_model))
    }

    /// Whether its model's clips can play: a vessel must stay rigid.
    pub(crate) fn can_play_clips(&self) -> bool {
        self.vessel.is_none() || self.carrier.is_some()
    }

    /// Takes its model at rest to where its vessel is at `time`.
    pub(crate) fn vessel_transform(&self, time: f64) -> Affine3A {
        match self.carrier {
            Some((node, node_from_model)) => self.transform(time) * self.pose(time).transforms[node] * node_from_model,
            None => self.transform(time),
        }
    }

    /// For each part, whether `glass` draws it.
    pub(crate) fn glass_parts(&self, glass: &Glass, time: f64) -> Vec<bool> {
        if !glass.selection().is_all() {
            return self.taken_by(&glass.selection());
        }
        let mut pictures = Vec::new();
        let mut finishes = Vec::new();
        for part in &self.model.parts {
            let own = self.material(part, time);
            let picture = own.texture.as_ref().map(|texture| texture.picture.clone());
            let number = pictures.iter().position(|known| *known == picture).unwrap_or_else(|| {
                pictures.push(picture);
                pictures.len() - 1
            });
            let mut hasher = DefaultHasher::new();
            (own.color.0.map(f32::to_bits), number).hash(&mut hasher);
            let is_see_through = (own.alpha == Alpha::Blend && own.color.0[3] < 1.0) || own.layers().transmission > 0.0;
            finishes.push(Finish { material: hasher.finish(), is_see_through, is_chosen: None });
        }
        let liquid = self.liquid(time);
        let is_rigid = liquid.is_some() || self.model.parts.iter().all(|part| part.skin.is_none());
        let shapes = if is_rigid { self.model.parts_at_rest() } else { Vec::new() };
        Role::of_parts(&shapes, &finishes, liquid.unwrap_or_default().cavity).iter().map(|role| role.is_glass).collect()
    }

    /// Its model's nodes at `time`.
    pub fn pose(&self, time: f64) -> Pose {
        self.model.pose(self.animation, time)
    }

    /// The material of one of its parts at `time`.
    pub fn material(&self, part: &Part, time: f64) -> Material {
        self.look.over(part.material.clone(), time)
    }

    /// The times of all its keys.
    pub fn key_times(&self) -> impl Iterator<Item = f64> {
        let moves = [&self.position, &self.rotation, &self.scale].into_iter().flat_map(Track::times);
        moves.chain(self.look.key_times()).chain(self.effects.iter().flat_map(KeyedEffect::key_times))
    }

    /// Plays the animation of this name, or none for "off".
    pub(super) fn play(&mut self, name: &str) -> Result<(), String> {
        let names = self.model.animations.iter().map(|animation| animation.name.as_str());
        // Blender writes an action into an FBX as `Armature|Action`.
        let is_action = |known: &str| name != "off" && known.rsplit('|').next() == Some(name);
        self.animation = match names.clone().position(|known| known == name).or(names.clone().position(is_action)) {
            None if name != "off" => return Err(unknown("animation", name, names)),
            found => found,
        };
        self.clips_are_off = self.animation.is_none();
        Ok(())
    }

    /// Reads `[[object]]` number `index` of those called `names`.
    pub(super) fn read(table: Item, index: usize, names: &[&str], models: &mut Models) -> Result<Self, Error> {
        let table = table.table(&names_of(OBJECT))?;
        let model = match (table.get("shape"), table.get("model")) {
            (Some(shape), None) => builtin::shape(shape.choice(builtin::shape_names())?),
            (None, Some(model)) => {
                let up = table.read("up", |up| up.text()?.parse().map_err(|expected| up.must_be(expected)))?;
                Some(models.read(&model.file()?, up).map_err(|error| model.error(error))?)
            }
            _ => None,
        };
        let model = model.ok_or_else(|| table.error("an object needs either a `shape` or a `model`, and not both"))?;
        let mut object = Object::new(names[index].to_owned(), model);
        let edge = |item: Item| {
            item.as_text()
                .map_or_else(|| item.as_number().unwrap_or(0.0).to_string(), str::to_owned)
                .parse()
                .map_err(|expected| item.must_be(expected))
        };
        object.max_edge = table.read("max_edge", edge)?.unwrap_or(object.max_edge);
        table.read("animation", |name| object.play(name.text()?).map_err(|cause| name.error(cause)))?;
        object.is_reflected = table.read("reflected", Item::flag)?.unwrap_or(true);
        object.position = table.keyed("position", Item::vector)?.unwrap_or(object.position);
        object.rotation = table.keyed("rotation", Item::vector)?.unwrap_or(object.rotation);
        object.scale = table.keyed("scale", |item| item.spread().map(Vec3::from))?.unwrap_or(object.scale);
        object.look = Look::read(table)?;
        let tables = table.tables("effect", "object.effect")?;
        object.effects = KeyedEffect::read_all(tables.clone(), names, &models.own_effects)?;
        for effect in &object.effects {
            let table = tables[effect.table];
            let named = table.get("parts").or(table.get("except")).unwrap_or(table);
            object.model.taken_by(&effect.selection()).map_err(|error| named.error(error))?;
        }
        Ok(object)
    }
}
