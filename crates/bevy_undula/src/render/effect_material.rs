//! The material that stands in for a user's: the same, plus the stack's shader.
//!
//! Objects with one source material and one [`Recipe`] share it, and so share their draws.

use bevy::ecs::system::SystemParam;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline, MeshPipelineKey,
    StandardMaterialKey,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;
use undula::param::Pixels;

use super::effect_shader::{FIRST_SURFACE_LOCATION, MAX_PIXEL_MAPS, plane_flag, shader_handle};
use super::rows::{ReadsRows, follow_buffer};
use super::{Compiled, Rows};
use crate::BindSteps;
use crate::WeakHandle;
use crate::meshes::SURFACE_ATTRIBUTES;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(MaterialPlugin::<EffectMaterial>::default()).init_resource::<Known>().add_systems(
        PostUpdate,
        (refresh, follow_buffer::<EffectMaterial>).chain().in_set(BindSteps::Refresh).run_if(resource_exists::<Rows>),
    );
}

pub(crate) type EffectMaterial = ExtendedMaterial<StandardMaterial, EffectExtension>;

/// All that a stack changes about a material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    shader: u64,
    planes: u8,
    shades: bool,
    discards: bool,
    two_sided: bool,
    blends: bool,
}

impl Recipe {
    pub(crate) fn new(compiled: &Compiled, two_sided: bool, blends: bool) -> Self {
        let Compiled { program, wgsl, shader } = compiled;
        Recipe {
            shader: *shader,
            planes: wgsl.planes as u8,
            shades: program.shades(),
            discards: program.discards(),
            two_sided,
            blends,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    recipe: Recipe,
    opaque_source: bool,
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(PipelineKey)]
pub(crate) struct EffectExtension {
    #[storage(100, read_only, buffer)]
    rows: Buffer,
    #[sampler(101)]
    #[texture(102)]
    map_a: Option<Handle<Image>>,
    #[texture(103)]
    map_b: Option<Handle<Image>>,
    #[texture(104)]
    map_c: Option<Handle<Image>>,
    #[texture(105)]
    map_d: Option<Handle<Image>>,
    key: PipelineKey,
}

impl From<&EffectExtension> for PipelineKey {
    fn from(extension: &EffectExtension) -> Self {
        extension.key
    }
}

impl ReadsRows for EffectMaterial {
    fn rows(&mut self) -> &mut Buffer {
        &mut self.extension.rows
    }
}

impl MaterialExtension for EffectExtension {
    /// `specialize` replaces it. Naming any shader makes Bevy bind the material in shadow passes.
    fn prepass_vertex_shader() -> ShaderRef {
        shader_handle(0).into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let PipelineKey { recipe, opaque_source } = key.bind_group_data;
        let defined = |name: &str| descriptor.vertex.shader_defs.contains(&name.into());
        let has_normals = layout.0.contains(Mesh::ATTRIBUTE_NORMAL);
        let standard: [_; FIRST_SURFACE_LOCATION] = [
            (Mesh::ATTRIBUTE_POSITION, true),
            (Mesh::ATTRIBUTE_NORMAL, has_normals),
            (Mesh::ATTRIBUTE_UV_0, defined("VERTEX_UVS_A")),
            (Mesh::ATTRIBUTE_UV_1, defined("VERTEX_UVS_B")),
            (Mesh::ATTRIBUTE_TANGENT, defined("VERTEX_TANGENTS")),
            (Mesh::ATTRIBUTE_COLOR, defined("VERTEX_COLORS")),
            (Mesh::ATTRIBUTE_JOINT_INDEX, defined("SKINNED")),
            (Mesh::ATTRIBUTE_JOINT_WEIGHT, defined("SKINNED")),
        ];
        let surface = SURFACE_ATTRIBUTES[..usize::from(recipe.planes)]
            .iter()
            .map(|&attribute| (attribute, layout.0.contains(attribute)));
        let planes: Vec<_> =
            surface.clone().enumerate().filter(|(_, (_, used))| *used).map(|(i, _)| plane_flag(i).into()).collect();
        let located = (0..).zip(standard.into_iter().chain(surface)).filter(|(_, (_, used))| *used);
        let attributes: Vec<_> =
            located.map(|(location, (attribute, _))| attribute.at_shader_location(location)).collect();

        let is_prepass = defined("PREPASS_PIPELINE");
        let reads_material = !is_prepass || defined("NORMAL_PREPASS_OR_DEFERRED_PREPASS");
        let lights = !is_prepass || defined("DEFERRED_PREPASS");
        let own_fragment = descriptor.fragment.is_some()
            && (recipe.discards || (recipe.shades && lights) || (recipe.two_sided && reads_material));
        let has_history = defined("MOTION_VECTOR_PREPASS") && is_prepass;
        let blend = key.mesh_key.intersection(MeshPipelineKey::BLEND_RESERVED_BITS);
        let flags = [
            ("UNDULA_NORMALS", has_normals),
            ("UNDULA_FRAGMENT", own_fragment),
            ("UNDULA_READS_MATERIAL", reads_material),
            ("UNDULA_TWO_SIDED", recipe.two_sided),
            ("UNDULA_OPAQUE_SOURCE", opaque_source),
            (
                "UNDULA_SOLID",
                blend == MeshPipelineKey::BLEND_OPAQUE || blend == MeshPipelineKey::BLEND_ALPHA_TO_COVERAGE,
            ),
            ("UNDULA_PREVIOUS_MORPH", has_history && defined("HAS_PREVIOUS_MORPH")),
            ("UNDULA_PREVIOUS_SKIN", has_history && defined("HAS_PREVIOUS_SKIN")),
        ];
        let flags = super::shader_defs(flags).chain(planes);

        descriptor.vertex.buffers = vec![layout.0.get_layout(&attributes)?];
        descriptor.vertex.shader = shader_handle(recipe.shader);
        match &mut descriptor.fragment {
            Some(fragment) if own_fragment => {
                fragment.shader = shader_handle(recipe.shader);
                fragment.shader_defs.extend(flags);
                // With equal definitions the module is composed once for both stages.
                descriptor.vertex.shader_defs.clone_from(&fragment.shader_defs);
            }
            _ => descriptor.vertex.shader_defs.extend(flags),
        }
        Ok(())
    }
}

type MaterialKey = (AssetId<StandardMaterial>, Recipe, [Option<u64>; MAX_PIXEL_MAPS]);

#[derive(Resource, Default)]
struct Known(HashMap<MaterialKey, WeakHandle<EffectMaterial>>);

#[derive(SystemParam)]
pub(crate) struct EffectMaterials<'w> {
    known: ResMut<'w, Known>,
    textures: ResMut<'w, crate::maps::Textures>,
    materials: ResMut<'w, Assets<EffectMaterial>>,
    pub(crate) sources: Res<'w, Assets<StandardMaterial>>,
    pub(crate) images: ResMut<'w, Assets<Image>>,
}

impl EffectMaterials<'_> {
    /// What a material's pipelines depend on.
    pub(crate) fn kind(&self, material: &Handle<EffectMaterial>) -> impl std::hash::Hash {
        let kind = |EffectMaterial { base, extension }: &EffectMaterial| {
            (StandardMaterialKey::from(base), std::mem::discriminant(&base.alpha_mode), extension.key)
        };
        self.materials.get(material).map(kind)
    }

