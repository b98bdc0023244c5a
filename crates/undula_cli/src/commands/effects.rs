use std::fmt::Write as _;
use std::io::{ErrorKind, Write};

use anyhow::{Error, Result};
use serde_json::json;
use undula::param::{ParamInfo, ParamKind, Ramp, Value};
use undula::{EffectInfo, Kind};

#[derive(clap::Args)]
pub struct Arguments {
    /// The effect to describe
    name: Option<String>,
    /// Print an array of {"name", "kind", "doc", "params"}
    #[arg(long)]
    json: bool,
    /// Print the reference page
    #[arg(long, conflicts_with_all = ["json", "name"], hide = true)]
    markdown: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let chosen = arguments.name.as_deref().map(undula_io::scene::effect_named).transpose().map_err(Error::msg)?;
    let infos = chosen.map_or_else(|| undula_io::scene::catalogue().collect(), |info| vec![info]);
    let text = match chosen {
        _ if arguments.json => format!("{:#}\n", json!(infos.into_iter().map(effect_json).collect::<Vec<_>>())),
        _ if arguments.markdown => reference(&infos)?,
        Some(info) => described(info)?,
        None => infos.iter().map(|info| format!("{:<14} {:<9} {}\n", info.name, info.kind.name(), info.doc)).collect(),
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn described(info: &EffectInfo) -> Result<String> {
    let mut text = format!("{} ({}): {}\n", info.name, info.kind.name(), info.doc);
    for param in &info.params {
        let default = if param.default == Value::Unset { String::new() } else { format!(" = {}", default_json(param)) };
        write!(text, "\n  {}{default}  ({})\n      {}\n", param.name, takes(param), param.doc)?;
    }
    Ok(text)
}

fn reference(infos: &[&EffectInfo]) -> Result<String> {
    let mut page = include_str!("effects.md.in").to_owned();
    for kind in [Kind::Deform, Kind::Color, Kind::Mask, Kind::Material] {
        let links = infos.iter().filter(|info| info.kind == kind).map(|info| format!("[{0}](#{0})", info.name));
        writeln!(page, "| {} | {} |", kind.name(), links.collect::<Vec<_>>().join(", "))?;
    }
    for EffectInfo { name, doc, params, kind, .. } in infos {
        write!(
            page,
            "\n## {name}\n\n![{name}](pictures/{name}.jpg)\n\n{doc}\n\n| Parameter | Takes | Default | Meaning |\n|---|---|---|---|\n"
        )?;
        let is_common = |param: &&ParamInfo| match param.name {
            "space" => param.default == Value::Choice("object"),
            name => *kind != Kind::Material && ["strength", "invert"].contains(&name),
        };
        for param in params.iter().filter(|param| !is_common(param)) {
            let default =
                if param.default == Value::Unset { String::new() } else { format!("`{}`", default_json(param)) };
            writeln!(page, "| `{}` | {} | {default} | {} |", param.name, takes(param), param.doc)?;
        }
    }
    Ok(page)
}

/// Its kind, limits and unit, in words.
fn takes(param: &ParamInfo) -> String {
    let kind = if let ParamKind::Choice(words) = param.kind {
        words.join(", ")
    } else {
        format!("{} {}", param.kind, param.limits())
    };
    let unit = if param.unit.is_empty() { String::new() } else { format!(", in {}", param.unit) };
    format!("{}{unit}", kind.trim_end())
}

fn effect_json(info: &EffectInfo) -> serde_json::Value {
    json!({ "name": info.name, "kind": info.kind.name(), "doc": info.doc, "params": info.params.iter().map(param_json).collect::<Vec<_>>() })
}

fn param_json(param: &ParamInfo) -> serde_json::Value {
    json!({
        "name": param.name,
        "type": param.kind.to_string(),
        "doc": param.doc,
        "default": default_json(param),
        "unit": param.unit,
        "min": number_json(*param.range.start()),
        "max": number_json(*param.range.end()),
        "choices": if let ParamKind::Choice(words) = param.kind { Some(words) } else { None },
    })
}

/// With the digits of an `f32`, so that 0.3 stays 0.3. Null if it is infinite.
fn number_json(number: f32) -> serde_json::Value {
    number.to_string().parse().unwrap_or_default()
}

/// Its default, as a scene file would give it.
fn default_json(param: &ParamInfo) -> serde_json::Value {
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
        Value::Movers(_) | Value::Vectors(_) => json!([]),
    }
}
