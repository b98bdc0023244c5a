//! How each shading language spells the few things that a program needs.

use crate::graph::{HASH_FACTORS, Math};

/// A shading language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// For WebGPU and wgpu.
    Wgsl,
    /// GLSL 3.30, and GLSL ES 3.00 as in WebGL 2.
    Glsl,
    /// Shader model 4 and later.
    Hlsl,
}

pub(crate) fn component(i: usize) -> char {
    ['x', 'y', 'z', 'w'][i]
}

impl Language {
    /// The type of 1 to 4 numbers, or of a matrix of 16.
    pub(crate) fn type_of(self, width: usize) -> String {
        match (self, width) {
            (Language::Wgsl, 1) => "f32".to_owned(),
            (_, 1) => "float".to_owned(),
            (Language::Wgsl, 16) => "mat4x4<f32>".to_owned(),
            (Language::Glsl, 16) => "mat4".to_owned(),
            (Language::Hlsl, 16) => "float4x4".to_owned(),
            (Language::Wgsl, _) => format!("vec{width}<f32>"),
            (Language::Glsl, _) => format!("vec{width}"),
            (Language::Hlsl, _) => format!("float{width}"),
        }
    }

    pub(crate) fn vector(self, components: &[String]) -> String {
        match components {
            [one] => one.clone(),
            _ => format!("{}({})", self.type_of(components.len()), components.join(", ")),
        }
    }

    pub(crate) fn declare(self, name: &str, kind: &str) -> String {
        if self == Language::Wgsl { format!("{name}: {kind}") } else { format!("{kind} {name}") }
    }

    pub(crate) fn number(self, value: f32) -> String {
        // There is no literal for infinity or NaN.
        let value = if value.is_nan() { 0.0 } else { value.clamp(-3e38, 3e38) };
        let text = format!("{value:?}{}", if self == Language::Wgsl { "f" } else { "" });
        if value.is_sign_negative() { format!("({text})") } else { text }
    }

    pub(crate) fn hash_function(self) -> String {
        let [first, second, third] = HASH_FACTORS;
        let (head, mixed, float, a, b) = match self {
            Language::Wgsl => {
                ("fn undula_hash(a: f32, b: f32) -> f32", "let", "f32", "bitcast<u32>(i32(a))", "bitcast<u32>(i32(b))")
            }
            _ => ("float undula_hash(float a, float b)", "uint", "float", "uint(int(a))", "uint(int(b))"),
        };
        format!(
            "{head} {{\n    {mixed} mixed = ({a} * {first}u) ^ (({b} + 1u) * {second}u);\n    \
             return {float}(((mixed ^ (mixed >> 15u)) * {third}u) >> 11u);\n}}\n"
        )
    }

    pub(crate) fn formula(self, math: Math, a: &str, b: &str, c: &str) -> String {
        match math {
            Math::Add => format!("{a} + {b}"),
            Math::Sub => format!("{a} - {b}"),
            Math::Mul => format!("{a} * {b}"),
            Math::Div => format!("{a} / {b}"),
            Math::Neg => format!("-{a}"),
            Math::Abs => format!("abs({a})"),
            Math::Min => format!("min({a}, {b})"),
            Math::Max => format!("max({a}, {b})"),
            Math::Sqrt => format!("sqrt({a})"),
            Math::Floor => format!("floor({a})"),
            Math::Sin => format!("sin({a})"),
            Math::Cos => format!("cos({a})"),
            Math::Exp2 => format!("exp2({a})"),
            Math::Log2 => format!("log2({a})"),
            Math::Hash => format!("undula_hash({a}, {b})"),
            Math::Select if self == Language::Wgsl => format!("select({c}, {b}, {a} > 0.0)"),
            Math::Select => format!("{a} > 0.0 ? {b} : {c}"),
        }
    }
}
