//! Draws the sunlight that vessels gather in their shadows.

use std::sync::Arc;

use bevy::camera::Viewport;
use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::Affine3A;
use bevy::pbr::{ExtractedDirectionalLight, MeshViewBindGroup};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_phase::ViewSortedRenderPhases;
use bevy::render::render_resource::binding_types::{storage_buffer_read_only_sized, uniform_buffer_sized};
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice};
use bevy::render::view::{ExtractedView, ViewTarget};
use bevy::shader::ShaderDefVal;
use bytemuck::{Pod, Zeroable};

use super::backdrop::Backdrop;
use super::layers::{Plans, project};
use super::lens::GpuLens;
use super::material::layout_entries;
use super::pieces::Pieces;
use crate::compat::layout::BUFFER_BINDING;
use crate::params::GpuParams;

const SHADER: Handle<Shader> = bevy::asset::uuid_handle!("47d2a9f1-5e08-4c3b-b6a7-0f91e2d8c453");
/// Along each side of the grid of rays.
const CELLS: u32 = 40;
/// Only this many vessels have them, the largest in the picture.
const MOST_BEAMS: usize = 12;
/// They fade in between these widths of a vessel, in pixels.
const FADE_WIDTHS: [f32; 2] = [20.0, 40.0];
/// After the view's two bind groups.
const OWN_GROUP: u32 = 2;
const BEAM_BINDING: u32 = 5;

pub(super) fn load_shader(app: &mut App) {
    bevy::asset::load_internal_asset!(app, SHADER, "caustics.wesl", Shader::from_wesl);
}

/// The sunlight that falls on one vessel. `caustics.wesl` describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Beam {
    direction: Vec3,
    slot: u32,
    center: Vec3,
    strength: f32,
    across: Vec3,
    depth: f32,
    along: Vec3,
    height: f32,
}

impl Beam {
    fn new(direction: Vec3, lens: &GpuLens, world_from_object: Affine3A, slot: u32, strength: f32) -> Self {
        /// So that the grid's border passes beside the vessel.
        const MARGIN: f32 = 1.03;
        let half_sides = world_from_object.matrix3 * Mat3A::from_diagonal(lens.bounds.extent() / 2.0);
        let reach = |axis: Vec3| (half_sides.transpose() * axis).abs().element_sum();
        let across = direction.cross(half_sides.y_axis.into()).normalize_or(direction.any_orthonormal_vector());
        let along = across.cross(direction);
        Beam {
            direction,
            slot,
            center: world_from_object.transform_point3(lens.bounds.center()),
            strength,
            across: across * reach(across) * MARGIN,
            depth: reach(direction),
            along: along * reach(along) * MARGIN,
            height: reach(Vec3::Y),
        }
    }
}

type LitVessel = (Beam, Arc<GpuLens>);

#[derive(Resource, Default)]
pub(super) struct Beams {
    by_view: EntityHashMap<(CachedRenderPipelineId, Vec<LitVessel>)>,
    /// By the vessel's pipeline that each takes its view's layouts and definitions from.
    pipelines: HashMap<CachedRenderPipelineId, CachedRenderPipelineId>,
    /// The grid's triangles.
    indices: Option<Buffer>,
}

pub(super) fn prepare(
    views: Query<(Entity, &ExtractedView)>,
    suns: Query<&ExtractedDirectionalLight>,
    (plans, pieces, phases): (Res<Plans>, Res<Pieces>, Res<ViewSortedRenderPhases<Transparent3d>>),
    cache: Res<PipelineCache>,
    device: Res<RenderDevice>,
    beams: ResMut<Beams>,
) {
    let Beams { by_view, pipelines, indices } = beams.into_inner();
    by_view.clear();
    let casting = suns.iter().filter(|sun| sun.shadow_maps_enabled && sun.illuminance > 0.0);
    let Some(sun) = casting.max_by(|a, b| a.illuminance.total_cmp(&b.illuminance)) else { return };
    for (entity, view) in views.iter_many(plans.keys()).matched() {
        let view_from_world = view.world_from_view.affine().inverse();
        let mut found = Vec::new();
        for item in phases.get(&view.retained_view_entity).into_iter().flat_map(|phase| phase.items.values()) {
            let Some(placed) = pieces.get(&item.entity.1).filter(|placed| placed.casts_shadows) else { continue };
            let Some(beam) = placed.piece.as_ref().and_then(|piece| piece.beam.as_ref()) else { continue };
            let size = project(placed, view_from_world, view.clip_from_view).0.size() * view.viewport.zw().as_vec2();
            // A pipeline has a descriptor only once it is past the queue.
            if size.min_element() > FADE_WIDTHS[0] && cache.get_render_pipeline(item.pipeline).is_some() {
                found.push((size.min_element(), item.pipeline, placed.world_from_mesh, beam));
            }
        }
        let Some(source) = found.iter().map(|vessel| vessel.1).min() else { continue };
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Those that are about to lose their place fade out first.
        let least = found.get(MOST_BEAMS).map_or(FADE_WIDTHS[0], |first_without| first_without.0);
        let mut chosen = Vec::new();
        for &(width, _, world_from_mesh, (lens, slot, mesh_from_object)) in found.iter().take(MOST_BEAMS) {
            let strength = ((width - least) / (FADE_WIDTHS[1] - FADE_WIDTHS[0])).min(1.0);
            let beam = Beam::new(*sun.transform.forward(), lens, world_from_mesh * *mesh_from_object, *slot, strength);
            chosen.push((beam, lens.clone()));
        }
        let queue = || cache.queue_render_pipeline(descriptor(cache.get_render_pipeline_descriptor(source)));
        by_view.insert(entity, (*pipelines.entry(source).or_insert_with(queue), chosen));
        indices.get_or_insert_with(|| grid_indices(&device));
    }
}

