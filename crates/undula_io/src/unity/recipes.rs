//! For each effect that can be imported: how its material is recognised, and how its properties become parameters.

use glam::Vec3;
use toml_edit::Array;
use undula::effects::Snow;

use super::convert::Converter;
use super::material::Material;
use crate::scene::values::{decimal, list};

pub(super) struct Recipe {
    pub(super) effect: &'static str,
    /// Properties that no other effect has. Any one marks the material.
    marks: &'static [&'static str],
    /// The built-in shape that stands in for a model.
    pub(super) shape: &'static str,
    pub(super) carry: fn(&mut Converter),
}

pub(super) const RECIPES: [Recipe; 10] = [
    Recipe { effect: "vertex_color", marks: &["_MainTint"], shape: "knot", carry: vertex_color },
    Recipe { effect: "wave", marks: &["_Amplitude", "_tintAmount"], shape: "plane", carry: wave },
    Recipe {
        effect: "manual_wave",
        marks: &["_CyclePosition", "_WSizeX", "_WSizeZ"],
        shape: "plane",
        carry: manual_wave,
    },
    Recipe { effect: "extrude", marks: &["_ExtrusionTex"], shape: "sphere", carry: extrude },
    Recipe { effect: "snow", marks: &["_Snow", "_SnowDepth", "_SnowDirection"], shape: "rock", carry: snow },
    Recipe { effect: "explosion", marks: &["_RampOffset", "_ClipRange", "_Period"], shape: "sphere", carry: explosion },
    Recipe { effect: "rug", marks: &["_Radiu", "_CenterPos"], shape: "plane", carry: rug },
    Recipe { effect: "liquid", marks: &["_FillAmount"], shape: "bottle", carry: liquid },
    Recipe {
        effect: "glass",
        marks: &["_RampS", "_SpecSize", "_SpecOffset", "_TColor"],
        shape: "bottle",
        carry: glass,
    },
    Recipe {
        effect: "mirror",
        marks: &["_MirrorRange", "_MirrorAlpha", "_MirrorFadeAlpha"],
        shape: "cube",
        carry: mirror,
    },
];

/// The one effect whose properties the material has, or the words for why there is none.
pub(super) fn recognise(material: &Material) -> Result<&'static Recipe, String> {
    let has = |name: &&str| material.properties.contains_key(*name);
    let marked = |effect: &str| RECIPES.iter().any(|recipe| recipe.effect == effect && recipe.marks.iter().any(has));
    let fits = |recipe: &&Recipe| {
        marked(recipe.effect) || (recipe.effect == "extrude" && has(&"_Amount") && !marked("explosion"))
    };
    match RECIPES.iter().filter(fits).collect::<Vec<_>>()[..] {
        [recipe] => Ok(recipe),
        [] => {
            let names = super::effect_names().collect::<Vec<_>>().join(", ");
            Err(format!(
                "its properties are those of no known effect; to carry over what matches, pass --as with one of: {names}"
            ))
        }
        ref several => {
            let choices: Vec<String> = several.iter().map(|recipe| format!("--as {}", recipe.effect)).collect();
            Err(format!("it is ambiguous, with properties of several effects; choose with {}", choices.join(" or ")))
        }
    }
}

/// Unity is left-handed.
const FLIP_X: Vec3 = Vec3::new(-1.0, 1.0, 1.0);
/// Unity's `_Time.x` runs at a twentieth of real time.
const SLOW_CLOCK: f32 = 1.0 / 20.0;

fn vertex_color(to: &mut Converter) {
    to.surface("_Color");
    to.color("tint", "_MainTint", true);
}

fn wave(to: &mut Converter) {
    to.surface("_Color");
    to.use_unity_plane();
    to.set("direction", list([-1.0, 0.0, 0.0]));
    to.numbers([("amplitude", "_Amplitude"), ("frequency", "_Frequency"), ("tint_amount", "_tintAmount")]);
    to.number("speed", "_Speed", |speed| speed * SLOW_CLOCK);
    to.color("color_a", "_ColorA", false);
    to.color("color_b", "_ColorB", false);
}

fn manual_wave(to: &mut Converter) {
    to.surface("_Color");
    to.use_unity_plane();
    to.number("cycle", "_CyclePosition", |cycle| (0.5 - cycle).rem_euclid(1.0));
    to.numbers([("height", "_WaveHeight"), ("size_x", "_WSizeX")]);
    to.number("size_z", "_WSizeZ", f32::abs);
}

