//! What changes about an object in a stretch of time. It is read from keys, clips and speeds, never from samples.

use super::Scene;
use super::clock::turning_speeds;
use crate::Error;

/// Which of an object's sources of change are at work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    /// Its position, rotation or scale.
    pub(crate) placing: bool,
    /// Its model's animation.
    pub(crate) clip: bool,
    /// The keyed parameters of its stack.
    pub(crate) params: bool,
    /// The phases of its stack.
    pub(crate) phases: bool,
    /// Whether its stack reads where it is, or where something else is.
    pub(crate) reads_places: bool,
    /// Its stack reads places, and one of them moves or has left a spring ringing or a ring spreading.
    pub(crate) places: bool,
    /// Its keyed colour, finish or tiling, or the keyed parameters of its glass.
    pub(crate) look: bool,
    /// Its liquid.
    pub(crate) liquid: bool,
}

impl Motion {
    /// Whether its stack gives other results at other times, even for one pose.
    pub(crate) fn in_stack(&self) -> bool {
        self.params || self.phases || self.places
    }

    pub(crate) fn is_any(&self) -> bool {
        self.in_stack() || self.placing || self.clip || self.look || self.liquid
    }
}

impl Scene {
    /// What changes about an object after time `from` and up to `to`.
    pub(crate) fn motion(&self, index: usize, from: f64, to: f64) -> Result<Motion, Error> {
        let object = &self.objects[index];
        let instance = self.instance(index, from).map_err(|cause| self.error_in(index, cause))?;
        let followed = self.followed_by(index);
        let placing = object.moves_within(from, to);
        let reads_places = instance.program().reads_transforms() || !followed.is_empty();
        let follows_motion = followed.iter().any(|&other| self.objects[other].moves_within(from, to));
        // Springs and liquid go on moving after what stirred them has stopped.
        let has_been_moved = object.moves_within(f64::NEG_INFINITY, to);
        let was_ever_moved = |&other: &usize| self.objects[other].moves_within(f64::NEG_INFINITY, to);
        let has_rings = instance.program().has_rings() && (has_been_moved || followed.iter().any(was_ever_moved));
        let mut motion = Motion {
            placing,
            clip: object.playing().is_some_and(|clip| clip.channels.iter().any(|channel| channel.moves())),
            params: false,
            phases: turning_speeds(&instance).next().is_some(),
            reads_places,
            places: (reads_places && placing)
                || follows_motion
                || has_rings
                || (instance.program().has_springs() && has_been_moved),
            look: object.look_changes_within(from, to),
            liquid: false,
        };
        for effect in object.effects.iter().filter(|effect| effect.changes_within(from, to)) {
            motion.params |= !effect.is_material();
            motion.look |= effect.info().name == "glass";
            motion.liquid |= effect.info().name == "liquid";
        }
        if object.vessel.is_some() {
            // Any open vessel may pour, out of itself or into this one.
            let may_pour = self.objects.iter().any(|other| other.liquid(from).is_some_and(|liquid| !liquid.sealed));
            motion.liquid |= instance.program().deforms() && motion.in_stack();
            motion.liquid |=
                has_been_moved || motion.clip || may_pour || self.gravity.changes_within(f64::NEG_INFINITY, to);
        }
        Ok(motion)
    }

    /// The objects that an object's movers follow.
    pub(crate) fn followed_by(&self, index: usize) -> Vec<usize> {
        let mut followed = Vec::new();
        for effect in &self.objects[index].effects {
            effect.base.clone().for_each_mover(&mut |mover| followed.extend(mover.follows.map(|other| other as usize)));
        }
        followed
    }
}
