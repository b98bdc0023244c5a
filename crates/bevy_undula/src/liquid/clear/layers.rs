//! Sorts a view's see-through meshes into layers, so that each shows through those before it.
//!
//! Layer 0 is the nearest. A group that bends light goes in the first layer that is free where it lies in the picture.
//! An ordinary see-through mesh is drawn just before the vessels that hide it, or if none does, by Bevy.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use bevy::core_pipeline::core_3d::Transparent3d;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::pbr::{DrawMaterial, RenderMaterialInstances, RenderMeshInstances, Transmissive3d};
use bevy::prelude::*;
use bevy::render::render_phase::{DrawFunctions, ViewSortedRenderPhases};
use bevy::render::render_resource::{PipelineCache, TextureUsages};
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use bevy::render::view::ExtractedView;

use super::detail::{Twins, least_traced_width};
use super::pieces::{Depth, Pieces, Placed};

/// Each layer costs a copy of the picture. Vessels behind this many share the last.
const MOST_LAYERS: u8 = 4;
/// Overlaps are found on a grid of this many tiles a side.
const TILES: usize = 48;
/// A lens also shows what is beside it, up to this share of its width.
const SIDE_VIEW: f32 = 0.5;

/// The same as Bevy's, under another name. A batch ends where the draw function changes, so none spans two layers.
pub(super) type DrawOddLayer = (DrawMaterial,);

/// The items of a view's phases that are drawn around one copy of the picture.
pub(super) struct Layer {
    /// These two are drawn before the copy.
    pub(super) transmissive: Range<usize>,
    pub(super) blended: Range<usize>,
    pub(super) clear: Range<usize>,
}

pub(super) struct Plan {
    /// The farthest first.
    pub(super) layers: Vec<Layer>,
    pub(super) blurs: bool,
}

/// By view, for those that see anything that bends light.
#[derive(Resource, Default, Deref)]
pub(super) struct Plans(EntityHashMap<Plan>);

/// When a mesh is drawn. Ordinary ones come after the clear ones of their layer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    layer: Reverse<u8>,
    is_ordinary: bool,
}

const LAST_TURN: Turn = Turn { layer: Reverse(0), is_ordinary: true };

/// A group, or an ordinary mesh, as a view sees it.
struct Footprint {
    /// In shares of the picture.
    area: Rect,
    /// Along the view's Z, so the nearest has the greatest.
    nearness: f32,
    /// The group, or else the mesh.
    entity: Entity,
    is_ordinary: bool,
}

pub(super) fn sort(
    mut views: Query<(Entity, &ExtractedView, &mut Camera3d)>,
    mut transparent: ResMut<ViewSortedRenderPhases<Transparent3d>>,
    mut transmissive: ResMut<ViewSortedRenderPhases<Transmissive3d>>,
    pieces: Res<Pieces>,
    (meshes, materials): (Res<RenderMeshInstances>, Res<RenderMaterialInstances>),
    (functions, cache): (Res<DrawFunctions<Transparent3d>>, Res<PipelineCache>),
    (mut plans, mut twins): (ResMut<Plans>, ResMut<Twins>),
) {
    plans.0.clear();
    if pieces.is_empty() {
        return;
    }
    let by_parity = [functions.read().id::<DrawMaterial>(), functions.read().id::<DrawOddLayer>()];
    for (entity, view, mut camera) in &mut views {
        let key = &view.retained_view_entity;
        let Some((blended, refracting)) = transparent.get_mut(key).zip(transmissive.get_mut(key)) else { continue };
        let mut items: Vec<(MainEntity, f32)> =
            blended.items.values().map(|item| (item.entity.1, item.distance)).collect();
        items.extend(refracting.items.values().map(|item| (item.entity.1, item.distance)));
        let (turns, distant) = turns(view, &items, &pieces);
        let turn_of = |entity: MainEntity| turns.get(&entity).copied().unwrap_or(LAST_TURN);
        let clear_turns = turns.values().filter(|turn| !turn.is_ordinary);
        let Some(farthest) = clear_turns.map(|turn| turn.layer.0).max() else { continue };

        let mut blurs = false;
        for item in blended.items.values_mut() {
            let turn = turn_of(item.entity.1);
            if let Some(piece) = pieces.get(&item.entity.1).and_then(|placed| placed.piece.as_ref())
                && !turn.is_ordinary
            {
                let is_distant = piece.depth == Depth::Nearest && distant.contains(&piece.group);
                item.pipeline = twins.choose(item.pipeline, is_distant, &cache);
                item.draw_function = by_parity[usize::from(turn.layer.0 % 2)];
                blurs |= piece.blurs;
            }
        }
        // Traced meshes cover their pixels and write their depth, so within a layer they can go in the order that
        // batches best. Distant ones blend, and so come after them, from the back.
        blended.items.sort_by_cached_key(|_, item| {
            let mesh = item.entity.1;
            let turn = turn_of(mesh);
            let material = materials.instances.get(&mesh).map(|instance| instance.asset_id);
            let batch = || rustc_hash::FxBuildHasher.hash_one((material, meshes.mesh_asset_id(mesh)));
            let blends = turn.is_ordinary || twins.is_distant(item.pipeline);
            (turn, blends, (!blends).then(|| (item.pipeline, batch())))
        });
        refracting.items.sort_by_cached_key(|_, item| turn_of(item.entity.1));

        let mut layers: Vec<Layer> = Vec::new();
        for layer in (0..=farthest).rev() {
            let clear = Turn { layer: Reverse(layer), is_ordinary: false };
            let start = blended.items.partition_point(|_, item| turn_of(item.entity.1) < clear);
            let end = blended.items.partition_point(|_, item| turn_of(item.entity.1) <= clear);
            let behind = refracting.items.partition_point(|_, item| turn_of(item.entity.1) < clear);
            layers.push(Layer {
                transmissive: layers.last().map_or(0, |before| before.transmissive.end)..behind,
                blended: layers.last().map_or(0, |before| before.clear.end)..start,
                clear: start..end,
            });
        }
        plans.0.insert(entity, Plan { layers, blurs });
        let usages = TextureUsages::from(camera.depth_texture_usages) | TextureUsages::TEXTURE_BINDING;
        camera.depth_texture_usages = usages.into();
    }
}

