//! An effect as a file gives it. Everything here follows from the effect's metadata.

use undula::mirror::{Mirror, Reflective};
use undula::param::{Mover, ParamInfo, ParamKind, Ramp, Value};
use undula::{AnyEffect, EffectInfo, Params};

use super::syntax::{Item, unknown};
use super::track::Track;
use crate::Error;

/// An effect whose parameters may be keyed.
#[derive(Clone, Debug)]
pub struct KeyedEffect {
    pub(super) base: Box<dyn AnyEffect>,
    /// Which of its object's effect tables it comes from.
    pub table: usize,
    pub(crate) tracks: Vec<(&'static ParamInfo, Track<Value>)>,
}

impl KeyedEffect {
    /// The effect at `time`.
    pub fn at(&self, time: f64) -> Box<dyn AnyEffect> {
        let mut effect = self.base.clone();
        for (param, track) in &self.tracks {
            // Only a direction that passes through zero can be refused, and it then keeps its first key.
            let _ = effect.assign(param.name, track.at(time));
        }
        effect
    }

    /// What kind of effect it is.
    pub fn info(&self) -> &'static EffectInfo {
        self.base.info()
    }

    /// Whether any parameter has keys.
    pub fn is_keyed(&self) -> bool {
        !self.tracks.is_empty()
    }

    /// Whether any parameter changes after time `from` and up to `to`.
    pub(crate) fn changes_within(&self, from: f64, to: f64) -> bool {
        self.tracks.iter().any(|(_, track)| track.changes_within(from, to))
    }

    /// Its `parts` and `except`.
    pub fn selection(&self) -> undula::Selection {
        self.base.selection()
    }

    /// Reads `tables` that each have a `type`, which is built in or among `own`.
    pub(super) fn read_all(
        tables: Vec<Item>,
        objects: &[&str],
        own: &[&'static EffectInfo],
    ) -> Result<Vec<Self>, Error> {
        let mut effects: Vec<Self> = Vec::new();
        let mut is_owner_on = true;
        for (number, table) in tables.into_iter().enumerate() {
            let kind = table.get("type").ok_or_else(|| table.error("an effect needs a `type`"))?;
            let info = effect_among(kind.text()?, own).map_err(|cause| kind.error(cause))?;
            let (effect, is_on) =
                (Self::read(info, table, objects)?, table.read("enabled", Item::flag)?.unwrap_or(true));
            // An effect that is switched off takes its masks with it.
            is_owner_on = if info.kind == undula::Kind::Mask { is_owner_on } else { is_on };
            if is_on && is_owner_on {
                append(&mut effects, KeyedEffect { table: number, ..effect }).map_err(|cause| kind.error(cause))?;
            }
        }
        Ok(effects)
    }

    /// Whether it is liquid, glass or a mirror, and so no part of a stack.
    pub fn is_material(&self) -> bool {
        self.base.info().kind == undula::Kind::Material
    }

    pub(super) fn key_times(&self) -> impl Iterator<Item = f64> {
        self.tracks.iter().flat_map(|(_, track)| track.times())
    }

    /// Reads the parameters in `table`. `objects` are the names that movers can have.
    pub(super) fn read(info: &'static EffectInfo, table: Item, objects: &[&str]) -> Result<Self, Error> {
        let allowed: Vec<&str> = info
            .params
            .iter()
            .map(|param| param.name)
            .chain(["type", "enabled"].into_iter().filter(|_| table.source.is_file()))
            .collect();
        let table = table.table(&allowed)?;
        let mut effect = KeyedEffect { base: (info.create)(), table: 0, tracks: Vec::new() };
        for param in &info.params {
            let Some(item) = table.get(param.name) else { continue };
            let checked = |item: Item| {
                value(info, param, item, objects)
                    .and_then(|value| param.check(&value).map(|()| value).map_err(|error| item.error(error)))
            };
            let track = item.track(checked)?;
            effect.base.assign(param.name, track.keys[0].1.clone()).map_err(|error| item.error(error))?;
            if track.keys.len() > 1 {
                let first = &track.keys[0].1;
                let can_blend = |key: &(f64, Value)| match (first, &key.1) {
                    (Value::Ramp(Ramp::Stops(a)), Value::Ramp(Ramp::Stops(b))) => a.len() == b.len(),
                    (Value::Vectors(a), Value::Vectors(b)) => a.len() == b.len(),
                    _ => {
                        matches!(first, Value::Number(_) | Value::Vector(_) | Value::Color(_))
                            && param.kind != ParamKind::Whole
                    }
                };
                if !can_be_keyed(info, param) {
                    return Err(item.error("`wall` cannot be keyed: it shapes the vessel"));
                }
                if !track.keys.iter().all(can_blend) {
                    return Err(item.error(format!(
                        "`{}` cannot be keyed: only numbers, vectors, colours, and lists of equal length blend",
                        param.name
                    )));
                }
                effect.tracks.push((param, track));
            }
        }
        effect.base.check_together().map_err(|error| table.error(error))?;
        Ok(effect)
    }
}

/// False for a parameter whose kind would blend, but that is read only once.
pub(super) fn can_be_keyed(effect: &EffectInfo, param: &ParamInfo) -> bool {
    (effect.name, param.name) != ("liquid", "wall")
}

/// The effect of this name, or the words for why there is none.
pub fn effect_named(name: &str) -> Result<&'static EffectInfo, String> {
    typed_effect(name, &[])
}

