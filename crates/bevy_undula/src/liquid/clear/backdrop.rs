//! The copy of a view's colour and depth that clear materials read.
//!
//! Views are drawn one after another, so they all share one copy, which is as large as the largest of them. That lets
//! materials bind it like any texture of their own.

use bevy::core_pipeline::FullscreenShader;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::binding_types::{
    sampler, texture_2d, texture_depth_2d, texture_depth_2d_multisampled,
};
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice};

use super::layers::Plans;
use super::pieces::Pieces;
use crate::binding::flags;
use crate::params::GpuParams;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("b1c7e5a2-93d4-4f60-8e1b-5a0d7c3f9e24");
const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
const DEPTH_FORMAT: TextureFormat = TextureFormat::R32Float;
/// Levels of the colour, each half as sharp, for frosted glass.
const LEVELS: u32 = 7;
/// Its sides are multiples of this, so that it seldom has to grow while a window is dragged larger.
const SIZE_STEP: u32 = 1 << LEVELS;

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "capture.wesl", Shader::from_wesl);
}

#[derive(Resource)]
pub(in crate::liquid) struct Backdrop {
    size: UVec2,
    pub(super) color: TextureView,
    levels: Vec<TextureView>,
    pub(super) depth: TextureView,
    pub(super) sampler: Sampler,
}

impl Backdrop {
    fn new(device: &RenderDevice, size: UVec2) -> Self {
        let texture = |format, mip_level_count| {
            device.create_texture(&TextureDescriptor {
                label: Some("undula_backdrop"),
                size: Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count,
                sample_count: 1,
                dimension: TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            })
        };
        let color = texture(COLOR_FORMAT, LEVELS);
        let level = |base_mip_level| TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..default() };
        Backdrop {
            size,
            levels: (0..LEVELS).map(|number| color.create_view(&level(number))).collect(),
            color: color.create_view(&default()),
            depth: texture(DEPTH_FORMAT, 1).create_view(&default()),
            sampler: device.create_sampler(&SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter: MipmapFilterMode::Linear,
                ..default()
            }),
        }
    }
}

pub(super) fn create(device: Res<RenderDevice>, mut commands: Commands) {
    commands.insert_resource(Backdrop::new(&device, UVec2::splat(SIZE_STEP)));
}

/// Grows it to hold every camera's picture, once anything needs it.
pub(super) fn fit(
    cameras: Extract<Query<&Camera, With<Camera3d>>>,
    pieces: Res<Pieces>,
    device: Res<RenderDevice>,
    mut backdrop: If<ResMut<Backdrop>>,
    mut params: ResMut<GpuParams>,
) {
    if pieces.is_empty() {
        return;
    }
    let needed = cameras.iter().filter_map(Camera::physical_target_size).fold(backdrop.size, UVec2::max);
    if needed != backdrop.size {
        **backdrop = Backdrop::new(&device, needed.map(|side| side.next_multiple_of(SIZE_STEP)));
        params.generation += 1;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Copy { is_multisampled: bool },
    Shrink,
}

impl Step {
    fn layout(self) -> BindGroupLayoutDescriptor {
        let second = match self {
            Step::Copy { is_multisampled: true } => texture_depth_2d_multisampled(),
            Step::Copy { is_multisampled: false } => texture_depth_2d(),
            Step::Shrink => sampler(SamplerBindingType::Filtering),
        };
        let color = texture_2d(TextureSampleType::Float { filterable: true });
        let entries = BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, (color, second));
        BindGroupLayoutDescriptor::new("undula_backdrop", &entries)
    }

    fn descriptor(self, fullscreen: &FullscreenShader) -> RenderPipelineDescriptor {
        let formats: &[TextureFormat] =
            if self == Step::Shrink { &[COLOR_FORMAT] } else { &[COLOR_FORMAT, DEPTH_FORMAT] };
        let defs = [("SHRINK", self == Step::Shrink), ("MULTISAMPLED", self == Step::Copy { is_multisampled: true })];
        RenderPipelineDescriptor {
            label: Some("undula_backdrop".into()),
            layout: vec![self.layout()],
            vertex: fullscreen.to_vertex_state(),
            fragment: Some(FragmentState {
                shader: SHADER,
                shader_defs: flags(defs).collect(),
                targets: formats.iter().map(|&format| Some(format.into())).collect(),
                ..default()
            }),
            ..default()
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct Pipelines(HashMap<Step, (CachedRenderPipelineId, BindGroupLayoutDescriptor)>);

pub(super) fn prepare(
    views: Query<&Msaa>,
    plans: Res<Plans>,
    fullscreen: Res<FullscreenShader>,
    cache: Res<PipelineCache>,
    mut pipelines: ResMut<Pipelines>,
) {
    for &msaa in views.iter_many(plans.keys()).matched() {
        for step in [Step::Copy { is_multisampled: msaa != Msaa::Off }, Step::Shrink] {
            let queue = || (cache.queue_render_pipeline(step.descriptor(&fullscreen)), step.layout());
            pipelines.0.entry(step).or_insert_with(queue);
        }
    }
}

/// Copies a view's colour and depth into the backdrop. Its smaller levels are made only if it `blurs`.
pub(super) fn capture(
    world: &World,
    context: &mut RenderContext,
    color: &TextureView,
    depth: &TextureView,
    blurs: bool,
) {
    let backdrop = world.resource::<Backdrop>();
    let size = UVec2::new(color.texture().width(), color.texture().height()).min(backdrop.size);
    let copy = Step::Copy { is_multisampled: depth.texture().sample_count() > 1 };
    run(
        world,
        context,
        copy,
        &BindGroupEntries::sequential((color, depth)),
        &[&backdrop.levels[0], &backdrop.depth],
        size,
    );
    if blurs {
        for (level, pair) in (1..).zip(backdrop.levels.windows(2)) {
            let inputs = BindGroupEntries::sequential((&pair[0], &backdrop.sampler));
            run(world, context, Step::Shrink, &inputs, &[&pair[1]], size.map(|side| side.div_ceil(1 << level)));
        }
    }
}

fn run(
    world: &World,
    context: &mut RenderContext,
    step: Step,
    inputs: &[BindGroupEntry],
    outputs: &[&TextureView],
    size: UVec2,
) {
    let cache = world.resource::<PipelineCache>();
    let Some((id, layout)) = world.resource::<Pipelines>().0.get(&step) else { return };
    let Some(pipeline) = cache.get_render_pipeline(*id) else { return };
    let group = context.render_device().create_bind_group(None, &cache.get_bind_group_layout(layout), inputs);
    let mut attachments = Vec::new();
    for view in outputs {
        let ops = Operations { load: LoadOp::Load, store: StoreOp::Store };
        attachments.push(Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }));
    }
    let descriptor =
        RenderPassDescriptor { label: Some("undula_backdrop"), color_attachments: &attachments, ..default() };
    let mut pass = context.command_encoder().begin_render_pass(&descriptor);
    pass.set_scissor_rect(0, 0, size.x, size.y);
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.draw(0..3, 0..1);
}
