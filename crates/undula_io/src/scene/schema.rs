//! The keys of a scene file, for the reader and as a JSON Schema for editors.

use serde_json::{Map, Value as Json, json};
use undula::EffectInfo;
use undula::param::{MAX_MOVERS, MAX_STOPS, ParamInfo, ParamKind, Ramp, Value};

use super::effect::can_be_keyed;

/// A name; the schema of its value, from `definitions`, after a `~` if it can be keyed; and its meaning.
type Key = (&'static str, &'static str, &'static str);

pub(super) const FILE: &[Key] = &[
    ("duration", "positive", "An animation's default length, in seconds."),
    ("background", "~color", "The colour behind the scene."),
    ("ground", "ground", "true or a colour: a floor that takes shadows."),
    ("ground_height", "number", "The floor's Y."),
    ("gravity", "~vector", "What pulls on liquid, in m/s²."),
    ("camera", "camera", "Without it, the whole animation is framed."),
    ("light", "light", "The sun and the surroundings."),
    ("object", "objects", "At least one."),
];

pub(super) const CAMERA: &[Key] = &[
    ("position", "~vector", "Where the camera is."),
    ("target", "~vector", "The point that it looks at."),
    ("fov", "~fov", "The vertical field of view, in degrees."),
    ("ortho_height", "~positive", "Makes the view orthographic, and this high."),
    ("bloom", "share", "Glow around bright light."),
    ("tonemapping", "flag", "Rolls off highlights."),
];

pub(super) const LIGHT: &[Key] = &[
    ("direction", "~direction", "Points toward the sun."),
    ("color", "~color", "The sun's colour."),
    ("sun", "~level", "Multiplies the sunlight."),
    ("ambient", "~level", "Multiplies the surrounding light."),
    ("shadows", "flag", "Whether the sun casts shadows."),
];

pub(super) const OBJECT: &[Key] = &[
    ("name", "text", "A unique name."),
    ("shape", "shape", "A built-in shape."),
    ("model", "text", "A model file."),
    ("up", "up", "The axis that is up in the model file."),
    ("animation", "text", "The name of the model's animation to play, or \"off\"."),
    ("position", "~vector", "In world space."),
    ("rotation", "~vector", "Degrees around the world's X, Y and Z, in that order."),
    ("scale", "~scale", "One number or three."),
    ("color", "~color", "The base colour."),
    ("texture", "texture", "A picture, multiplied by the colour."),
    ("uv_scale", "~pair", "Scales the textures' coordinates."),
    ("uv_offset", "~pair", "Shifts them."),
    ("normal_map", "texture", "A picture."),
    ("metallic", "~share", "0 to 1."),
    ("roughness", "~share", "0 to 1."),
    ("unlit", "flag", "Ignores the lights."),
    ("reflected", "flag", "Whether mirrors show it."),
    ("max_edge", "max_edge", "Subdivision: \"auto\", \"off\" or the longest edge in world units."),
    ("effect", "effects", "Effects, which apply in order."),
];

/// An effect's map in its long form.
pub(super) const MAP: &[Key] = &[
    ("file", "text", "A picture's path, or builtin:NAME."),
    ("uv_scale", "pair", "Scales this picture's coordinates."),
    ("uv_offset", "pair", "Shifts them."),
    ("wrap", "wraps", "What lies beyond its edges: one word, or one for U and one for V."),
    ("srgb", "flag", "Decodes its numbers from sRGB before they are used."),
];

/// A material's texture in its long form, which is the same but for `srgb`.
pub(super) const TEXTURE: &[Key] = MAP.split_at(MAP.len() - 1).0;

pub(super) fn names_of(keys: &[Key]) -> Vec<&'static str> {
    keys.iter().map(|key| key.0).collect()
}

/// A JSON Schema (draft 7) for scene files with the built-in effects.
pub fn json_schema() -> Json {
    let mut schema = table(FILE);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("Undula scene");
    schema["required"] = json!(["object"]);
    schema["definitions"] = definitions();
    schema
}

