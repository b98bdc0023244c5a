//! How finely each object of a scene is subdivided.

use glam::Vec3;
use undula::mesh::{AUTO_TRIANGLES, MAX_TRIANGLES, SEAM_EDGE, Subdivision, has_seams};

use super::{MaxEdge, Scene};
use crate::Error;

struct Plan {
    object: usize,
    max_edge: f32,
    /// The largest that the object gets.
    scale: Vec3,
    budget: Option<usize>,
}

impl Scene {
    pub(super) fn subdivide(&mut self) -> Result<(), Error> {
        let duration = self.duration();
        let plan = |index| self.plan(index, duration).map_err(|cause| self.error_in(index, cause)).transpose();
        let plans: Vec<Plan> = (0..self.objects.len()).filter_map(plan).collect::<Result<_, _>>()?;
        // Counted before any is made, so that a scene past the limit is refused at once.
        let mut left = MAX_TRIANGLES;
        for &Plan { object, max_edge, scale, .. } in
            plans.iter().filter(|plan| plan.budget.is_none() && plans.len() > 1)
        {
            let count = Subdivision::new(&self.objects[object].model.scaled_parts(scale)).count(max_edge, left);
            let too_many = || self.error_in(object, undula::Error::TooManyTriangles { max_edge, limit: MAX_TRIANGLES });
            left -= count.ok_or_else(too_many)?;
        }
        let share = left / plans.iter().filter(|plan| plan.budget.is_some()).count().max(1);
        for Plan { object, max_edge, scale, budget } in plans {
            let done = self.objects[object].model.subdivide(max_edge, scale, budget.map(|budget| budget.min(share)));
            done.map_err(|cause| self.error_in(object, cause))?;
        }
        Ok(())
    }

    fn plan(&self, index: usize, duration: f64) -> Result<Option<Plan>, undula::Error> {
        let object = &self.objects[index];
        let (mut scale, mut finest) = (Vec3::ZERO, None::<f32>);
        self.survey(index, duration, &mut |time, instance| {
            scale = scale.max(object.placing(time).0.abs());
            finest = finest.into_iter().chain(instance.relative_max_edge()).reduce(f32::min);
        })?;
        if object.max_edge == MaxEdge::Auto && self.moves_along_seams(index)? {
            finest = Some(finest.map_or(SEAM_EDGE, |finest| finest.min(SEAM_EDGE)));
        }
        let size = (object.bounds.extent() * scale).max_element();
        let (max_edge, budget) = match (object.max_edge, finest) {
            (MaxEdge::Length(length), _) => (length, None),
            (MaxEdge::Auto, Some(share)) if size > 0.0 => (size * share.max(1e-3), Some(AUTO_TRIANGLES)),
            _ => return Ok(None),
        };
        Ok(Some(Plan { object: index, max_edge, scale, budget }))
    }

    /// Whether an effect moves parts that touch others which it leaves. A coarse part may have no vertex off that seam.
    fn moves_along_seams(&self, index: usize) -> Result<bool, undula::Error> {
        let object = &self.objects[index];
        let instance = self.instance(index, 0.0)?;
        if !instance.program().deforms() || !instance.program().selects_parts() {
            return Ok(false);
        }
        let parts = object.model.parts_at_rest();
        Ok(object.effects.iter().any(|effect| {
            effect.info().kind == undula::Kind::Deform && has_seams(&parts, &object.taken_by(&effect.selection()))
        }))
    }
}
