//! Makes a copy of a shader that runs one stack.
//!
//! WESL has no way to add to an entry point from outside, so the copy's syntax tree is edited:
//!
//! - The package `undula` becomes the stack's, and so does Bevy's function that reads a standard material.
//! - A vertex entry point takes the surface's attributes, and returns the stack's varyings after its own.
//! - A fragment entry point takes those varyings.

use std::fmt::Display;
use std::str::FromStr;

use wesl::pass::Visit;
use wesl::syntax::{
    Attribute, BuiltinValue, CompoundGlobalDeclaration, Expression, Function, GlobalDeclaration, GlobalDeclarationNode,
    Ident, ImportContent, ModulePath, PathOrigin, Statement, StatementNode, Struct, TranslationUnit, TypeExpression,
};

use super::source::{Names, PACKAGE, Source, has_attribute};
use super::stack::Varying;

/// The stack that a copy runs.
pub(super) struct Target<'a> {
    /// The package of its functions.
    pub(super) module: &'a str,
    pub(super) varyings: &'a [Varying],
    pub(super) bevy_output: &'a BevyOutput,
}

/// Bevy's two forms of `VertexOutput`.
pub(super) struct BevyOutput {
    pub(super) forward: Struct,
    pub(super) prepass: Struct,
}

pub(super) fn rewritten(source: &Source, target: &Target) -> String {
    let mut unit = source.unit.clone();
    redirect_imports(&mut unit, target.module);
    let mut outputs = Vec::new();
    for_declarations(&mut unit.global_declarations, &mut |declaration| {
        Visit::<TypeExpression>::visit_rec_mut(declaration, &mut |name| redirect(name, &source.names, target.module));
        let GlobalDeclaration::Function(function) = declaration else { return };
        if has_attribute(&function.attributes, &Attribute::Fragment) {
            receive(function, "UNDULA_VARYINGS", target.module, "varyings", "Varyings");
        }
        if has_attribute(&function.attributes, &Attribute::Vertex) {
            receive(function, "UNDULA_SURFACE", target.module, "surface", "SurfaceAttributes");
            if source.can_extend(function)
                && let Some(own_type) = extend_result(function)
                && !outputs.iter().any(|known: &TypeExpression| known.to_string() == own_type.to_string())
            {
                outputs.push(own_type);
            }
        }
    });
    for own_type in &outputs {
        declare_output(&mut unit, source, own_type, target);
    }
    unit.to_string()
}

/// Parses code that is written here, and so is valid.
fn parsed<T: FromStr<Err: Display>>(code: &str) -> T {
    code.parse().unwrap_or_else(|error| panic!("{error} in generated code: {code}"))
}

/// Calls `edit` on each declaration, also inside conditional blocks.
fn for_declarations(declarations: &mut [GlobalDeclarationNode], edit: &mut impl FnMut(&mut GlobalDeclaration)) {
    for declaration in declarations {
        match declaration.node_mut() {
            GlobalDeclaration::Compound(block) => for_declarations(&mut block.body, edit),
            other => edit(other),
        }
    }
}

fn redirect_imports(unit: &mut TranslationUnit, module: &str) {
    for statement in &mut unit.imports {
        match (&mut statement.path, &mut statement.content) {
            (Some(path), _) => redirect_path(path, module),
            // As in `import {undula::shade, bevy_pbr::render::shadows};`.
            (None, ImportContent::Collection(imports)) => {
                for import in imports {
                    if import.path.first().is_some_and(|package| package == PACKAGE) {
                        import.path[0] = module.to_owned();
                    }
                }
            }
            (None, ImportContent::Item(_)) => {}
        }
    }
}

fn redirect_path(path: &mut ModulePath, module: &str) {
    if matches!(&path.origin, PathOrigin::Package(package) if package == PACKAGE) {
        path.origin = PathOrigin::Package(module.to_owned());
    }
}

fn redirect(name: &mut TypeExpression, names: &Names, module: &str) {
    if names.is_standard_input(name) {
        name.path = Some(ModulePath::new(PathOrigin::Package(module.to_owned()), Vec::new()));
        name.ident = Ident::new("standard_input".to_owned());
    } else if let Some(path) = &mut name.path {
        redirect_path(path, module);
    }
}

