//! The components of mirrors and of their helpers, besides [`Mirror`](crate::Mirror) itself.

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::extract_component::ExtractComponent;
use undula::mirror::View;

/// Beside a [`Mirror`](crate::Mirror): the render layers that it reflects. Without it, a mirror reflects those of each camera.
///
/// Lights follow layers too, so keep one that the lights are on.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
pub struct MirrorLayers(pub RenderLayers);

/// Marks the cameras and meshes that are spawned for reflections.
///
/// They are `Disabled` from `First` until [`UndulaSystems::Bind`](crate::UndulaSystems::Bind), so a game's own queries do
/// not find them.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct MirrorHelper;

/// On a camera that draws a reflection.
#[derive(Component, Clone, ExtractComponent)]
#[extract_app(RenderApp)]
pub(super) struct ReflectionPass {
    pub(super) view: View,
    /// Infinite if there is no limit.
    pub(super) range: f32,
    /// The length that heights are stored as shares of.
    pub(super) unit: f32,
    pub(super) has_sky: bool,
    pub(super) needs_clusters: bool,
    pub(super) color: AssetId<Image>,
    pub(super) heights: Option<AssetId<Image>>,
}