    /// The stand-in for a source material, unless that is still loading.
    pub(crate) fn get(
        &mut self,
        source: AssetId<StandardMaterial>,
        recipe: Recipe,
        maps: &[&Pixels],
        rows: &Rows,
    ) -> Option<Handle<EffectMaterial>> {
        let key = (source, recipe, std::array::from_fn(|i| maps.get(i).map(|pixels| pixels.digest())));
        let source = self.sources.get(source)?;
        Some(crate::shared(&mut self.known.0, key, &mut self.materials, || {
            let (base, key) = adapted(source, recipe);
            let [map_a, map_b, map_c, map_d] =
                std::array::from_fn(|i| maps.get(i).map(|pixels| self.textures.get(pixels, &mut self.images)));
            EffectMaterial {
                base,
                extension: EffectExtension { rows: rows.buffer().clone(), map_a, map_b, map_c, map_d, key },
            }
        }))
    }
}

fn adapted(source: &StandardMaterial, recipe: Recipe) -> (StandardMaterial, PipelineKey) {
    let mut base = source.clone();
    let opaque_source = source.alpha_mode == AlphaMode::Opaque;
    if opaque_source && recipe.blends {
        base.alpha_mode = AlphaMode::Blend;
    } else if opaque_source && recipe.discards {
        // Only a masked material runs a fragment shader in shadow passes.
        base.alpha_mode = AlphaMode::Mask(f32::MIN);
    }
    if recipe.two_sided {
        (base.double_sided, base.cull_mode) = (true, None);
    }
    (base, PipelineKey { recipe, opaque_source })
}

/// Follows edits to source materials, and forgets what is no longer used.
fn refresh(mut events: MessageReader<AssetEvent<StandardMaterial>>, mut assets: EffectMaterials) {
    let EffectMaterials { known, materials, sources, .. } = &mut assets;
    let edited = crate::modified(&mut events);
    known.0.retain(|&(source, recipe, _), weak| {
        let Some(mut material) = materials.get_mut(weak.id) else { return false };
        if let Some(source) = sources.get(source).filter(|_| edited.contains(&source)) {
            (material.base, material.extension.key) = adapted(source, recipe);
        }
        true
    });
}