fn grid_indices(device: &RenderDevice) -> Buffer {
    let grid = undula::mesh::Mesh::grid([CELLS; 2], |_, _| default());
    device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("undula_caustics"),
        contents: bytemuck::cast_slice(&grid.triangles),
        usage: BufferUsages::INDEX,
    })
}

fn own_layout() -> BindGroupLayoutDescriptor {
    let stages = ShaderStages::VERTEX_FRAGMENT;
    let mut entries = layout_entries(stages);
    entries.push(uniform_buffer_sized(false, None).build(BEAM_BINDING, stages));
    entries.push(storage_buffer_read_only_sized(false, None).build(BUFFER_BINDING, ShaderStages::VERTEX));
    BindGroupLayoutDescriptor::new("undula_caustics", &entries)
}

/// A pipeline for the view that `vessel` is one for.
fn descriptor(vessel: &RenderPipelineDescriptor) -> RenderPipelineDescriptor {
    const GROUP_DEF: &str = "MATERIAL_BIND_GROUP";
    const ADD: BlendComponent =
        BlendComponent { src_factor: BlendFactor::One, dst_factor: BlendFactor::One, operation: BlendOperation::Add };
    let mut fragment =
        FragmentState { shader: SHADER, entry_point: None, ..vessel.fragment.clone().unwrap_or_default() };
    fragment.shader_defs.retain(|def| !matches!(def, ShaderDefVal::UInt(name, _) if name == GROUP_DEF));
    fragment.shader_defs.push(ShaderDefVal::UInt(GROUP_DEF.into(), OWN_GROUP));
    fragment.shader_defs.push(ShaderDefVal::UInt("CELLS".into(), CELLS));
    for target in fragment.targets.iter_mut().flatten() {
        target.blend = Some(BlendState { color: ADD, alpha: ADD });
    }
    RenderPipelineDescriptor {
        label: Some("undula_caustics".into()),
        layout: [&vessel.layout[..OWN_GROUP as usize], &[own_layout()]].concat(),
        vertex: VertexState { shader: SHADER, shader_defs: fragment.shader_defs.clone(), ..default() },
        fragment: Some(fragment),
        multisample: MultisampleState { count: vessel.multisample.count, ..default() },
        ..default()
    }
}

pub(super) fn has_any(world: &World, view: Entity) -> bool {
    world.resource::<Beams>().by_view.contains_key(&view)
}

/// The backdrop must hold the view's picture.
pub(super) fn draw(
    world: &World,
    context: &mut RenderContext,
    view: Entity,
    target: &ViewTarget,
    viewport: Option<&Viewport>,
) {
    let Beams { by_view, indices: Some(indices), .. } = world.resource() else { return };
    let cache = world.resource::<PipelineCache>();
    let Some(((pipeline, beams), of_view)) = by_view.get(&view).zip(world.get::<MeshViewBindGroup>(view)) else {
        return;
    };
    let Some(pipeline) = cache.get_render_pipeline(*pipeline) else { return };
    let backdrop = world.resource::<Backdrop>();
    let layout = cache.get_bind_group_layout(&own_layout());
    let mut groups = Vec::new();
    for (beam, lens) in beams {
        let contents = bytemuck::bytes_of(beam);
        let uniform = BufferInitDescriptor { label: Some("undula_caustics"), contents, usage: BufferUsages::UNIFORM };
        let uniform = context.render_device().create_buffer_with_data(&uniform);
        let own = (&backdrop.color, &backdrop.depth, &backdrop.sampler, &lens.fields, &backdrop.sampler);
        let mut entries = BindGroupEntries::sequential(own).to_vec();
        let params = &world.resource::<GpuParams>().buffer;
        entries.push(BindGroupEntry { binding: BEAM_BINDING, resource: uniform.as_entire_binding() });
        entries.push(BindGroupEntry { binding: BUFFER_BINDING, resource: params.as_entire_binding() });
        groups.push(context.render_device().create_bind_group(None, &layout, &entries));
    }
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("undula_caustics"),
        color_attachments: &[Some(target.get_color_attachment())],
        ..default()
    });
    if let Some(viewport) = viewport {
        pass.set_camera_viewport(viewport);
    }
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, &of_view.main, &of_view.main_offsets);
    pass.set_bind_group(1, &of_view.binding_array, &[]);
    pass.set_index_buffer(indices.slice(..), IndexFormat::Uint32);
    for group in &groups {
        pass.set_bind_group(OWN_GROUP as usize, group, &[]);
        pass.draw_indexed(0..6 * CELLS * CELLS, 0, 0..1);
    }
}
