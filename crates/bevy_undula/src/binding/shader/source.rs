//! What a material's shader declares and calls.

use bevy::platform::collections::{HashMap, HashSet};
use wesl::pass::{Visit, flatten_imports};
use wesl::syntax::{
    Attribute, AttributeNode, Function, GlobalDeclaration, GlobalDeclarationNode, ModulePath, PathOrigin, Struct,
    TranslationUnit, TypeExpression,
};

/// What shaders import to take effects.
pub(super) const PACKAGE: &str = "undula";
pub(super) const FORWARD_IO: &str = "bevy_pbr::render::forward_io";
pub(super) const PREPASS_IO: &str = "bevy_pbr::prepass::io";
const STANDARD_INPUT: &str = "::pbr_input_from_standard_material";

/// A parsed shader.
#[derive(Default)]
pub(super) struct Source {
    pub(super) unit: TranslationUnit,
    pub(super) names: Names,
    /// The full path of each function, type and variable that it mentions.
    used: HashSet<String>,
}

/// The full path of each name that a shader imports.
#[derive(Default)]
pub(super) struct Names(HashMap<String, String>);

impl Names {
    fn full_path(&self, name: &TypeExpression) -> String {
        let written = match &name.path {
            Some(path) => format!("{path}::{}", name.ident),
            None => name.ident.to_string(),
        };
        let first = written.split("::").next().unwrap_or_default();
        match self.0.get(first) {
            Some(imported) => format!("{imported}{}", &written[first.len()..]),
            None => written,
        }
    }

    /// Whether it is Bevy's function that reads a standard material.
    pub(super) fn is_standard_input(&self, name: &TypeExpression) -> bool {
        self.full_path(name).ends_with(STANDARD_INPUT)
    }

    pub(super) fn is_bevy_output(&self, name: &TypeExpression) -> bool {
        matches!(self.full_path(name).strip_suffix("::VertexOutput"), Some(FORWARD_IO | PREPASS_IO))
    }
}

impl Source {
    /// The error says what is wrong, and on which line.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let unit = text.parse::<TranslationUnit>().map_err(|error| {
            let line = text.get(..error.span.start).unwrap_or(text).matches('\n').count() + 1;
            format!("line {line}: {}", error.error)
        })?;
        let mut names = Names::default();
        for (name, item) in flatten_imports(&unit.imports, &ModulePath::new(PathOrigin::Absolute, Vec::new())) {
            names.0.insert(name.to_string(), format!("{}::{}", item.path, item.ident));
        }
        let mut used = HashSet::new();
        Visit::<TypeExpression>::visit_rec(&unit, &mut |name| _ = used.insert(names.full_path(name)));
        Ok(Source { unit, names, used })
    }

    /// Whether it calls one of the functions of the package `undula`.
    pub(super) fn uses(&self, function: &str) -> bool {
        self.used.contains(&format!("{PACKAGE}::{function}"))
    }

    pub(super) fn reads_standard_material(&self) -> bool {
        self.used.iter().any(|path| path.ends_with(STANDARD_INPUT))
    }

    pub(super) fn struct_named(&self, name: &str) -> Option<&Struct> {
        for declaration in self.declarations() {
            if let GlobalDeclaration::Struct(declared) = declaration
                && *declared.ident.name() == name
            {
                return Some(declared);
            }
        }
        None
    }

    /// Whether the stack's varyings can be added to what each vertex entry point returns.
    pub(super) fn can_extend_output(&self) -> bool {
        for declaration in self.declarations() {
            if let GlobalDeclaration::Function(function) = declaration
                && has_attribute(&function.attributes, &Attribute::Vertex)
                && !self.can_extend(function)
            {
                return false;
            }
        }
        true
    }

    /// Whether the members of what `entry` returns are known.
    pub(super) fn can_extend(&self, entry: &Function) -> bool {
        let Some(result) = &entry.return_type else { return false };
        self.names.is_bevy_output(result)
            || (result.path.is_none() && self.struct_named(&result.ident.name()).is_some())
    }

    /// All of them, also those inside conditional blocks.
    fn declarations(&self) -> Vec<&GlobalDeclaration> {
        let mut found = Vec::new();
        let mut blocks: Vec<&[GlobalDeclarationNode]> = vec![&self.unit.global_declarations];
        while let Some(block) = blocks.pop() {
            for declaration in block {
                match declaration.node() {
                    GlobalDeclaration::Compound(inner) => blocks.push(&inner.body),
                    other => found.push(other),
                }
            }
        }
        found
    }
}

pub(super) fn has_attribute(attributes: &[AttributeNode], wanted: &Attribute) -> bool {
    attributes.iter().any(|attribute| attribute.node() == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_package_count() {
        let uses_shade = |text: &str| Source::parse(text).unwrap().uses("shade");
        assert!(uses_shade("import undula::shade as paint; fn f() { paint(); }"));
        assert!(uses_shade("@if(A) { fn f() { if true { let a = undula::shade().color; } } }"));
        assert!(!uses_shade("import undula::shade; // shade()\nfn f() {}"));
        assert!(!uses_shade("import my_undula::shade; fn f() { shade(); }"));
    }

    #[test]
    fn an_output_from_another_module_cannot_be_extended() {
        let can_extend = |import: &str| {
            let text = format!("import {import}; @vertex fn v() -> VertexOutput {{ return o; }}");
            Source::parse(&text).unwrap().can_extend_output()
        };
        assert!(!can_extend("package::mine::VertexOutput"));
        assert!(can_extend("bevy_pbr::render::forward_io::VertexOutput"));
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let error = Source::parse("fn f() {}\n\n#import undula::shade\n").err().unwrap();
        assert!(error.starts_with("line 3: "), "{error}");
    }
}