/// The effect that a name on a command line means, however it is capitalised.
pub(super) fn typed_effect(name: &str, own: &[&'static EffectInfo]) -> Result<&'static EffectInfo, String> {
    let names = own.iter().copied().chain(catalogue()).map(|info| info.name);
    effect_among(super::shorthand::effect_name(name.trim(), names), own)
}

fn effect_among(name: &str, own: &[&'static EffectInfo]) -> Result<&'static EffectInfo, String> {
    let all = own.iter().copied().chain(catalogue());
    all.clone().find(|info| info.name == name).ok_or_else(|| unknown("effect", name, all.map(|info| info.name)))
}

/// Adds an effect to an object's, unless it cannot follow them.
pub(super) fn append(effects: &mut Vec<KeyedEffect>, effect: KeyedEffect) -> Result<(), String> {
    let info = effect.info();
    if effect.is_material() && effects.iter().any(|earlier| earlier.info().name == info.name) {
        return Err(format!("an object takes one `{}`", info.name));
    }
    if info.kind == undula::Kind::Mask {
        let last = effects.last().ok_or_else(|| undula::Error::LoneMask(info.name).to_string())?;
        if last.info().name == Mirror::describe().name {
            // A mirror is no part of the stack, so this takes the masks in its place.
            effects.push(KeyedEffect { base: Box::new(Reflective::default()), table: last.table, tracks: Vec::new() });
        } else if last.is_material() {
            return Err(format!("`{}` takes no mask", last.info().name));
        }
    }
    effects.push(effect);
    Ok(())
}

/// All that a `type` can name.
pub fn catalogue() -> impl Iterator<Item = &'static EffectInfo> + Clone {
    undula::effects::catalogue().chain(undula::liquid::catalogue()).chain([Mirror::describe()])
}

fn value(effect: &EffectInfo, param: &ParamInfo, item: Item, objects: &[&str]) -> Result<Value, Error> {
    let invalid = || item.error(param.invalid());
    let mover = |name: Item| {
        let typed = name.text()?;
        let index = objects.iter().position(|object| *object == typed);
        let what = if param.kind == ParamKind::Mover { param.name } else { "mover" };
        Ok(Mover::following(index.ok_or_else(|| name.error(unknown(what, typed, objects.iter().copied())))? as u64))
    };
    Ok(match param.kind {
        ParamKind::Number | ParamKind::Whole => Value::Number(item.as_number().ok_or_else(invalid)? as f32),
        ParamKind::Vector | ParamKind::Direction => Value::Vector(item.as_numbers().ok_or_else(invalid)?.into()),
        ParamKind::Pair => Value::Vector(glam::Vec2::from(item.spread()?).extend(0.0)),
        ParamKind::Vectors => {
            let vectors =
                item.list().ok_or_else(invalid)?.into_iter().map(|vector| vector.as_numbers().map(glam::Vec3::from));
            Value::Vectors(vectors.collect::<Option<_>>().ok_or_else(invalid)?)
        }
        ParamKind::Flag => Value::Flag(item.flag()?),
        ParamKind::Color => Value::Color(item.color()?),
        ParamKind::Choice(words) => Value::Choice(item.choice(words.iter().copied())?),
        ParamKind::Map => Value::Map(item.map(effect.kind != undula::Kind::Material)?),
        ParamKind::Ramp if item.as_text().is_some() => Value::Ramp(Ramp::Map(item.map(false)?)),
        ParamKind::Ramp => {
            let stops = item.list().ok_or_else(invalid)?;
            let stop = |(i, stop): (usize, &Item)| match stop.list().as_deref() {
                Some(&[place, color]) => Ok((place.share()?, color.color()?)),
                // Bare colours are spread evenly.
                _ => Ok((i as f32 / (stops.len() - 1).max(1) as f32, stop.color()?)),
            };
            Value::Ramp(Ramp::Stops(stops.iter().enumerate().map(stop).collect::<Result<_, Error>>()?))
        }
        ParamKind::Names => {
            let names = item.list().unwrap_or(vec![item]).into_iter().map(|name| name.as_text().map(str::to_owned));
            Value::Names(names.collect::<Option<_>>().ok_or_else(invalid)?)
        }
        ParamKind::Mover => Value::Movers(vec![mover(item)?]),
        ParamKind::Movers => {
            let names = item.list().ok_or_else(|| item.must_be("a list of object names"))?;
            Value::Movers(names.into_iter().map(mover).collect::<Result<_, Error>>()?)
        }
    })
}
