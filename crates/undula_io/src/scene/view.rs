//! How a scene is seen: camera, light, background and ground.

use glam::Vec3;
use undula::param::Rgba;

use super::schema::{CAMERA, LIGHT, names_of};
use super::syntax::Item;
use super::track::Track;
use crate::Error;

/// Everything about a scene but its objects.
#[derive(Clone, Debug)]
pub struct View {
    /// The colour behind everything.
    pub background: Track<Rgba>,
    /// The colour of a floor under the objects, which fades into the background.
    pub ground: Option<Rgba>,
    /// The floor's height; `None` puts it under the lowest point.
    pub ground_height: Option<f32>,
    /// Where the camera is; `None` frames the whole animation.
    pub position: Option<Track<Vec3>>,
    /// What it looks at; `None` is the middle of the scene.
    pub target: Option<Track<Vec3>>,
    /// The vertical field of view, in degrees.
    pub fov: Track<f32>,
    /// The height of the view, which makes it orthographic.
    pub ortho_height: Option<Track<f32>>,
    /// How much bright light spreads, 0 to 1.
    pub bloom: f32,
    /// Whether highlights roll off, rather than colours showing exactly as given.
    pub tonemapping: bool,
    /// From the scene toward the sun; `None` is above and to the left of the camera.
    pub sun_direction: Option<Track<Vec3>>,
    /// The sun's colour.
    pub sun_color: Track<Rgba>,
    /// Multiplies the sun's light.
    pub sun: Track<f32>,
    /// Multiplies the light from all around.
    pub ambient: Track<f32>,
    /// Whether the sun casts shadows.
    pub shadows: bool,
}

/// The floor of a bare model, and of `ground = true`.
pub(super) fn default_ground() -> Rgba {
    Rgba::hex(0x596170)
}

impl Default for View {
    fn default() -> Self {
        View {
            background: Track::constant(Rgba::hex(0x20242c)),
            ground: None,
            ground_height: None,
            position: None,
            target: None,
            fov: Track::constant(40.0),
            ortho_height: None,
            bloom: 0.0,
            tonemapping: false,
            sun_direction: None,
            sun_color: Track::constant(Rgba::hex(0xfff6ea)),
            sun: Track::constant(1.0),
            ambient: Track::constant(1.0),
            shadows: true,
        }
    }
}

impl View {
    /// The Y of the ground under a scene with these bounds.
    pub fn ground_under(&self, bounds: undula::Bounds) -> f32 {
        // A flat object must not fight the floor for its pixels.
        let gap = Some(bounds.extent().length() / 2.0).filter(|radius| radius.is_normal()).unwrap_or(1.0) * 1e-3;
        self.ground_height.unwrap_or(bounds.min.y - gap)
    }

    pub(super) fn key_times(&self) -> impl Iterator<Item = f64> {
        let vectors = [&self.position, &self.target, &self.sun_direction].into_iter().flatten().flat_map(Track::times);
        let numbers =
            [&self.fov, &self.sun, &self.ambient].into_iter().chain(&self.ortho_height).flat_map(Track::times);
        vectors.chain(numbers).chain(self.background.times()).chain(self.sun_color.times())
    }

    pub(super) fn read(file: Item) -> Result<Self, Error> {
        let mut view = View::default();
        view.background = file.keyed("background", Item::color)?.unwrap_or(view.background);
        let ground =
            |item: Item| item.as_flag().map_or_else(|| item.color().map(Some), |shown| Ok(shown.then(default_ground)));
        view.ground = file.read("ground", ground)?.flatten();
        view.ground_height = file.read("ground_height", |item| item.number_in(f32::NEG_INFINITY..=f32::INFINITY))?;
        if let Some(camera) = file.read("camera", |item| item.table(&names_of(CAMERA)))? {
            view.position = camera.keyed("position", Item::vector)?;
            view.target = camera.keyed("target", Item::vector)?;
            view.fov = camera.keyed("fov", |item| item.number_in(0.1..=179.0))?.unwrap_or(view.fov);
            view.ortho_height = camera.keyed("ortho_height", Item::positive)?;
            view.bloom = camera.read("bloom", Item::share)?.unwrap_or(view.bloom);
            view.tonemapping = camera.read("tonemapping", Item::flag)?.unwrap_or(view.tonemapping);
            if view.position.is_some() && view.position == view.target {
                return Err(camera.error("the camera's `position` and `target` must differ"));
            }
        }
        if let Some(light) = file.read("light", |item| item.table(&names_of(LIGHT)))? {
            let level = |item: Item| item.number_in(0.0..=f32::INFINITY);
            let direction = |item: Item| {
                item.vector()?.try_normalize().ok_or_else(|| item.must_be("three numbers that are not all zero"))
            };
            view.sun_direction = light.keyed("direction", direction)?;
            view.sun_color = light.keyed("color", Item::color)?.unwrap_or(view.sun_color);
            view.sun = light.keyed("sun", level)?.unwrap_or(view.sun);
            view.ambient = light.keyed("ambient", level)?.unwrap_or(view.ambient);
            view.shadows = light.read("shadows", Item::flag)?.unwrap_or(view.shadows);
        }
        Ok(view)
    }
}
