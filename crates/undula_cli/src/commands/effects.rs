use std::fmt::Write as _;

use anyhow::{Error, Result};
use serde_json::json;
use undula::param::{ParamInfo, ParamKind, Value};
use undula::{EffectInfo, Kind};
use undula_io::scene::{default_json, number_json};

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
    super::print(text)
}

fn described(info: &EffectInfo) -> Result<String> {
    let mut text = format!("{} ({}): {}\n", info.name, info.kind.name(), info.doc);
    for param in &info.params {
        let default = if param.default == Value::Unset { String::new() } else { format!(" = {}", default_json(param)) };
        write!(text, "\n  {}{default}  ({})\n      {}\n", param.name, param.takes(), param.doc)?;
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
            "parts" | "except" => true,
            "space" => param.default == Value::Choice("object"),
            name => *kind != Kind::Material && ["strength", "invert"].contains(&name),
        };
        for param in params.iter().filter(|param| !is_common(param)) {
            let default =
                if param.default == Value::Unset { String::new() } else { format!("`{}`", default_json(param)) };
            writeln!(page, "| `{}` | {} | {default} | {} |", param.name, param.takes(), param.doc)?;
        }
    }
    Ok(page)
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
