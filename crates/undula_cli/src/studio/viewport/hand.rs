//! What the pointer does in the picture: it selects, turns the view, and holds what is meant to be played with.

use bevy::prelude::*;
use bevy_egui::egui::{CursorIcon, PointerButton, Pos2, Response};
use bevy_undula::Surfaces;
use undula::param::{ParamKind, Value};
use undula_io::document::Place;

use super::lens::Lens;
use crate::stage::Eye;
use crate::studio::Session;

/// Radians for each point that the pointer moves.
const TURN: f32 = 0.008;
/// How fast a held object follows the pointer, in 1/s. The lag hides the steps of a mouse from the liquid.
const FOLLOW: f32 = 18.0;

pub(super) struct Hand<'a> {
    pub(super) response: &'a Response,
    pub(super) lens: &'a Lens,
    pub(super) roots: &'a [Entity],
}

/// An object that is held, or is on its way back to where the scene has it.
pub(super) struct Grip {
    object: usize,
    /// The plane that it slides in, through the point where it was taken hold of.
    anchor: Vec3,
    normal: Vec3,
    /// Where the hand wants it; `None` once it is let go.
    wanted: Option<Transform>,
    shown: Transform,
}

impl Grip {
    /// Puts the object where the hand has it. Returns false once it is back.
    pub(super) fn hold(&mut self, world: &mut World, roots: &[Entity], session: &Session) -> bool {
        let seconds = world.resource::<Time<Real>>().delta_secs();
        let Some(mut transform) = roots.get(self.object).and_then(|&root| world.get_mut::<Transform>(root)) else {
            return false;
        };
        let (wanted, rate) = self.wanted.map_or((*transform, FOLLOW / 3.0), |wanted| (wanted, FOLLOW));
        self.shown.translation.smooth_nudge(&wanted.translation, rate, seconds);
        self.shown.rotation.smooth_nudge(&wanted.rotation, rate, seconds);
        (transform.translation, transform.rotation) = (self.shown.translation, self.shown.rotation);
        let size = session
            .scene()
            .objects
            .get(self.object)
            .map_or(0.0, |object| object.bounds.size_after(transform.compute_affine()));
        let is_away = wanted.translation.distance(self.shown.translation) > 0.01 * size
            || wanted.rotation.angle_between(self.shown.rotation) > 0.01;
        session.is_live && (self.wanted.is_some() || is_away)
    }
}

fn cast(In((roots, ray)): In<(Vec<Entity>, Ray3d)>, surfaces: Surfaces) -> Vec<(usize, Vec3)> {
    let mut hits: Vec<_> =
        roots.iter().enumerate().filter_map(|(index, &root)| Some((index, surfaces.cast_ray(root, ray)?.1))).collect();
    hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    hits.into_iter().map(|(index, hit)| (index, hit.position)).collect()
}

/// Whether an effect follows the object.
fn is_mover(session: &Session, index: usize) -> bool {
    let scene = session.scene();
    let effects = scene.objects.iter().flat_map(|object| &object.effects).map(|effect| effect.at(0.0));
    let (mut stack, mut is_followed) = (undula::Stack { effects: effects.collect() }, false);
    stack.for_each_mover(|mover| is_followed |= mover.follows == Some(index as u64));
    is_followed && scene.objects[index].mirror(0.0).is_none()
}