/// Adds a parameter to an entry point if `flag` is set, and has it stored in the module's variable `name`.
fn receive(entry: &mut Function, flag: &str, module: &str, name: &str, type_name: &str) {
    let code = format!(
        "fn added(@if({flag}) undula_{name}: {module}::{type_name}) {{ @if({flag}) {module}::{name} = undula_{name}; }}"
    );
    let GlobalDeclaration::Function(added) = parsed(&code) else { unreachable!("the code is a function") };
    entry.parameters.extend(added.parameters);
    entry.body.statements.splice(0..0, added.body.statements);
}

/// The struct that has the members of the one that is named, and the stack's varyings.
fn extended_type(name: &str) -> String {
    format!("Undula{name}")
}

/// The function that makes that struct.
fn extender(name: &str) -> String {
    format!("undula_extend_{name}")
}

/// Makes an entry point return the stack's varyings too. Returns the type that it had.
fn extend_result(entry: &mut Function) -> Option<TypeExpression> {
    let name = entry.return_type.as_ref()?.ident.to_string();
    let mut extend = |statement: &mut StatementNode| {
        if let Statement::Return(result) = statement.node_mut()
            && let Some(value) = &mut result.expression
        {
            *value.node_mut() = parsed(&format!("{}({value})", extender(&name)));
        }
    };
    for statement in &mut entry.body.statements {
        extend(statement);
        extend_inside(statement, &mut extend);
    }
    entry.return_type.replace(TypeExpression::new(Ident::new(extended_type(&name))))
}

fn extend_inside(statement: &mut Statement, extend: &mut impl FnMut(&mut StatementNode)) {
    for inner in Visit::<StatementNode>::visit_mut(statement) {
        extend(inner);
        extend_inside(inner, extend);
    }
}

/// Declares what `extend_result` has made the entry points use.
fn declare_output(unit: &mut TranslationUnit, source: &Source, own_type: &TypeExpression, target: &Target) {
    if source.names.is_bevy_output(own_type) {
        let prepass = extension(&target.bevy_output.prepass, own_type, target);
        let forward = extension(&target.bevy_output.forward, own_type, target);
        let both: TranslationUnit = parsed(&format!("@if(PREPASS_PIPELINE) {{ {prepass} }} @else {{ {forward} }}"));
        unit.global_declarations.extend(both.global_declarations);
        return;
    }
    // The shader may declare its struct once for each of several conditions, so each joins its extension in a block.
    let name = own_type.ident.to_string();
    for_declarations(&mut unit.global_declarations, &mut |declaration| {
        let GlobalDeclaration::Struct(own) = declaration else { return };
        if *own.ident.name() != name {
            return;
        }
        let mut attributes = std::mem::take(&mut own.attributes);
        if attributes.is_empty() {
            attributes.push(Attribute::If(parsed::<Expression>("true").into()).into());
        }
        let body = parsed::<TranslationUnit>(&format!("{own}\n{}", extension(own, own_type, target)));
        *declaration =
            GlobalDeclaration::Compound(CompoundGlobalDeclaration { attributes, body: body.global_declarations });
    });
}

/// The code of a struct with the members of `own` and the stack's varyings, and of the function that fills it.
fn extension(own: &Struct, own_type: &TypeExpression, target: &Target) -> String {
    let mut members = String::new();
    let mut copies = String::new();
    for member in &own.members {
        let mut member = member.node().clone();
        // A depth prepass and the main pass could otherwise round the position differently.
        if has_attribute(&member.attributes, &Attribute::Builtin(BuiltinValue::Position))
            && !has_attribute(&member.attributes, &Attribute::Invariant)
        {
            member.attributes.push(Attribute::Invariant.into());
        }
        members += &format!("{member},\n");
        for condition in member.attributes.iter().filter(|attribute| attribute.is_condcomp()) {
            copies += &format!("{condition} ");
        }
        copies += &format!("out.{0} = own.{0};\n", member.ident);
    }
    for Varying { condition, location, name, type_name } in target.varyings {
        // They are returned only to a fragment stage that takes them.
        let condition = format!("@if(UNDULA_VARYINGS && {condition})");
        members += &format!("{condition} {location} {name}: {type_name},\n");
        copies += &format!("{condition} out.{name} = {}::varyings.{name};\n", target.module);
    }
    let name = own_type.ident.to_string();
    let extended = extended_type(&name);
    format!(
        "struct {extended} {{\n{members}}}\n\
         fn {}(own: {own_type}) -> {extended} {{\nvar out: {extended};\n{copies}return out;\n}}\n",
        extender(&name)
    )
}

