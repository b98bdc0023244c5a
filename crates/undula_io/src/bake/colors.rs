//! Puts an object's effects' colours into its vertices, and changes its materials no more than that needs.

use glam::Vec4;
use undula::mesh::{Mesh, Openness};
use undula::param::{Rgba, Sampling};
use undula::query::Probe;
use undula::{Blending, Stack};

use super::BakedPart;
use crate::Scene;
use crate::losses::{Feature, Features};
use crate::model::{Alpha, Material, Part};
use crate::scene::Object;

/// Colours that differ by less than this are equal but for rounding.
pub(super) const SAME_COLOR: f32 = 1e-4;

/// Bakes the parts of one object at one time.
pub(super) struct Painter<'a> {
    object: &'a Object,
    stack: Stack,
    time: f64,
    /// Takes what is found to be lost.
    features: &'a mut Features,
}

impl<'a> Painter<'a> {
    pub(super) fn new(scene: &'a Scene, index: usize, time: f64, features: &'a mut Features) -> Self {
        Painter { object: &scene.objects[index], stack: scene.stack(index, time), time, features }
    }

    /// The part's mesh, material and flat colours.
    pub(super) fn paint(&mut self, part: &Part, probe: &Probe) -> Result<BakedPart, undula::Error> {
        let program = probe.instance().program();
        let own_stack = program.selects_parts().then(|| self.stack.on_part(&self.object.model.names_of(part)));
        let stack = own_stack.as_ref().unwrap_or(&self.stack);
        let needs = stack.needs();
        let is_colored = (program.shades() || program.discards()) && !stack.effects.is_empty();

        let mut material = self.object.material(part, self.time);
        material.double_sided |= needs.two_sided;
        let mut baked =
            if is_colored { self.colored(probe, material)? } else { BakedPart::plain("", probe.mesh()?, material) };
        baked.mesh.validate()?;
        let is_translucent = baked.mesh.colors.iter().any(|color| color.w < 1.0);
        if needs.blending != Blending::Never && is_translucent {
            baked.material.alpha = Alpha::Blend;
        } else if program.discards() && is_translucent && baked.material.alpha == Alpha::Opaque {
            baked.material.alpha = Alpha::Mask(0.5);
        }
        Ok(baked)
    }

    fn colored(&mut self, probe: &Probe, mut material: Material) -> Result<BakedPart, undula::Error> {
        let rest = probe.body().mesh();
        let own = |vertex: usize| rest.colors.get(vertex).copied().unwrap_or(Vec4::ONE);
        let base = Vec4::from(material.color.0);
        let mut mesh = self.tinted(probe, &material, |_| base)?;
        let is_as_before = |(vertex, color): (usize, &Vec4)| color.abs_diff_eq(own(vertex) * base, SAME_COLOR);
        if mesh.colors.iter().enumerate().all(is_as_before) {
            mesh.colors = rest.colors.clone();
            return Ok(BakedPart::plain("", mesh, material));
        }

        // Vertex colours multiply a texture, so they can carry only an effect that leaves black black.
        let mut flat_colors = Vec::new();
        if let Some(texels) = texels(&material, rest)
            && self
                .tinted(probe, &material, |_| Vec4::W)?
                .colors
                .iter()
                .any(|color| color.truncate().max_element() > SAME_COLOR)
        {
            self.features.add_if(true, Feature::PaintOverTexture);
            flat_colors = self.tinted(probe, &material, |vertex| base * texels[vertex])?.colors;
            for (vertex, color) in mesh.colors.iter_mut().enumerate() {
                *color = (own(vertex) * base).with_w(color.w);
            }
        }
        // They multiply the base colour too, and may not pass 1.
        if mesh.colors.iter().all(|color| color.saturate().cmple(base + SAME_COLOR).all()) {
            for color in &mut mesh.colors {
                *color = Vec4::select(base.cmpgt(Vec4::ZERO), *color / base, Vec4::ONE);
            }
        } else {
            self.features.add_if(material.source.is_some() || material.name.is_some(), Feature::PaintOverColor);
            material.color = Rgba::WHITE;
        }
        Ok(BakedPart { flat_colors, ..BakedPart::plain("", mesh, material) })
    }

    /// The deformed mesh, with the colours that the effects make of its own times `color`.
    ///
    /// A two-sided material is drawn with each side's own normal, so snow lies on a leaf whichever way that faces.
    fn tinted(
        &mut self,
        probe: &Probe,
        material: &Material,
        color: impl Fn(usize) -> Vec4,
    ) -> Result<Mesh, undula::Error> {
        let mut mesh = probe.tinted_mesh(&color)?;
        if !material.double_sided {
            return Ok(mesh);
        }
        let rest = probe.body().mesh();
        let plain: Vec<Vec4> =
            (0..rest.positions.len()).map(|i| rest.colors.get(i).unwrap_or(&Vec4::ONE) * color(i)).collect();
        let backs = probe.back_colors(&plain)?;
        if mesh.colors.iter().zip(&backs).all(|(front, back)| front.abs_diff_eq(*back, SAME_COLOR)) {
            return Ok(mesh);
        }
        for (vertex, openness) in rest.openness().into_iter().enumerate() {
            let front = &mut mesh.colors[vertex];
            let back = backs[vertex];
            let shows_both = openness != Openness::Closed && !front.abs_diff_eq(back, SAME_COLOR);
            self.features.add_if(shows_both, Feature::TwoColoredSides);
            if openness == Openness::Sheet && back.distance(plain[vertex]) > front.distance(plain[vertex]) {
                *front = back;
            }
        }
        Ok(mesh)
    }
}

/// The linear colour of a material's texture at each vertex; `None` if the mesh shows no texture.
fn texels(material: &Material, mesh: &Mesh) -> Option<Vec<Vec4>> {
    let texture = material.texture.as_ref()?;
    let uvs = mesh.uv_sets().nth(texture.uv_set).filter(|uvs| !uvs.is_empty())?;
    let map = texture.picture.to_map().ok()?.with_sampling(Sampling { wrap: texture.wrap, ..Sampling::default() });
    let texel = |&uv| {
        let placed = (material.tiling * texture.transform).transform_point2(uv);
        Vec4::from(Rgba::from_srgb([0, 1, 2, 3].map(|channel| map.sample_placed(placed, channel))).0)
    };
    Some(uvs.iter().map(texel).collect())
}