fn definitions() -> Json {
    let (number, text, flag) = (json!({ "type": "number" }), json!({ "type": "string" }), json!({ "type": "boolean" }));
    let types: Vec<&str> = super::catalogue().map(|info| info.name).collect();
    let effect = json!({
        "type": "object",
        "required": ["type"],
        "properties": { "type": { "enum": types } },
        "allOf": super::catalogue().map(effect).collect::<Vec<_>>(),
    });
    let stop = json!({ "anyOf": [named("color"), pair_of(named("share"), named("color"))] });
    let color_names: Vec<&str> = csscolorparser::NAMED_COLORS.keys().map(|name| name.as_str()).collect();
    let hex = json!({ "type": "string", "pattern": "^#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$" });
    let quoted_length =
        json!({ "type": "string", "pattern": r"^(0*[1-9][0-9]*\.?|0*\.0*[1-9])[0-9]*([eE][-+]?[0-9]+)?$" });
    let wrap = json!({ "enum": super::WRAPS.map(|wrap| wrap.0) });
    let picture = |keys| json!({ "anyOf": [text, { "allOf": [table(keys)], "type": "object", "required": ["file"] }] });
    let mut object = table(OBJECT);
    object["oneOf"] = json!([{ "required": ["shape"] }, { "required": ["model"] }]);
    json!({
        "number": number,
        "level": { "type": "number", "minimum": 0 },
        "fov": { "type": "number", "minimum": 0.1, "maximum": 179 },
        "direction": { "allOf": [named("vector")], "not": { "const": [0, 0, 0] } },
        "names": { "anyOf": [text, { "type": "array", "items": text }] },
        "wraps": { "anyOf": [wrap, list(&wrap, 2, 2)] },
        "texture": picture(TEXTURE),
        "map": picture(MAP),
        "positive": { "type": "number", "exclusiveMinimum": 0 },
        "share": { "type": "number", "minimum": 0, "maximum": 1 },
        "flag": flag,
        "text": text,
        "vector": list(&number, 3, 3),
        "vectors": { "type": "array", "items": named("vector") },
        "pair": { "anyOf": [number, list(&number, 2, 2)] },
        "scale": { "anyOf": [number, named("vector")] },
        "color": { "anyOf": [hex, { "enum": color_names }, list(&named("share"), 3, 4)] },
        "ramp": { "anyOf": [text, list(&stop, 1, MAX_STOPS)] },
        "movers": list(&text, 0, MAX_MOVERS),
        "ground": { "anyOf": [flag, named("color")] },
        "shape": { "enum": crate::builtin::shape_names().collect::<Vec<_>>() },
        "up": { "enum": ["y", "z", "Y", "Z"] },
        "max_edge": { "anyOf": [{ "enum": ["auto", "off"] }, named("positive"), quoted_length] },
        "camera": table(CAMERA),
        "light": table(LIGHT),
        "objects": { "type": "array", "minItems": 1, "items": object },
        "effects": { "type": "array", "items": effect },
    })
}

fn named(definition: &str) -> Json {
    match definition.strip_prefix('~') {
        Some(definition) => keyed(named(definition)),
        None => json!({ "$ref": format!("#/definitions/{definition}") }),
    }
}

fn list(items: &Json, least: usize, most: usize) -> Json {
    json!({ "type": "array", "items": items, "minItems": least, "maxItems": most })
}

fn pair_of(first: Json, second: Json) -> Json {
    list(&json!([first, second]), 2, 2)
}

fn closed(properties: Json) -> Json {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn keyed(value: Json) -> Json {
    let keys = json!({ "type": "array", "minItems": 1, "items": pair_of(named("number"), value.clone()) });
    let mut track = closed(json!({ "keys": keys, "ease": { "enum": ["linear", "smooth"] } }));
    track["required"] = json!(["keys"]);
    json!({ "anyOf": [value, track] })
}

fn table(keys: &[Key]) -> Json {
    closed(
        keys.iter().map(|&(name, value, doc)| (name, json!({ "description": doc, "allOf": [named(value)] }))).collect(),
    )
}

fn effect(info: &EffectInfo) -> Json {
    let mut properties: Json = info.params.iter().map(|entry| (entry.name, param(info, entry))).collect();
    properties["type"] = json!({ "description": info.doc });
    properties["enabled"] = named("flag");
    json!({ "if": { "type": "object", "properties": { "type": { "const": info.name } }, "required": ["type"] }, "then": closed(properties) })
}

fn param(effect: &EffectInfo, param: &ParamInfo) -> Json {
    let without_nulls = |json: Json| -> Json {
        json.as_object()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.1.is_null())
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect::<Map<_, _>>()
            .into()
    };
    let (least, most) = param.range.clone().into_inner();
    let number = |kind, least, most| {
        without_nulls(json!({ "type": kind, "minimum": number_json(least), "maximum": number_json(most) }))
    };
    let value = match param.kind {
        ParamKind::Number => number("number", least, most),
        ParamKind::Whole => number("integer", least.max(0.0), most.min(u16::MAX.into())),
        ParamKind::Choice(words) => json!({ "enum": words }),
        ParamKind::Mover => named("text"),
        kind => named(&kind.to_string()),
    };
    let blends = matches!(
        param.kind,
        ParamKind::Number
            | ParamKind::Direction
            | ParamKind::Pair
            | ParamKind::Vector
            | ParamKind::Vectors
            | ParamKind::Color
            | ParamKind::Ramp
    );
    let mut value = keyed(value);
    if !blends || !can_be_keyed(effect, param) {
        // One key is a constant, which any parameter may be.
        value["anyOf"][1]["properties"]["keys"]["maxItems"] = json!(1);
    }
    without_nulls(
        json!({ "description": format!("{} ({})", param.doc, param.takes()), "default": default_json(param), "allOf": [value] }),
    )
}

/// With the digits of an `f32`, so that 0.3 stays 0.3. Null if it is infinite.
pub fn number_json(number: f32) -> Json {
    number.to_string().parse().unwrap_or_default()
}

/// A parameter's default, as a scene file would give it.
pub fn default_json(param: &ParamInfo) -> Json {
    match &param.default {
        Value::Vector(pair) if param.kind == ParamKind::Pair => json!([pair.x, pair.y].map(number_json)),
        Value::Unset | Value::Map(_) | Value::Ramp(Ramp::Map(_)) => json!(null),
        Value::Number(number) => number_json(*number),
        Value::Vector(vector) => json!(vector.to_array().map(number_json)),
        Value::Color(color) => json!(color.to_hex_text()),
        Value::Flag(flag) => json!(flag),
        Value::Choice(word) => json!(word),
        Value::Ramp(Ramp::Stops(stops)) => {
            stops.iter().map(|(place, color)| json!([number_json(*place), color.to_hex_text()])).collect()
        }
        Value::Movers(_) | Value::Vectors(_) | Value::Names(_) => json!([]),
    }
}
