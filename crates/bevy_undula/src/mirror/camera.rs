//! The camera that draws a reflection, set up to light the scene as its source does.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{
    CameraProjection, ComputedCameraValues, Exposure, Hdr, MsaaWriteback, RenderTarget, RenderTargetInfo,
    SubCameraView, primitives::Frustum,
};
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::ecs::query::QueryData;
use bevy::light::cluster::ClusterConfig;
use bevy::light::{ShadowFilteringMethod, Skybox};
use bevy::pbr::{AtmosphereSettings, ScreenSpaceTransmission};
use bevy::prelude::*;
use bevy::render::render_resource::TextureUsages;
use bevy::render::view::{ColorGrading, NoIndirectDrawing};
use bevy::shape::ViewFrustum;
use undula::mirror::{Eye, View};

use super::components::{MirrorHelper, ReflectionPass};
use super::reflection::Reflection;
use crate::binding::{helper, put};

/// A camera that mirrors are drawn for.
#[derive(QueryData)]
pub(super) struct Source {
    pub(super) entity: Entity,
    pub(super) layers: Option<&'static RenderLayers>,
    camera: &'static Camera,
    projection: &'static Projection,
    global: &'static GlobalTransform,
    msaa: Option<&'static Msaa>,
    exposure: Option<&'static Exposure>,
    ambient: Option<&'static AmbientLight>,
    environment: Option<&'static EnvironmentMapLight>,
    skybox: Option<&'static Skybox>,
    pub(super) atmosphere: Option<&'static AtmosphereSettings>,
    fog: Option<&'static DistanceFog>,
    shadow_filter: Option<&'static ShadowFilteringMethod>,
    transmission: Option<&'static ScreenSpaceTransmission>,
    clusters: Option<&'static ClusterConfig>,
    tonemapping: Option<&'static Tonemapping>,
    grading: Option<&'static ColorGrading>,
    pub(super) is_hdr: Has<Hdr>,
    is_deferred: Has<DeferredPrepass>,
    draws_directly: Has<NoIndirectDrawing>,
}

impl SourceItem<'_, '_> {
    /// `None` if it draws nothing.
    pub(super) fn eye(&self) -> Option<Eye> {
        let size =
            self.camera.physical_viewport_size().filter(|size| self.camera.is_active && size.min_element() > 0)?;
        let (world_from_view, clip_from_view) = (self.global.affine(), self.camera.clip_from_view());
        world_from_view.inverse().is_finite().then_some(Eye { world_from_view, clip_from_view, size: size.as_vec2() })
    }

    pub(super) fn clear_color(&self, of_world: &ClearColor) -> LinearRgba {
        match self.camera.clear_color {
            ClearColorConfig::Custom(color) => color.into(),
            _ => of_world.0.into(),
        }
    }

    pub(super) fn has_sky(&self) -> bool {
        self.skybox.is_some_and(|skybox| skybox.image.is_some()) || self.atmosphere.is_some()
    }
}

pub(super) fn spawn(commands: &mut Commands) -> Entity {
    let usages = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    let camera = Camera3d { depth_texture_usages: usages.into(), ..default() };
    commands.spawn((helper(), MirrorHelper, camera, DebandDither::Disabled)).id()
}

