//! Makes a copy of a shader's text that runs one stack.
//!
//! WGSL has no way to add to an entry point from outside, and the text still has its preprocessor directives, so no
//! parser takes it. The edits are therefore made on its words and brackets:
//!
//! - The module `undula` becomes the stack's, and so does Bevy's function that reads a standard material.
//! - A vertex entry point takes the surface's attributes, and returns the stack's varyings after its own.
//! - A fragment entry point takes those varyings.

use std::ops::Range;

const MODULE: &str = "undula";
const STANDARD_INPUT: &str = "pbr_input_from_standard_material";

/// A shader's text without its comments.
pub(super) struct Source(String);

/// The stack that a copy runs.
pub(super) struct Target<'a> {
    pub(super) module: &'a str,
    /// The declarations of its varyings.
    pub(super) varyings: &'a str,
    /// The declarations of the fields of Bevy's `VertexOutput`, for any pass.
    pub(super) bevy_output: &'a str,
}

/// The places of an entry point's parts in the text.
struct EntryPoint {
    /// Just after the bracket that opens its parameters.
    parameters: usize,
    /// From after those to its body: the arrow and the type, if any.
    result: Range<usize>,
    /// Inside its braces.
    body: Range<usize>,
}

type Edit = (Range<usize>, String);

impl Source {
    pub(super) fn new(text: &str) -> Self {
        let mut plain = String::with_capacity(text.len());
        let mut depth = 0;
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let mut length = next.len_utf8();
            if rest.starts_with("/*") {
                depth += 1;
                length = 2;
            } else if depth > 0 && rest.starts_with("*/") {
                depth -= 1;
                length = 2;
                plain.push(' ');
            } else if depth == 0 && next == '"' {
                // The path of an import may have two slashes in it.
                length = rest[1..].find('"').map_or(rest.len(), |end| end + 2);
                plain += &rest[..length];
            } else if depth == 0 && (rest.starts_with("//") || rest.starts_with("#define_import_path")) {
                length = rest.find('\n').unwrap_or(rest.len());
            } else if depth == 0 || next == '\n' {
                plain.push(next);
            }
            rest = &rest[length..];
        }
        Source(plain)
    }

    /// Whether it imports one of the functions of the module `undula`.
    pub(super) fn uses(&self, function: &str) -> bool {
        self.module_mentions().next().is_some() && self.words(function).next().is_some()
    }

    pub(super) fn reads_standard_material(&self) -> bool {
        self.standard_input_calls().next().is_some()
    }

    /// What stands between the braces of a struct that it declares.
    pub(super) fn fields_of(&self, name: &str) -> Option<&str> {
        let start = self.words(name).find(|&at| self.0[..at].trim_end().ends_with("struct"))?;
        let open = self.find_brace(start)?;
        Some(&self.0[open + 1..self.closing(open)?])
    }

    /// Whether the stack's varyings can be added to what each vertex entry point returns.
    pub(super) fn can_extend_output(&self, target: &Target) -> bool {
        self.entry_points("vertex").iter().all(|entry| self.output_fields(entry, target).is_some())
    }

    pub(super) fn rewritten(&self, target: &Target) -> String {
        let module = target.module;
        let mut edits: Vec<Edit> =
            self.module_mentions().map(|at| (at..at + MODULE.len(), module.to_owned())).collect();
        let mut header = String::new();
        if self.reads_standard_material() {
            header += "#define UNDULA_WRAPS_STANDARD_INPUT\n";
            edits.extend(self.standard_input_calls().map(|path| (path, format!("{module}::standard_input"))));
        }
        let mut footer = String::new();
        for (number, entry) in self.entry_points("vertex").iter().enumerate() {
            receive(&mut edits, entry, "UNDULA_SURFACE", &format!("{module}::SurfaceAttributes"), module, "surface");
            if let Some(fields) = self.output_fields(entry, target) {
                footer += &self.extend_output(&mut edits, entry, &format!("undula_{number}_output"), fields, target);
            }
        }
        for entry in self.entry_points("fragment") {
            receive(&mut edits, &entry, "UNDULA_VARYINGS", &format!("{module}::Varyings"), module, "varyings");
        }

        // The sort is stable, so insertions at one place keep their order, and come before a replacement there.
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut text = header;
        let mut copied = 0;
        for (range, replacement) in edits {
            text += &self.0[copied..range.start];
            text += &replacement;
            copied = range.end;
        }
        text + &self.0[copied..] + &footer
    }

    /// Makes an entry point return a struct with the stack's varyings too. Returns the declarations that this needs.
    fn extend_output(
        &self,
        edits: &mut Vec<Edit>,
        entry: &EntryPoint,
        name: &str,
        fields: &str,
        target: &Target,
    ) -> String {
        edits.push((entry.result.clone(), format!(" -> {name}_type ")));
        for at in self.words("return").filter(|at| entry.body.contains(at)) {
            let start = at + "return".len();
            let end = self.0[start..].find(';').map_or(entry.body.end, |length| start + length);
            edits.push((start..start, format!(" {name}(")));
            edits.push((end..end, ")".to_owned()));
        }
        let own_type = self.result_type(entry);
        // A depth prepass and the main pass could otherwise round the position differently.
        let fields = fields.replace("@invariant", "").replace("@builtin(position)", "@builtin(position) @invariant");
        let own_copies = copy_fields(&fields, "own");
        let Target { module, varyings, .. } = target;
        let stack_copies = copy_fields(varyings, &format!("{module}::varyings"));
        // The stack's fields come first, since the last of the others may have no comma.
        format!(
            "\nstruct {name}_type {{\n#ifdef UNDULA_VARYINGS\n{varyings}\n#endif\n{fields}\n}}\n\
             fn {name}(own: {own_type}) -> {name}_type {{\nvar out: {name}_type;\n{own_copies}\
             #ifdef UNDULA_VARYINGS\n{stack_copies}#endif\nreturn out;\n}}\n"
        )
    }

    fn result_type(&self, entry: &EntryPoint) -> &str {
        self.0[entry.result.clone()].trim().trim_start_matches("->").trim()
    }

    fn output_fields<'a>(&'a self, entry: &EntryPoint, target: &Target<'a>) -> Option<&'a str> {
        let name = self.result_type(entry);
        let imports_bevy_output = ["forward_io", "prepass_io"].iter().any(|module| self.words(module).next().is_some());
        let is_bevy_output = imports_bevy_output && name.rsplit("::").next() == Some("VertexOutput");
        self.fields_of(name).or(is_bevy_output.then_some(target.bevy_output))
    }

    /// Where `word` stands by itself, and not as a part of a longer name.
    fn words<'a>(&'a self, word: &'a str) -> impl Iterator<Item = usize> + 'a {
        let is_alone = move |&at: &usize| {
            !self.0[..at].ends_with(is_in_name) && !self.0[at + word.len()..].starts_with(is_in_name)
        };
        self.0.match_indices(word).map(|(at, _)| at).filter(is_alone)
    }

    fn module_mentions(&self) -> impl Iterator<Item = usize> {
        self.words(MODULE)
            .filter(|&at| self.0[at + MODULE.len()..].starts_with("::") || self.0[..at].trim_end().ends_with("#import"))
    }

    /// The path of each call, such as `pbr_fragment::pbr_input_from_standard_material`.
    fn standard_input_calls(&self) -> impl Iterator<Item = Range<usize>> {
        self.words(STANDARD_INPUT).filter_map(|at| {
            let end = at + STANDARD_INPUT.len();
            let start = self.0[..at].trim_end_matches(|c| is_in_name(c) || c == ':').len();
            self.0[end..].trim_start().starts_with('(').then_some(start..end)
        })
    }

    fn entry_points(&self, stage: &str) -> Vec<EntryPoint> {
        let entry_point = |attribute: usize| {
            let function = self.words("fn").find(|&at| at > attribute)?;
            let open = function + self.0[function..].find('(')?;
            let close = self.closing(open)?;
            let body = self.find_brace(close)?;
            Some(EntryPoint { parameters: open + 1, result: close + 1..body, body: body + 1..self.closing(body)? })
        };
        self.words(stage).filter(|&at| self.0[..at].ends_with('@')).filter_map(entry_point).collect()
    }

    /// The first opening brace from `start` on that is not that of a `#{DEFINITION}`.
    fn find_brace(&self, start: usize) -> Option<usize> {
        self.0[start..].match_indices('{').map(|(at, _)| start + at).find(|&at| !self.0[..at].ends_with('#'))
    }

    /// The bracket that closes the one at `open`. Of the branches of an `#if`, only the first counts.
    fn closing(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        // For each `#if` that has been entered, whether a later branch has been reached.
        let mut is_past_else = vec![false];
        for (offset, character) in self.0[open..].char_indices() {
            let rest = &self.0[open + offset..];
            match character {
                '#' if rest.starts_with("#if") => is_past_else.push(false),
                '#' if rest.starts_with("#else") => *is_past_else.last_mut()? = true,
                '#' if rest.starts_with("#endif") && is_past_else.len() > 1 => _ = is_past_else.pop(),
                '#' if rest.starts_with("#endif") => is_past_else[0] = false,
                _ if is_past_else.contains(&true) => {}
                '(' | '{' => depth += 1,
                ')' | '}' if depth == 1 => return Some(open + offset),
                ')' | '}' => depth -= 1,
                _ => {}
            }
        }
        None
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Adds a parameter to an entry point if `flag` is defined, and has it stored in the module's variable of that name.
fn receive(edits: &mut Vec<Edit>, entry: &EntryPoint, flag: &str, type_name: &str, module: &str, name: &str) {
    let parameter = format!("\n#ifdef {flag}\nundula_{name}: {type_name},\n#endif\n");
    let statement = format!("\n#ifdef {flag}\n{module}::{name} = undula_{name};\n#endif\n");
    edits.push((entry.parameters..entry.parameters, parameter));
    edits.push((entry.body.start..entry.body.start, statement));
}

/// Statements that copy each of `fields` from `from` to `out`, under the same directives.
fn copy_fields(fields: &str, from: &str) -> String {
    let mut statements = String::new();
    for line in fields.lines() {
        if line.trim_start().starts_with('#') {
            statements += &format!("{line}\n");
            continue;
        }
        let line = line.replace("::", "_");
        for (colon, _) in line.match_indices(':') {
            let name = line[..colon].trim_end().rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
            statements += &format!("out.{name} = {from}.{name};\n");
        }
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: Target =
        Target { module: "m", varyings: "@location(10) s: u32,", bevy_output: "@builtin(position) p: vec4f," };

    /// Without white space.
    fn rewritten(text: &str) -> String {
        Source::new(text).rewritten(&TARGET).split_whitespace().collect()
    }

    #[test]
    fn comments_paths_and_longer_names_are_not_taken_for_the_module() {
        let text =
            "// undula::shade\n/* a /* undula::shade */ b */ #import \"embedded://undula/a.wgsl\"\nlet my_undula = 1;";
        assert!(!Source::new(text).uses("shade"));
        assert_eq!(rewritten(text), "#import\"embedded://undula/a.wgsl\"letmy_undula=1;");
        assert_eq!(
            rewritten("#import undula::{shade as paint}\r\n#import undula as fx"),
            "#importm::{shadeaspaint}#importmasfx"
        );
    }

    #[test]
    fn only_calls_of_the_standard_input_are_wrapped() {
        let text =
            "#import a::{pbr_input_from_standard_material}\nlet p=b::c::pbr_input_from_standard_material (i, f);";
        assert!(rewritten(text).ends_with("#importa::{pbr_input_from_standard_material}letp=m::standard_input(i,f);"));
    }

    #[test]
    fn every_return_of_a_vertex_entry_point_is_extended_and_no_other() {
        let text = "struct Out { @builtin(position) a: vec4f, @location(0) b: n::T }
            @vertex fn v(@location(#{L}) x: f32) -> Out {
            #ifdef A
                if x > 1.0 {
            #else
                if x > 2.0 {
            #endif
                return Out(); } return o; }
            fn other() -> f32 { return 1.0; }";
        let text = rewritten(text);
        assert!(text.contains("returnundula_0_output(Out());}returnundula_0_output(o);}"), "{text}");
        assert!(text.contains("return1.0;") && text.contains("out.a=own.a;out.b=own.b;#ifdef"), "{text}");
    }

    #[test]
    fn an_output_from_another_module_cannot_be_extended() {
        let entry = "@vertex fn v() -> VertexOutput { return o; }";
        assert!(!Source::new(&format!("#import mine::VertexOutput\n{entry}")).can_extend_output(&TARGET));
        assert!(
            Source::new(&format!("#import bevy_pbr::forward_io::VertexOutput\n{entry}")).can_extend_output(&TARGET)
        );
    }
}
