//! Entry points in the form that a Custom Function node of Unity's Shader Graph calls.

use std::hash::BuildHasher;

use super::{Export, Language};

pub(super) fn wrap(export: &Export, code: &str) -> String {
    let fields = 0..export.fields.len();
    let mut inputs = vec!["float3 Position".to_owned(), "float3 Normal".to_owned(), "float Time".to_owned()];
    inputs.extend(export.reads_transform().then(|| "float4x4 ObjectToWorld".to_owned()));
    inputs.extend(fields.clone().map(|i| format!("float Field{i}")));
    let mut start =
        "    UndulaParams params = undula_defaults();\n    UndulaVertex vertex = (UndulaVertex)0;\n".to_owned();
    start += "    vertex.position = Position * UNDULA_FLIP;\n    vertex.normal = Normal * UNDULA_FLIP;\n";
    start.extend(fields.map(|i| format!("    vertex.field{i} = Field{i};\n")));
    start += if export.reads_transform() {
        "    float4x4 to_world = mul(UNDULA_MIRROR, mul(ObjectToWorld, UNDULA_MIRROR));\n"
    } else {
        "    float4x4 to_world = (float4x4)0;\n"
    };
    let tuned: String = export
        .parameters
        .iter()
        .map(|param| format!(",\n    {} {}", Language::Hlsl.type_of(param.value.len()), param.name))
        .collect();
    let tuning: String = export.parameters.iter().map(|param| format!("    params.{0} = {0};\n", param.name)).collect();
    let (inputs, mut functions) = (inputs.join(", "), String::new());
    for (suffix, tuned, tuning) in [("", "", ""), ("Tuned", &tuned, &tuning)] {
        let start = format!("{start}{tuning}");
        functions +=
            &format!(include_str!("deform.hlsl.in"), suffix = suffix, inputs = inputs, tuned = tuned, start = start);
        if export.shades() {
            functions +=
                &format!(include_str!("shade.hlsl.in"), suffix = suffix, inputs = inputs, tuned = tuned, start = start);
        }
    }
    format!(
        include_str!("file.hlsl.in"),
        guard = rustc_hash::FxBuildHasher.hash_one(code),
        code = code,
        functions = functions
    )
}