/// The turn of each of a view's meshes, which come with the distance that Bevy sorts them by, and the groups that are
/// too small to trace.
fn turns(
    view: &ExtractedView,
    items: &[(MainEntity, f32)],
    pieces: &Pieces,
) -> (MainEntityHashMap<Turn>, EntityHashSet) {
    let mut footprints = footprints(view, items, pieces);
    footprints.sort_by(|a, b| b.nearness.total_cmp(&a.nearness).then(a.entity.cmp(&b.entity)));
    let mut free_layers = [[0u8; TILES]; TILES];
    let tiles = |area: Rect| {
        let [low, high] =
            [area.min, area.max].map(|corner| (corner * TILES as f32).as_uvec2().min(UVec2::splat(TILES as u32 - 1)));
        [low.x as usize..high.x as usize + 1, low.y as usize..high.y as usize + 1]
    };
    let least_width = least_traced_width(footprints.iter().filter(|footprint| !footprint.is_ordinary).count());
    let mut distant = EntityHashSet::new();
    let mut of_groups = EntityHashMap::new();
    let mut turns = MainEntityHashMap::default();
    for Footprint { mut area, entity, is_ordinary, .. } in footprints {
        let [columns, rows] = tiles(area);
        let mut layer = free_layers[rows].iter().flat_map(|row| &row[columns.clone()]).copied().max().unwrap_or(0);
        let mut behind = layer;
        if is_ordinary {
            turns.insert(entity.into(), Turn { layer: Reverse(layer), is_ordinary });
        } else {
            layer = layer.min(MOST_LAYERS - 1);
            of_groups.insert(entity, layer);
            if (area.size() * view.viewport.zw().as_vec2()).min_element() < least_width {
                distant.insert(entity);
            } else {
                behind = layer + 1;
                area = Rect::from_center_size(area.center(), area.size() * Vec2::new(1.0 + 2.0 * SIDE_VIEW, 1.0));
            }
        }
        let [columns, rows] = tiles(area);
        for row in &mut free_layers[rows] {
            for free in &mut row[columns.clone()] {
                *free = behind.max(*free);
            }
        }
    }
    for (entity, _) in items {
        let Some(piece) = pieces.get(entity).and_then(|placed| placed.piece.as_ref()) else { continue };
        if let Some(&layer) = of_groups.get(&piece.group) {
            turns.insert(*entity, Turn { layer: Reverse(layer), is_ordinary: piece.depth == Depth::Cover });
        }
    }
    (turns, distant)
}

fn footprints(view: &ExtractedView, items: &[(MainEntity, f32)], pieces: &Pieces) -> Vec<Footprint> {
    let view_from_world = view.world_from_view.affine().inverse();
    let mut footprints: Vec<Footprint> = Vec::new();
    let mut of_groups = EntityHashMap::new();
    for &(entity, distance) in items {
        let Some(placed) = pieces.get(&entity) else { continue };
        let (area, depths) = project(placed, view_from_world, view.clip_from_view);
        let Some(piece) = &placed.piece else {
            footprints.push(Footprint { area, nearness: distance, entity: entity.id(), is_ordinary: true });
            continue;
        };
        let nearness = match piece.depth {
            Depth::Nearest => depths.end,
            Depth::Farthest => depths.start,
            Depth::Cover => continue,
        };
        let place = *of_groups.entry(piece.group).or_insert(footprints.len());
        match footprints.get_mut(place) {
            Some(group) => {
                group.area = group.area.union(area);
                group.nearness = group.nearness.max(nearness);
            }
            None => footprints.push(Footprint { area, nearness, entity: piece.group, is_ordinary: false }),
        }
    }
    footprints
}

/// The part of the picture that a mesh's box covers, and the span of the view's Z.
pub(super) fn project(
    placed: &Placed,
    view_from_world: bevy::math::Affine3A,
    clip_from_view: Mat4,
) -> (Rect, Range<f32>) {
    const WHOLE: Rect = Rect { min: Vec2::ZERO, max: Vec2::ONE };
    let view_from_mesh = view_from_world * placed.world_from_mesh;
    let Some(bounds) = placed.bounds else {
        return (WHOLE, view_from_mesh.translation.z..view_from_mesh.translation.z);
    };
    let mut area = Rect::EMPTY;
    let mut depths = f32::INFINITY..f32::NEG_INFINITY;
    for corner in bounds.corners() {
        let in_view = view_from_mesh.transform_point3(corner);
        let clip = clip_from_view * in_view.extend(1.0);
        area = if clip.w > 0.0 { area.union_point(clip.xy() / clip.w * 0.5 + 0.5) } else { WHOLE };
        depths = depths.start.min(in_view.z)..depths.end.max(in_view.z);
    }
    (if area.is_empty() { WHOLE } else { area }, depths)
}