fn extrude(to: &mut Converter) {
    to.surface("_Color");
    to.numbers([("amount", "_Amount")]);
    to.data_map("map", "_ExtrusionTex");
}

fn snow(to: &mut Converter) {
    to.surface("_MainColor");
    let threshold = to.peek("_Snow").unwrap_or(1.0);
    to.number("coverage", "_Snow", |threshold| (1.0 - threshold / (1.0 + Snow::default().softness)) / 2.0);
    to.number("depth", "_SnowDepth", |depth| (depth * threshold).max(0.0));
    to.vector("direction", "_SnowDirection", FLIP_X);
    to.color("color", "_SnowColor", false);
    to.normal_map("_Bump");
}

fn explosion(to: &mut Converter) {
    to.surface("_Color");
    to.numbers([("amount", "_Amount"), ("ramp_offset", "_RampOffset"), ("clip_range", "_ClipRange")]);
    to.number("speed", "_Period", |period| 3.0 * period);
    to.data_map("noise_map", "_NoiseTex");
    to.color_map("ramp", "_RampTex");
}

fn rug(to: &mut Converter) {
    to.surface("_Color");
    to.use_unity_plane();
    to.numbers([("radius", "_Radiu"), ("height", "_Height"), ("sweep", "_W")]);
    let center = to.vector("center", "_CenterPos", FLIP_X);
    // The centre is in the world, where the rug's own place is not known.
    if let Some(center) = center.filter(|center| center.with_y(0.0).abs().max_element() > to.size() / 2.0) {
        to.object["position"] = list(center.with_y(0.0).to_array()).into();
        to.notes.push("the rug was moved to lie under _CenterPos".to_owned());
    }
}

fn liquid(to: &mut Converter) {
    to.color("color", "_Tint", false);
    to.color_map("texture", "_MainTex");
    to.color("top_color", "_TopColor", false);
    to.color("foam_color", "_FoamColor", false);
    to.color("rim_color", "_RimColor", false);
    to.numbers([("foam_width", "_Rim"), ("rim_power", "_RimPower")]);
    let Some(level) = to.peek("_FillAmount").map(|amount| 0.5 - amount) else { return };
    let Some(share) = to.share_below(level) else { return };
    let fill = if to.has_model() { share } else { share.clamp(0.05, 0.95) };
    to.number("fill", "_FillAmount", |_| fill);
    if !(0.05..=0.95).contains(&share) {
        to.notes.push(format!("_FillAmount puts the level {level} above the pivot, where the vessel shows little or none of it; fill is {fill:.2}"));
    }
}

fn glass(to: &mut Converter) {
    to.color("color", "_Color", true);
    to.color_map("texture", "_MainTex");
    to.color_map("ramp", "_Ramp");
    to.color_map("specular_ramp", "_RampS");
    to.color("bottom_color", "_BottomColor", false);
    to.color("top_color", "_TColor", false);
    to.color("specular_color", "_SColor", true);
    to.numbers([("gradient_offset", "_Offset"), ("specular_offset", "_SpecOffset"), ("specular_size", "_SpecSize")]);
    if to.toggle("FADE") {
        to.numbers([("specular_fade", "_TopBottomOffset")]);
    }
    match to.toggle("RIM") {
        true => to.color("rim_color", "_RimColor", false),
        false => to.set("rim_color", "#00000000"),
    }
}

/// The material sits on the reflected object, and shifts that object's UVs.
fn mirror(to: &mut Converter) {
    to.surface("_Color");
    to.numbers([("range", "_MirrorRange"), ("alpha", "_MirrorAlpha"), ("fade_alpha", "_MirrorFadeAlpha")]);
    to.numbers([("noise_offset", "_NoiseBrightOffset"), ("noise_falloff", "_NoiseFalloff")]);
    to.data_map("noise_map", "_NoiseTex");
    let size = to.size();
    for (key, names, factor) in [
        ("noise_scale", ["_NoiseScaleX", "_NoiseScaleY"], size),
        ("noise_speed", ["_NoiseSpeedX", "_NoiseSpeedY"], SLOW_CLOCK),
    ] {
        let pair = names.map(|name| to.take_number(name));
        if pair != [None; 2] {
            to.set(key, pair.into_iter().map(|number| decimal(number.unwrap_or(0.0) * factor)).collect::<Array>());
        }
    }
    to.set("noise_size", decimal(size));
    to.move_effect_to_floor();
}