impl Hand<'_> {
    /// Returns the view, if it has moved it.
    pub(super) fn act(
        &self,
        world: &mut World,
        session: &mut Session,
        grip: &mut Option<Grip>,
        eye: Eye,
    ) -> Option<Eye> {
        let (response, context) = (self.response, &self.response.ctx);
        if let Some(&(object, _)) = response
            .interact_pointer_pos()
            .filter(|_| response.clicked())
            .map(|pointer| self.hits(world, pointer))
            .unwrap_or_default()
            .first()
        {
            session.select(object);
        }
        if let Some(origin) = context
            .input(|input| input.pointer.press_origin())
            .filter(|_| response.drag_started_by(PointerButton::Primary))
        {
            *grip = self.take_hold(world, session, origin).or(grip.take());
        }
        match grip.as_mut().filter(|grip| grip.wanted.is_some()) {
            Some(grip) if response.dragged() => {
                self.carry(grip).map(|()| context.set_cursor_icon(CursorIcon::Grabbing)).and(None)
            }
            Some(grip) => let_go(grip, session).and(None),
            None => self.steer(eye),
        }
    }

    /// The objects under the pointer as they are drawn, nearest first.
    fn hits(&self, world: &mut World, pointer: Pos2) -> Vec<(usize, Vec3)> {
        let hits =
            self.lens.ray(pointer).and_then(|ray| world.run_system_cached_with(cast, (self.roots.to_vec(), ray)).ok());
        hits.unwrap_or_default()
    }

    /// A ball is found under its rug too.
    fn take_hold(&self, world: &mut World, session: &mut Session, pointer: Pos2) -> Option<Grip> {
        let is_plaything = |index: usize| session.scene().reacts_to_motion(index) || is_mover(session, index);
        let (object, anchor) = self
            .hits(world, pointer)
            .into_iter()
            .find(|hit| hit.0 < session.scene().objects.len() && is_plaything(hit.0))?;
        let rolls = is_mover(session, object) && self.lens.forward().y.abs() > 0.3;
        let shown = *world.get::<Transform>(self.roots[object])?;
        session.is_live = true;
        Some(Grip {
            object,
            anchor,
            normal: if rolls { Vec3::Y } else { self.lens.forward() },
            wanted: Some(shown),
            shown,
        })
    }

    fn carry(&self, grip: &mut Grip) -> Option<()> {
        let (wanted, delta) = (grip.wanted.as_mut()?, self.response.drag_delta());
        if self.response.ctx.input(|input| input.modifiers.shift) {
            let forward = self.lens.forward();
            wanted.rotate(Quat::from_scaled_axis((forward * delta.x + forward.cross(Vec3::Y) * delta.y) * TURN));
        } else {
            let pointer = self.response.interact_pointer_pos()?;
            let [from, to] =
                [pointer - delta, pointer].map(|point| self.lens.on_plane(point, grip.anchor, grip.normal));
            wanted.translation += to? - from?;
        }
        Some(())
    }

    fn steer(&self, eye: Eye) -> Option<Eye> {
        let (response, mut target, mut offset) = (self.response, eye.target(), eye.transform.back() * eye.distance);
        let scroll = if response.hovered() { response.ctx.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        let delta = response.drag_delta();
        if response.dragged_by(PointerButton::Primary) {
            let (yaw, pitch, _) = eye.transform.rotation.to_euler(EulerRot::YXZ);
            offset =
                Quat::from_euler(EulerRot::YXZ, yaw - delta.x * TURN, (pitch - delta.y * TURN).clamp(-1.55, 1.55), 0.0)
                    * Vec3::Z
                    * eye.distance;
        } else if response.dragged() {
            target +=
                (eye.transform.up() * delta.y - eye.transform.right() * delta.x) * self.lens.point_size(target)?;
        } else if scroll == 0.0 {
            return None;
        }
        Some(Eye::looking(target + offset * (-0.003 * scroll).exp(), target))
    }
}

/// An object with no keys stays where it is put. One with keys goes back to them.
fn let_go(grip: &mut Grip, session: &mut Session) -> Option<()> {
    let (wanted, object) = (grip.wanted.take()?, session.scene().objects.get(grip.object)?);
    let (_, rotation, position) = object.placing(session.time);
    let angles = Vec3::from(wanted.rotation.to_euler(EulerRot::XYZEx)).map(|angle| angle.to_degrees().round());
    let changes = [
        ("position", wanted.translation, wanted.translation != position),
        ("rotation", angles, wanted.rotation.angle_between(rotation) > 0.01),
    ];
    if !object.moves() {
        for (key, value, _) in changes.into_iter().filter(|change| change.2) {
            session.set(Place::Object(grip.object), key, ParamKind::Vector, &Value::Vector(value));
        }
    }
    Some(())
}
