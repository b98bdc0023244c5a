//! The structs and functions that every language gets.

use super::fold::Input;
use super::{Attributes, Export};
use crate::graph::{Attribute, Id, Math, Op};
use crate::mesh::Field;
use crate::program::language::{Language, component};

/// A name, how many numbers it has, and a comment.
type Member = (String, usize, String);

struct Writer<'a> {
    export: &'a Export,
    language: Language,
}

pub(super) fn write(export: &Export, language: Language) -> String {
    let writer = Writer { export, language };
    let mut pieces = vec![format!(
        "// Made by Undula from: {}. Coordinates are right-handed, with Y up.\n",
        export.effects.join(", ")
    )];
    pieces.push(writer.structure("UndulaParams", writer.params()));
    pieces.push(writer.defaults());
    pieces.push(writer.structure("UndulaVertex", writer.vertex_members()));
    pieces.extend(export.live().any(|op| op == Op::Math(Math::Hash)).then(|| language.hash_function()));
    let deformed = [("position", 3), ("normal", 3), ("tangent", 4)];
    let doc = "// Takes a vertex at rest and gives it deformed, both in the object's space. `time` is in seconds.\n";
    pieces.push(doc.to_owned() + &writer.stage("undula_deform", "UndulaVertex", &deformed, &export.vertex));
    if export.shades() {
        let look = [("color", 4), ("emission", 3), ("roughness", 1), ("metallic", 1), ("cut", 1)];
        let comment = |name| if name == "cut" { "Discard the pixel where this is above 0." } else { "" }.to_owned();
        pieces.push(
            writer.structure("UndulaLook", look.map(|(name, width)| (name.to_owned(), width, comment(name))).into()),
        );
        pieces.extend((0..export.maps.len()).map(|map| writer.texture(map)));
        let doc = "// For each pixel: takes the vertex at rest, interpolated, and the material's own linear look.\n";
        pieces.push(doc.to_owned() + &writer.stage("undula_shade", "UndulaLook", &look, &export.pixel));
    }
    pieces.join("\n")
}

