//! What a vessel is to show, from its components.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use undula::Fields;
use undula::liquid::{Glass, GlassStyle, Interior, Liquid, Vessel};
use undula::param::{Map, Param, Survey};

use super::look::reads_place;

pub(super) struct Wanted<'a> {
    pub(super) liquid: Option<(&'a Liquid, &'a Arc<Vessel>)>,
    pub(super) glass: Option<&'a Glass>,
}

impl Wanted<'_> {
    /// The glass, unless the model keeps its own materials.
    pub(super) fn drawn_glass(&self) -> Option<&Glass> {
        self.glass.filter(|glass| glass.replaces_material())
    }

    pub(super) fn physical_glass(&self) -> Option<&Glass> {
        self.drawn_glass().filter(|glass| glass.style == GlassStyle::Physical)
    }

    pub(super) fn toon_glass(&self) -> Option<&Glass> {
        self.drawn_glass().filter(|glass| glass.style == GlassStyle::Toon)
    }

    /// Whether some of the glass shows the model's own material.
    pub(super) fn has_labels(&self) -> bool {
        self.drawn_glass().is_some_and(|glass| glass.has_bands() || glass.strength < 1.0)
    }

    pub(super) fn clarity(&self) -> Option<f32> {
        self.liquid.map(|(liquid, _)| liquid.clarity_in(self.glass))
    }

    pub(super) fn is_cloudy(&self) -> bool {
        self.clarity().is_some_and(|clarity| clarity > 0.0 && clarity < 1.0)
    }

    pub(super) fn needs_lens(&self) -> bool {
        self.physical_glass().is_some() || self.clarity().is_some_and(|clarity| clarity > 0.0)
    }

    pub(super) fn interior(&self) -> Interior {
        match self.liquid {
            Some((liquid, _)) => Interior::Hollow(liquid.cavity, liquid.wall),
            None if self.glass.is_some_and(|glass| glass.solid) => Interior::Solid,
            None => Interior::Hollow(Liquid::default().cavity, None),
        }
    }

    pub(super) fn gives_light(&self) -> bool {
        self.liquid.is_some_and(|(liquid, _)| liquid.glow > 0.0 && liquid.glow_light > 0.0)
    }

    pub(super) fn maps(&self) -> Vec<Map> {
        let mut survey = Survey::default();
        if let Some((liquid, _)) = self.liquid {
            Fields::survey(liquid, &mut survey);
        }
        if let Some(glass) = self.drawn_glass() {
            Fields::survey(glass, &mut survey);
        }
        survey.maps
    }

    /// A digest of all that needs other materials, maps or helpers when it changes.
    pub(super) fn structure(&self) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        self.liquid.map(|(liquid, vessel)| (Arc::as_ptr(vessel), liquid.texture.is_some())).hash(&mut hasher);
        (self.glass.is_some(), self.needs_lens(), self.is_cloudy(), self.gives_light()).hash(&mut hasher);
        self.clarity().map(|clarity| clarity > 0.0).hash(&mut hasher);
        self.drawn_glass()
            .map(|glass| (self.has_labels(), glass.strength < 1.0, glass.texture.is_some()))
            .hash(&mut hasher);
        self.toon_glass().map(|glass| (ramps_digest(glass), reads_place(glass))).hash(&mut hasher);
        self.physical_glass().map(|glass| (glass.solid, glass.roughness.map(|own| own > 0.0))).hash(&mut hasher);
        for map in self.maps() {
            map.digest().hash(&mut hasher);
        }
        hasher.finish()
    }
}

pub(super) fn ramps_digest(glass: &Glass) -> u64 {
    let mut survey = Survey::default();
    let mut numbers = Vec::new();
    for ramp in [&glass.ramp, &glass.specular_ramp] {
        ramp.survey(&mut survey);
        ramp.write(&mut numbers);
    }
    let maps: Vec<Option<u64>> = survey.maps.iter().map(Map::digest).collect();
    FxBuildHasher.hash_one((survey.shape(), bytemuck::cast_slice::<f32, u32>(&numbers), maps))
}
