//! The full-screen passes of `reflection.wesl`.

use bevy::core_pipeline::FullscreenShader;
use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::pbr::Transmissive3d;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_phase::ViewSortedRenderPhases;
use bevy::render::render_resource::binding_types::{
    sampler, texture_2d, texture_depth_2d, texture_depth_2d_multisampled, uniform_buffer_sized,
};
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::texture::GpuImage;
use bevy::render::view::{ExtractedView, ViewDepthStencilTexture, ViewTarget};

use super::blended_depth::blended;
use super::components::ReflectionPass;
use crate::compat::views::depth_view;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("6f0b3a9d-27c4-4e81-a5d6-e94c70b12f38");

pub(crate) const HEIGHTS_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "reflection.wesl", Shader::from_wesl);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Erase(Msaa),
    Finish(Msaa),
    Shrink,
}

impl Job {
    fn layout(self) -> BindGroupLayoutDescriptor {
        let (measures, picture) =
            (uniform_buffer_sized(false, None), texture_2d(TextureSampleType::Float { filterable: true }));
        let depths = |msaa| if msaa == Msaa::Off { texture_depth_2d() } else { texture_depth_2d_multisampled() };
        let entries = match self {
            Job::Erase(msaa) => vec![measures, depths(msaa)],
            Job::Finish(msaa) => vec![measures, depths(msaa), picture],
            Job::Shrink => vec![sampler(SamplerBindingType::Filtering), picture, picture],
        };
        let entries: Vec<_> = (0..).zip(entries).map(|(i, entry)| entry.build(i, ShaderStages::FRAGMENT)).collect();
        BindGroupLayoutDescriptor::new("undula_reflection", &entries)
    }

    fn descriptor(self, color: TextureFormat, fullscreen: &FullscreenShader) -> RenderPipelineDescriptor {
        let (name, msaa) = match self {
            Job::Erase(msaa) => ("ERASE", msaa),
            Job::Finish(msaa) => ("FINISH", msaa),
            Job::Shrink => ("SHRINK", Msaa::Off),
        };
        let erases = self == Job::Erase(msaa);
        let targets = [Some(color), (!erases).then_some(HEIGHTS_FORMAT)];
        RenderPipelineDescriptor {
            label: Some("undula_reflection".into()),
            layout: vec![self.layout()],
            vertex: fullscreen.to_vertex_state(),
            multisample: MultisampleState { count: if erases { msaa.samples() } else { 1 }, ..default() },
            fragment: Some(FragmentState {
                shader: SHADER,
                shader_defs: crate::binding::flags([(name, true), ("MULTISAMPLED", msaa != Msaa::Off)]).collect(),
                targets: targets.into_iter().flatten().map(|format| Some(format.into())).collect(),
                ..default()
            }),
            ..default()
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct Pipelines(HashMap<(Job, TextureFormat), (CachedRenderPipelineId, BindGroupLayoutDescriptor)>);

impl Pipelines {
    fn run(
        &self,
        job: (Job, TextureFormat),
        inputs: &[BindGroupEntry],
        outputs: &[Option<RenderPassColorAttachment>],
        cache: &PipelineCache,
        context: &mut RenderContext,
    ) {
        let Some((id, layout)) = self.0.get(&job) else { return };
        let Some(pipeline) = cache.get_render_pipeline(*id) else { return };
        let group = context.render_device().create_bind_group(None, &cache.get_bind_group_layout(layout), inputs);
        let descriptor =
            RenderPassDescriptor { label: Some("undula_reflection"), color_attachments: outputs, ..default() };
        let mut pass = context.command_encoder().begin_render_pass(&descriptor);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

pub(super) fn prepare(
    views: Query<(&ReflectionPass, &ExtractedView, &Msaa)>,
    fullscreen: Res<FullscreenShader>,
    cache: Res<PipelineCache>,
    mut pipelines: ResMut<Pipelines>,
) {
    for (_, view, &msaa) in views.iter().filter(|view| view.0.heights.is_some()) {
        for job in [Job::Erase(msaa), Job::Finish(msaa), Job::Shrink] {
            let queue = || (cache.queue_render_pipeline(job.descriptor(view.target_format, &fullscreen)), job.layout());
            pipelines.0.entry((job, view.target_format)).or_insert_with(queue);
        }
    }
}

/// The shader's `Measures`.
fn measures(pass: &ReflectionPass, context: &RenderContext) -> Buffer {
    let [height, scale] = pass.view.height_from_clip;
    let limits = Vec4::new((pass.range / pass.unit).min(f32::MAX), f32::from(pass.has_sky), 0.0, 0.0);
    context.render_device().create_buffer_with_data(&BufferInitDescriptor {
        label: Some("undula_reflection"),
        contents: bytemuck::cast_slice(&[height / pass.unit, scale, limits]),
        usage: BufferUsages::UNIFORM,
    })
}

type Drawn = (
    &'static ReflectionPass,
    &'static ExtractedView,
    &'static ViewTarget,
    &'static ViewDepthStencilTexture,
    &'static Msaa,
);

pub(super) fn erase(
    view: ViewQuery<Drawn>,
    (transparent, transmissive): (
        Res<ViewSortedRenderPhases<Transparent3d>>,
        Res<ViewSortedRenderPhases<Transmissive3d>>,
    ),
    (pipelines, cache): (Res<Pipelines>, Res<PipelineCache>),
    mut context: RenderContext,
) {
    let (pass, view, target, depth, &msaa) = view.into_inner();
    let refracts = transmissive.get(&view.retained_view_entity).is_some_and(|phase| !phase.items.is_empty());
    if pass.range.is_finite() && (refracts || blended(&transparent, view, pass).is_some()) {
        let measures = measures(pass, &context);
        let inputs = BindGroupEntries::sequential((measures.as_entire_binding(), depth_view(depth)));
        pipelines.run(
            (Job::Erase(msaa), view.target_format),
            &inputs,
            &[Some(target.get_color_attachment())],
            &cache,
            &mut context,
        );
    }
}

pub(super) fn finish(
    view: ViewQuery<Drawn>,
    images: Res<RenderAssets<GpuImage>>,
    (pipelines, cache): (Res<Pipelines>, Res<PipelineCache>),
    mut context: RenderContext,
) {
    let (pass, view, target, depth, &msaa) = view.into_inner();
    let Some(color) = images.get(pass.color) else { return };
    let Some(heights) = pass.heights.and_then(|heights| images.get(heights)) else {
        let (from, to) = (target.main_texture(), &color.texture);
        return context.command_encoder().copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
    };
    let (mut larger, format) = (None::<[TextureView; 2]>, view.target_format);
    for base_mip_level in 0..color.texture.mip_level_count() {
        let level = TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..default() };
        let views = [color, heights].map(|picture| picture.texture.create_view(&level));
        let outputs = views.each_ref().map(|view| {
            Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: default() })
        });
        if let Some([larger_color, larger_heights]) = &larger {
            let inputs = BindGroupEntries::sequential((&color.sampler, larger_color, larger_heights));
            pipelines.run((Job::Shrink, format), &inputs, &outputs, &cache, &mut context);
        } else {
            let measures = measures(pass, &context);
            let inputs = (measures.as_entire_binding(), depth_view(depth), target.main_texture_view());
            pipelines.run(
                (Job::Finish(msaa), format),
                &BindGroupEntries::sequential(inputs),
                &outputs,
                &cache,
                &mut context,
            );
        }
        larger = Some(views);
    }
}
