//! An object's effects as Bevy code.

use std::collections::BTreeSet;

use undula::param::{ParamInfo, ParamKind, Ramp, Rgba, Sampling, Value};
use undula::{AnyEffect, Kind};

use crate::Scene;
use crate::document::{Place, Tables};

fn camel_case(name: &str) -> String {
    name.split('_')
        .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        .collect()
}

/// A function that gives an entity the effects that an object has at `time`. `tables` has the names of its pictures.
pub fn rust(scene: &Scene, tables: &Tables, object: usize, time: f64) -> String {
    let mut writer = Writer { scene, inputs: BTreeSet::new() };
    let (mut stack, mut lines) = (String::new(), String::new());
    for keyed in &scene.objects[object].effects {
        let effect = keyed.at(time);
        let place = Place::Effect(object, keyed.table);
        let file = |key: &str| tables.file(place, key).unwrap_or_default();
        let is_decoded = |key: &str| tables.get(place, key).and_then(|item| item.get("srgb")?.as_bool()) == Some(true);
        for param in effect.info().params.iter().filter(|param| is_decoded(param.name)) {
            lines += &format!(
                "    // `{}` is read with no sRGB decoding here, so save its picture as linear.\n",
                param.name
            );
        }
        match (writer.effect(effect.as_ref(), &file), effect.info().kind) {
            (code, Kind::Material) => lines += &format!("    entity.insert({code});\n"),
            (code, _) => stack += &format!("\n        .with({code})"),
        }
    }
    if !stack.is_empty() || lines.is_empty() {
        lines += &format!("    let effects = Effects::new(){stack};\n    entity.insert(effects);\n");
    }
    let inputs: String = writer.inputs.iter().map(|input| format!(", {input}")).collect();
    format!(
        "use bevy::prelude::*;\nuse bevy_undula::prelude::*;\n\npub fn add_effects(entity: &mut EntityCommands{inputs}) {{\n{lines}}}\n"
    )
}

struct Writer<'a> {
    scene: &'a Scene,
    /// What the function must be given.
    inputs: BTreeSet<String>,
}

fn color(color: Rgba) -> String {
    let [r, g, b, alpha] = color.to_srgb_bytes();
    let opacity = if alpha == u8::MAX { String::new() } else { format!(".with_alpha({:?})", color.0[3]) };
    format!("Rgba::hex(0x{r:02x}{g:02x}{b:02x}){opacity}")
}

fn vector(vector: &glam::Vec3) -> String {
    format!("Vec3::new({:?}, {:?}, {:?})", vector.x, vector.y, vector.z)
}

fn listed(items: impl Iterator<Item = String>) -> String {
    format!("vec![{}]", items.collect::<Vec<_>>().join(", "))
}

impl Writer<'_> {
    fn effect<'f>(&mut self, effect: &dyn AnyEffect, file: &dyn Fn(&str) -> &'f str) -> String {
        let (name, mut fields) = (camel_case(effect.info().name), String::new());
        for param in &effect.info().params {
            if let Some(value) = effect.get(param.name).filter(|value| *value != param.default) {
                // A hull's underside comes from no file, and the plugin measures it again.
                if matches!(value, Value::Map(_)) && file(param.name).is_empty() {
                    continue;
                }
                let code = self.value(param, &value, file(param.name));
                fields += &format!(
                    "{}: {}, ",
                    param.name,
                    if param.default == Value::Unset { format!("Some({code})") } else { code }
                );
            }
        }
        if fields.is_empty() { format!("{name}::default()") } else { format!("{name} {{ {fields}..default() }}") }
    }

    fn value(&mut self, param: &ParamInfo, value: &Value, file: &str) -> String {
        match value {
            Value::Number(number) if param.kind == ParamKind::Whole => number.to_string(),
            Value::Number(number) => format!("{number:?}"),
            Value::Flag(flag) => flag.to_string(),
            Value::Vector(pair) if param.kind == ParamKind::Pair => format!("Vec2::new({:?}, {:?})", pair.x, pair.y),
            Value::Vector(value) => vector(value),
            Value::Vectors(values) => listed(values.iter().map(vector)),
            Value::Color(value) => color(*value),
            Value::Choice(word) => {
                format!("{}::{}", param.type_name.rsplit("::").next().unwrap_or_default(), camel_case(word))
            }
            Value::Map(map) if map.sampling() == Sampling::default() => self.map(file),
            Value::Map(map) => {
                let Sampling { scale, offset, wrap: [wrap_u, wrap_v] } = map.sampling();
                let pair = |pair: glam::Vec2| format!("Vec2::new({:?}, {:?})", pair.x, pair.y);
                let wrap = format!("[Wrap::{wrap_u:?}, Wrap::{wrap_v:?}]");
                let sampling = format!("Sampling {{ scale: {}, offset: {}, wrap: {wrap} }}", pair(scale), pair(offset));
                format!("{}.with_sampling({sampling})", self.map(file))
            }
            Value::Names(names) => listed(names.iter().map(|name| format!("{name:?}.into()"))),
            Value::Ramp(Ramp::Map(_)) => format!("Ramp::Map({})", self.map(file)),
            Value::Ramp(Ramp::Stops(stops)) => format!(
                "Ramp::Stops({})",
                listed(stops.iter().map(|stop| format!("({:?}, {})", stop.0, color(stop.1))))
            ),
            Value::Movers(movers) => {
                let mut followed =
                    movers.iter().filter_map(|mover| mover.follows).map(|index| self.follow(index as usize));
                if param.kind == ParamKind::Mover { followed.next().unwrap_or_default() } else { listed(followed) }
            }
            Value::Unset => "None".to_owned(),
        }
    }

    /// A built-in picture has no file, so the game must bring one of its name.
    fn map(&mut self, file: &str) -> String {
        self.inputs.insert("assets: &AssetServer".to_owned());
        format!(
            "image_map(assets.load({:?}))",
            file.strip_prefix("builtin:").map_or(file.to_owned(), |name| format!("{name}.png"))
        )
    }

    fn follow(&mut self, object: usize) -> String {
        // The prefix and the number make any name a distinct identifier.
        let letters = self.scene.objects[object].name.to_ascii_lowercase();
        let words: Vec<&str> =
            letters.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let name = [format!("object{}", object + 1)]
            .into_iter()
            .chain(words.into_iter().map(str::to_owned))
            .collect::<Vec<_>>()
            .join("_");
        self.inputs.insert(format!("{name}: Entity"));
        format!("follow({name})")
    }
}