#[cfg(test)]
mod tests {
    use wesl::pass::{Features, condcomp};

    use super::*;

    fn declared(code: &str) -> Struct {
        Source::parse(code).unwrap().struct_named("S").unwrap().clone()
    }

    /// The copy as it is with `flags` set, without white space.
    fn copy_of(text: &str, flags: &[&str]) -> String {
        let bevy_output = BevyOutput {
            forward: declared("struct S { @builtin(position) p: vec4f }"),
            prepass: declared("struct S { @builtin(position) q: vec4f }"),
        };
        let varyings =
            [Varying { condition: "true", location: "@location(10)".into(), name: "s".into(), type_name: "u32" }];
        let target = Target { module: "m", varyings: &varyings, bevy_output: &bevy_output };
        let mut unit: TranslationUnit = parsed(&rewritten(&Source::parse(text).unwrap(), &target));
        let mut features = Features::default();
        features.flags.extend(flags.iter().map(|&flag| (flag.to_owned(), true.into())));
        condcomp(&mut unit, &features).unwrap();
        unit.to_string().split_whitespace().collect()
    }

    #[test]
    fn the_package_is_replaced_however_it_is_named() {
        let text = "import undula::{shade as paint}; import {undula::deform, my_undula::a};
            fn f() { let undula = array<f32, undula::N>(); undula::rest_position(paint()); }";
        let copy = copy_of(text, &[]);
        for part in ["importm::{shadeaspaint};", "{m::deform,my_undula::a}", "letundula=array<f32,m::N>", "m::rest_"] {
            assert!(copy.contains(part), "{part} is not in {copy}");
        }
    }

    #[test]
    fn the_standard_input_is_wrapped_under_any_name() {
        let text = "import a::{pbr_input_from_standard_material as read};
            fn f() { let p = b::c::pbr_input_from_standard_material(i, f); let q = g(read(i, f)); }";
        assert!(copy_of(text, &[]).ends_with("letp=m::standard_input(i,f);letq=g(m::standard_input(i,f));}"));
    }

    #[test]
    fn every_return_of_a_vertex_entry_point_is_extended_and_no_other() {
        let text = "@if(A) struct Out { @builtin(position) a: vec4f, @if(B) @location(0) b: n::T }
            @else struct Out { @builtin(position) c: vec4f }
            @vertex fn v(@location(constants::L) x: f32) -> Out { if x > 1.0 { loop { return Out(); } } return o; }
            fn other() -> f32 { return 1.0; }";
        let copy = copy_of(text, &["A", "B", "UNDULA_VARYINGS"]);
        assert!(copy.contains("returnundula_extend_Out(Out());}}returnundula_extend_Out(o);}"), "{copy}");
        assert!(copy.contains("return1.0;") && copy.contains("out.a=own.a;out.b=own.b;out.s=m::varyings.s;"), "{copy}");
        assert!(copy_of(text, &[]).contains("out.c=own.c;returnout;"));
    }

    #[test]
    fn bevys_output_is_extended_in_the_form_of_the_pass() {
        let text = "import bevy_pbr::render::forward_io::VertexOutput; @vertex fn v() -> VertexOutput { return o; }";
        assert!(copy_of(text, &[]).contains("out.p=own.p;"));
        assert!(copy_of(text, &["PREPASS_PIPELINE"]).contains("out.q=own.q;"));
    }
}
