//! The picture in the middle: the scene on a stage, and the hand that turns the view and holds objects.

mod captions;
mod gizmos;
mod hand;
mod lens;
mod views;

use std::sync::Arc;

use anyhow::Result;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureFormat};
use bevy_egui::egui::{self, Color32, Sense, Ui};
use bevy_egui::{EguiTextureHandle, EguiUserTextures};
use undula_io::Scene;

pub(super) use views::Shading;

use super::Session;
use super::marks::Marked;
use crate::stage::{Eye, Set};
use lens::Lens;

pub(super) struct Viewport {
    pub(super) shading: Shading,
    pub(super) shows_wireframe: bool,
    pub(super) shows_bounds: bool,
    image: Handle<Image>,
    texture: egui::TextureId,
    /// In pixels.
    size: UVec2,
    staged: Option<Staged>,
    /// `None` follows the scene's camera.
    eye: Option<Eye>,
    /// The view that first framed a scene with no camera. It stays, so that edits do not move it.
    first_eye: Option<Eye>,
    grip: Option<hand::Grip>,
    wireframe: views::Wireframe,
    /// Smoothed, in seconds.
    frame_time: f32,
}

struct Staged {
    set: Set,
    /// The scene that it was spawned from, and the session's counts that it has followed.
    scene: Scene,
    opened: u64,
    revision: u64,
}

/// Whether the entities of one scene can show the other.
fn is_same_set(a: &Scene, b: &Scene) -> bool {
    let look = |scene: &Scene| {
        (
            scene.view.ground,
            scene.view.position.is_none(),
            scene.view.ground_height,
            scene.view.bloom,
            scene.view.tonemapping,
            scene.objects.len(),
        )
    };
    look(a) == look(b)
        && a.objects.iter().zip(&b.objects).all(|(a, b)| {
            let is_bumpy =
                |object: &undula_io::scene::Object| object.material(&object.model.parts[0], 0.0).normal_map.is_some();
            (&a.name, a.is_reflected, is_bumpy(a), a.model.nodes.len(), a.model.parts.len())
                == (&b.name, b.is_reflected, is_bumpy(b), b.model.nodes.len(), b.model.parts.len())
                && a.model
                    .parts
                    .iter()
                    .zip(&b.model.parts)
                    .all(|(a, b)| Arc::ptr_eq(&a.mesh, &b.mesh) || a.mesh == b.mesh)
        })
}