impl Writer<'_> {
    fn params(&self) -> Vec<Member> {
        let doc = |info: Option<&crate::param::ParamInfo>| {
            info.map_or("How far a spring trails the object along a world axis: X, Y, Z in turn.", |info| {
                info.doc.split(" Unset:").next().unwrap_or_default()
            })
            .to_owned()
        };
        let members =
            self.export.parameters.iter().map(|param| (param.name.clone(), param.value.len(), doc(param.info)));
        // A struct cannot be empty.
        members.chain(self.export.parameters.is_empty().then(|| ("unused".to_owned(), 1, String::new()))).collect()
    }

    fn vertex_members(&self) -> Vec<Member> {
        let own = [("position", 3), ("normal", 3), ("tangent", 4), ("uv", 2)]
            .map(|(name, width)| (name.to_owned(), width, String::new()));
        let field = |(i, field): (usize, &Field)| {
            let meaning = match field {
                Field::Map(_) => "The red of the effect's map at this vertex.".to_owned(),
                Field::Color(channel) => {
                    format!("The vertex colour's {}.", ["red", "green", "blue", "alpha"][*channel])
                }
                Field::Exposure(_) => "1 in the open, 0 under shelter.".to_owned(),
                Field::Selection(_) | Field::Parts(_) | Field::Given(_) => {
                    "1 on the parts that the effect acts on, 0 on the rest, and 0.5 where they meet.".to_owned()
                }
            };
            (format!("field{i}"), 1, meaning)
        };
        let fields =
            self.export.fields.iter().enumerate().filter(|_| self.export.attributes == Attributes::Plain).map(field);
        own.into_iter()
            .chain(fields)
            .chain((0..self.export.planes()).map(|i| (format!("surface{i}"), 4, String::new())))
            .collect()
    }

    fn structure(&self, name: &str, members: Vec<Member>) -> String {
        let (comma, end) = if self.language == Language::Wgsl { (',', "") } else { (';', ";") };
        let line = |(name, width, doc): Member| {
            let comment =
                if doc.is_empty() { doc } else { format!(" // {}", doc.replace(|c: char| !c.is_ascii(), "")) };
            format!("    {}{comma}{comment}\n", self.language.declare(&name, &self.language.type_of(width)))
        };
        format!("struct {name} {{\n{}}}{end}\n", members.into_iter().map(line).collect::<String>())
    }

    fn function(&self, name: &str, inputs: &[(&str, String)], result: &str, start: Option<&str>, body: &str) -> String {
        let inputs = inputs.iter().map(|(name, kind)| self.language.declare(name, kind)).collect::<Vec<_>>().join(", ");
        let (head, var) = match self.language {
            Language::Wgsl => (format!("fn {name}({inputs}) -> {result}"), "var "),
            _ => (format!("{result} {name}({inputs})"), ""),
        };
        let (declared, start) =
            (self.language.declare("result", result), start.map_or(String::new(), |start| format!(" = {start}")));
        format!("{head} {{\n    {var}{declared}{start};\n{body}    return result;\n}}\n")
    }

    fn defaults(&self) -> String {
        let numbers = |value: &[f32]| value.iter().map(|&number| self.language.number(number)).collect::<Vec<_>>();
        let lines =
            self.export.parameters.iter().map(|param| {
                format!("    result.{} = {};\n", param.name, self.language.vector(&numbers(&param.value)))
            });
        let unused = self.export.parameters.is_empty().then(|| "    result.unused = 0.0;\n".to_owned());
        self.function("undula_defaults", &[], "UndulaParams", None, &lines.chain(unused).collect::<String>())
    }

    fn texture(&self, map: usize) -> String {
        let comment =
            format!("// The picture whose name ends in map{map}.png: linear, repeating, and with V running down.\n");
        comment
            + &match self.language {
                Language::Wgsl => format!(
                    "@group(1) @binding({}) var undula_map{map}: texture_2d<f32>;\n@group(1) @binding({}) var undula_map{map}_sampler: sampler;\n",
                    2 * map,
                    2 * map + 1
                ),
                Language::Glsl => format!("uniform sampler2D undula_map{map};\n"),
                Language::Hlsl => format!("Texture2D undula_map{map};\nSamplerState sampler_undula_map{map};\n"),
            }
    }

    /// A function that sets the `members` of its result to `roots`.
    fn stage(&self, name: &str, result: &str, members: &[(&str, usize)], roots: &[Id]) -> String {
        let (graph, language) = (&self.export.graph, self.language);
        let is_computed = |id: &Id| matches!(graph.node(*id).op, Op::Math(_) | Op::Sample { .. });
        let order: Vec<Id> =
            graph.schedule(roots.iter().copied(), |_, node| node.operands()).into_iter().filter(is_computed).collect();
        let word = |id: Id| order.binary_search(&id).map_or_else(|_| self.leaf(id), |place| format!("v{place}"));
        let declare = if language == Language::Wgsl { "let" } else { "float" };
        let mut body: String =
            order.iter().map(|&id| format!("    {declare} {} = {};\n", word(id), self.operation(id, &word))).collect();
        let mut words = roots.iter().map(|&id| word(id));
        for &(member, width) in members {
            body += &format!(
                "    result.{member} = {};\n",
                language.vector(&words.by_ref().take(width).collect::<Vec<_>>())
            );
        }
        let look = (result == "UndulaLook").then(|| ("look", result.to_owned()));
        let start = look.as_ref().map_or("vertex", |look| look.0);
        let rest = [
            ("time", language.type_of(1)),
            ("object_to_world", language.type_of(16)),
            ("params", "UndulaParams".to_owned()),
        ];
        let inputs: Vec<_> = [("vertex", "UndulaVertex".to_owned())].into_iter().chain(look).chain(rest).collect();
        self.function(name, &inputs, result, Some(start), &body)
    }

    fn operation(&self, id: Id, word: &dyn Fn(Id) -> String) -> String {
        let node = self.export.graph.node(id);
        let [a, b, c] = node.args.map(word);
        let uv = self.language.vector(&[a.clone(), b.clone()]);
        match (node.op, self.language) {
            (Op::Math(math), _) => self.language.formula(math, &a, &b, &c),
            (Op::Sample { map, channel }, language) => {
                let sampled = match language {
                    Language::Wgsl => {
                        format!("textureSampleLevel(undula_map{map}, undula_map{map}_sampler, {uv}, 0.0)")
                    }
                    Language::Glsl => format!("textureLod(undula_map{map}, {uv}, 0.0)"),
                    Language::Hlsl => format!("undula_map{map}.SampleLevel(sampler_undula_map{map}, {uv}, 0.0)"),
                };
                format!("{sampled}.{}", component(channel.into()))
            }
            _ => a,
        }
    }

    fn leaf(&self, id: Id) -> String {
        match self.export.graph.node(id).op {
            Op::Input(input) => match self.export.inputs[input as usize] {
                Input::Time => "time".to_owned(),
                Input::Transform(column, row) if self.language == Language::Hlsl => {
                    format!("object_to_world[{row}][{column}]")
                }
                Input::Transform(column, row) => format!("object_to_world[{column}][{row}]"),
                Input::Parameter(parameter, i) => match &self.export.parameters[parameter] {
                    param if param.value.len() == 1 => format!("params.{}", param.name),
                    param => format!("params.{}.{}", param.name, component(i)),
                },
                Input::Field(field) => format!("vertex.field{field}"),
                Input::Look(part) => format!("look.{part}"),
            },
            Op::Attribute(Attribute::Surface, i) => {
                format!("vertex.surface{}.{}", i / 4, component(usize::from(i % 4)))
            }
            Op::Attribute(attribute, i) => {
                format!("vertex.{}.{}", format!("{attribute:?}").to_lowercase(), component(i.into()))
            }
            _ => self.language.number(self.export.graph.as_constant(id).unwrap_or(0.0)),
        }
    }
}
