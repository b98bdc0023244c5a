//! The attributes, varyings and bindings that Bevy leaves free.

use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{MeshVertexAttribute, VertexFormat};
use bevy::prelude::*;

/// Bevy's own attributes, with the definition that says that a pipeline reads each, in the order of the locations in
/// `vertex.wesl`.
pub(crate) const STANDARD_ATTRIBUTES: [(MeshVertexAttribute, &str); 8] = [
    (Mesh::ATTRIBUTE_POSITION, "VERTEX_POSITIONS"),
    (Mesh::ATTRIBUTE_NORMAL, "UNDULA_NORMALS"),
    (Mesh::ATTRIBUTE_UV_0, "VERTEX_UVS_A"),
    (Mesh::ATTRIBUTE_UV_1, "VERTEX_UVS_B"),
    (Mesh::ATTRIBUTE_TANGENT, "VERTEX_TANGENTS"),
    (Mesh::ATTRIBUTE_COLOR, "VERTEX_COLORS"),
    (Mesh::ATTRIBUTE_JOINT_INDEX, "SKINNED"),
    (Mesh::ATTRIBUTE_JOINT_WEIGHT, "SKINNED"),
];

/// Every GPU has this many vertex attributes.
const ATTRIBUTE_COUNT: usize = 16;
pub(crate) const MAX_SURFACE_PLANES: usize = ATTRIBUTE_COUNT - STANDARD_ATTRIBUTES.len();

/// The attribute that holds a plane of a mesh's `Surface`.
pub(crate) const fn surface_attribute(plane: usize) -> MeshVertexAttribute {
    const FIRST_ID: u64 = u64::from_be_bytes(*b"undula\0\0");
    MeshVertexAttribute::new("Undula_Surface", FIRST_ID + plane as u64, VertexFormat::Float32x4)
}

/// Counted down from the last, since a material's own attributes count up from Bevy's.
pub(crate) const fn surface_location(plane: usize) -> usize {
    ATTRIBUTE_COUNT - 1 - plane
}

/// Bevy's varyings take the locations below this.
pub(crate) const FIRST_FREE_VARYING: usize = 10;
/// Where Bevy's prepass has the normal, which it leaves out for shadows and depth.
pub(crate) const PREPASS_NORMAL_VARYING: usize = 2;

/// In the material's bind group. Materials count from 0 and extensions from 100, and WebGPU allows no number above 999.
pub(crate) const BUFFER_BINDING: u32 = 990;
pub(crate) const TEXTURE_BINDING: u32 = 991;

/// Bevy's morph targets have three spare numbers for each vertex, just enough for the shared normal.
pub(crate) fn put_in_padding(target: &mut MorphAttributes, offset: Vec3) {
    [target.pad_a, target.pad_b, target.pad_c] = offset.to_array();
}

#[cfg(test)]
mod tests {
    use bevy::asset::AssetPlugin;
    use bevy::render::RenderPlugin;
    use bevy::render::settings::WgpuSettings;
    use bevy::shader::ShaderImport;

    use super::*;

    /// Shaders load on another thread.
    fn source_of(app: &mut App, module: &str) -> String {
        for _ in 0..1000 {
            app.world_mut().run_system_cached(bevy::asset::handle_internal_asset_events).unwrap();
            for (_, shader) in app.world().resource::<Assets<Shader>>().iter() {
                if shader.import_path == ShaderImport::Custom(module.into()) {
                    return shader.source.as_str().to_owned();
                }
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("{module} did not load");
    }

    #[test]
    fn bevy_leaves_our_varyings_free() {
        let mut app = App::new();
        let no_gpu = WgpuSettings { backends: None, ..default() };
        let render = RenderPlugin { render_creation: no_gpu.into(), ..default() };
        app.add_plugins((MinimalPlugins, AssetPlugin::default(), WindowPlugin::default(), render));
        app.add_plugins((bevy::pbr::MeshRenderPlugin::new(default()), bevy::pbr::PrepassPipelinePlugin));
        for module in ["bevy_pbr::render::forward_io", "bevy_pbr::prepass::io"] {
            let source = source_of(&mut app, module);
            let locations = source.split("@location(").skip(1).map(|rest| rest.split(')').next().unwrap().parse());
            assert!(locations.map(Result::<usize, _>::unwrap).max().unwrap() < FIRST_FREE_VARYING, "{module}");
            if module.contains("prepass") {
                assert!(source.contains(&format!("@location({PREPASS_NORMAL_VARYING}) world_normal")));
            }
        }
    }
}