pub(super) fn set(mut entity: EntityCommands, reflection: &Reflection, source: &SourceItem) {
    let &Reflection { ref view, ref group, ref pictures, has_sky, .. } = reflection;
    // Bevy has updated its cameras for this frame already.
    let computed = ComputedCameraValues {
        clip_from_view: view.upright,
        target_info: Some(RenderTargetInfo { physical_size: pictures.size(), scale_factor: 1.0 }),
        ..default()
    };
    let camera = Camera {
        order: source.camera.order.saturating_sub(1 + isize::from(reflection.depth)),
        clear_color: Color::NONE.into(),
        msaa_writeback: MsaaWriteback::Off,
        computed,
        ..default()
    };
    let pass = ReflectionPass {
        view: *view,
        range: group.range,
        unit: group.unit,
        has_sky,
        needs_clusters: reflection.needs_clusters,
        color: pictures.color.id(),
        heights: pictures.heights.as_ref().map(Handle::id),
    };
    entity.insert((
        camera,
        pass,
        RenderTarget::from(pictures.color.clone()),
        GlobalTransform::from(view.world_from_view),
        Projection::custom(Cropped { view: *view, far: source.projection.far() }),
        group.layers.clone(),
        source.msaa.copied().unwrap_or_default(),
        source.exposure.copied().unwrap_or_default(),
    ));
    // `ReflectionPass` makes an orthographic view pass for a perspective one, whose depth slices would be misread.
    let unsliced = ClusterConfig::FixedZ { total: 256, z_slices: 1, z_config: default(), dynamic_resizing: true };
    let clusters = match source.clusters {
        Some(ClusterConfig::None) => Some(ClusterConfig::None),
        _ if !source.projection.is_perspective() => Some(unsliced),
        own => own.copied(),
    };
    put(&mut entity, clusters);
    // Colours are tone-mapped once, where the source does it: with HDR after the mirror is drawn, else in each shader.
    put(&mut entity, source.is_hdr.then_some(Hdr));
    entity.insert(source.tonemapping.copied().filter(|_| !source.is_hdr).unwrap_or(Tonemapping::None));
    let grading = if source.is_hdr { None } else { source.grading };
    entity.insert(grading.cloned().unwrap_or_default());
    put(&mut entity, source.transmission.cloned());
    put(&mut entity, source.ambient.cloned());
    put(&mut entity, source.environment.cloned());
    put(&mut entity, source.skybox.filter(|_| has_sky).cloned());
    put(&mut entity, source.atmosphere.filter(|_| has_sky).cloned());
    put(&mut entity, source.fog.filter(|_| reflection.is_fogged).cloned());
    put(&mut entity, source.shadow_filter.copied());
    // Deferred materials are drawn in no other pass.
    put(&mut entity, source.is_deferred.then_some((DeferredPrepass, DepthPrepass)));
    put(&mut entity, source.draws_directly.then_some(NoIndirectDrawing));
}

/// Culls meshes and fits shadow maps to only what can be seen in the mirror.
#[derive(Clone, Debug)]
struct Cropped {
    view: View,
    far: f32,
}

impl CameraProjection for Cropped {
    fn get_clip_from_view(&self) -> Mat4 {
        self.view.upright
    }

    fn get_clip_from_view_for_sub(&self, _: &SubCameraView) -> Mat4 {
        self.view.upright
    }

    fn update(&mut self, _: f32, _: f32) {}

    fn far(&self) -> f32 {
        self.far
    }

    fn get_frustum_corners(&self, z_near: f32, z_far: f32) -> [Vec3A; 8] {
        // A cascade that ends before the mirror shadows nothing, so it shrinks to a speck at the eye.
        let depths = if -z_far > self.view.nearest { [(-z_near).max(self.view.nearest), -z_far] } else { [0.0, 1e-3] };
        let [mut near, mut far] = depths.map(|depth| self.view.corners_at(depth));
        // Bevy sizes a cascade by the diagonal from corner 0 to corner 6, which off the axis need not be the longest.
        let diagonal = |i: usize| near[i].distance_squared(far[(i + 2) % 4]);
        let longest = (0..4).max_by(|&a, &b| diagonal(a).total_cmp(&diagonal(b))).unwrap_or(0);
        near.rotate_left(longest);
        far.rotate_left(longest);
        std::array::from_fn(|i| [near, far][i / 4][i % 4].into())
    }

    fn compute_frustum(&self, global: &GlobalTransform) -> Frustum {
        let clip_from_world = self.view.needed * global.affine().inverse();
        let mut frustum = ViewFrustum::from_clip_from_world_custom_far(
            &clip_from_world,
            &global.translation(),
            &global.back(),
            self.far,
        );
        frustum.half_spaces[ViewFrustum::NEAR_PLANE_IDX] =
            HalfSpace::new(self.view.cut.normal.extend(-self.view.cut.level));
        Frustum(frustum)
    }
}