impl Viewport {
    pub(super) fn new(world: &mut World) -> Self {
        let size = UVec2::new(760, 640);
        let image = world.add_asset(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None));
        let texture = world.resource_mut::<EguiUserTextures>().add_image(EguiTextureHandle::Strong(image.clone()));
        let (shading, shows_wireframe, shows_bounds, staged, eye, first_eye, grip, wireframe, frame_time) = default();
        Viewport {
            shading,
            shows_wireframe,
            shows_bounds,
            image,
            texture,
            size,
            staged,
            eye,
            first_eye,
            grip,
            wireframe,
            frame_time,
        }
    }

    /// The view, if the user has moved it.
    pub(super) fn moved_eye(&self) -> Option<Eye> {
        self.eye
    }

    pub(super) fn reset_eye(&mut self) {
        (self.eye, self.first_eye) = (None, None);
    }

    fn eye(&self, session: &Session) -> Option<Eye> {
        let first_eye = self.first_eye.filter(|_| session.scene().view.position.is_none());
        self.eye.or(first_eye).or(Some(self.staged.as_ref()?.set.framing.eye(&session.scene().view, session.time)))
    }

    /// Fills the view with the selected object.
    pub(super) fn frame(&mut self, session: &Session) {
        let bounds = session.selected().bounds.transformed(session.selected().transform(session.time));
        let distance =
            0.6 * bounds.extent().length() / (session.scene().view.fov.at(session.time).to_radians() / 2.0).sin();
        self.eye = self
            .eye(session)
            .map(|eye| Eye::looking(bounds.center() + eye.transform.back() * distance.max(1e-6), bounds.center()));
    }

    /// Makes the world show the session.
    pub(super) fn stage(&mut self, world: &mut World, session: &Session) -> Result<()> {
        let (scene, revision, aspect) =
            (session.scene(), session.document.revision(), self.size.x as f32 / self.size.y as f32);
        if let Some(mut image) =
            world.resource_mut::<Assets<Image>>().get_mut(&self.image).filter(|image| image.size() != self.size)
        {
            image.resize(Extent3d { width: self.size.x, height: self.size.y, depth_or_array_layers: 1 });
        }
        let is_outdated = |staged: &mut Staged| {
            staged.opened != session.opened || (staged.revision != revision && !is_same_set(&staged.scene, scene))
        };
        if let Some(outdated) = self.staged.take_if(is_outdated) {
            if outdated.opened != session.opened {
                self.reset_eye();
            }
            self.grip = None;
            Set::strike(world);
        }
        if self.staged.is_none() {
            let set = Set::spawn(world, scene, self.image.clone(), aspect)?;
            self.staged = Some(Staged { set, scene: scene.clone(), opened: session.opened, revision });
        }
        let (Some(eye), Some(staged)) = (self.eye(session), &mut self.staged) else { return Ok(()) };
        if std::mem::replace(&mut staged.revision, revision) != revision {
            staged.set.objects.rewind();
            if !session.document.is_dragging() {
                staged.set.refit(world, scene, aspect)?;
            }
        }
        self.first_eye.get_or_insert(staged.set.framing.eye(&scene.view, session.time));
        let set = &mut staged.set;
        world.resource_mut::<Time<Virtual>>().set_relative_speed_f64(session.speed);
        world.insert_resource(bevy_undula::LiquidGravity(scene.gravity.at(session.time)));
        if session.is_live {
            // The grip reads where the scene has its object, and then moves it from there.
            set.objects.reset_transforms();
            set.objects.play(world, scene, session.time)
        } else {
            set.objects.show(world, scene, session.time)
        }?;
        set.view_from(world, &scene.view, eye, session.time);
        let roots: Vec<Entity> = set.objects.roots().collect();
        self.grip.take_if(|grip| !grip.hold(world, &roots, session));
        self.shading.apply(world, &roots, session);
        self.wireframe.draw(world, roots.get(session.object).copied().filter(|_| self.shows_wireframe));
        Ok(())
    }

    pub(super) fn show(&mut self, ui: &mut Ui, world: &mut World, session: &mut Session) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        self.size = (Vec2::new(rect.width(), rect.height()) * ui.ctx().pixels_per_point())
            .round()
            .as_uvec2()
            .clamp(UVec2::ONE, UVec2::splat(crate::commands::MAX_SIDE));
        ui.painter().image(
            self.texture,
            rect,
            egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        ui.set_clip_rect(rect);
        self.frame_time = self.frame_time.lerp(world.resource::<Time<Real>>().delta_secs(), 0.1);
        if let Some((staged, eye)) =
            self.staged.as_ref().filter(|staged| staged.opened == session.opened).zip(self.eye(session))
            && let Some(lens) = Lens::of(world, staged.set.camera, rect)
        {
            let roots: Vec<Entity> = staged.set.objects.roots().collect();
            if let Some(&root) = roots.get(session.object).filter(|_| self.shows_bounds) {
                views::draw_bounds(ui, world, root, &lens);
            }
            let hand = hand::Hand { response: &response.marked("viewport"), lens: &lens, roots: &roots };
            self.eye = hand.act(world, session, &mut self.grip, eye).or(self.eye);
            if self.grip.is_none() {
                gizmos::show(ui, session, &lens);
            }
        }
        captions::show(ui, session, rect, self.frame_time);
    }
}
