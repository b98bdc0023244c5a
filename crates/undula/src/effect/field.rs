//! Numbers that the mesh brings for each position: a map's value, a vertex colour, shelter.

use super::Object;
use super::vertex::{surface, with_slope};
use crate::expr::{FieldSource, MeshData, Scalar, Vector, recording};
use crate::graph::{Attribute, Mark};
use crate::mesh::surface::MAP_PLANES_START;
use crate::param::TracedMap;

impl FieldSource {
    pub(crate) fn exposure(object: &Object, direction: Vector) -> Self {
        FieldSource::Exposure(object.to_object.times(direction).normalize().ids())
    }

    /// Its value, 0..=1, with its slope.
    pub(crate) fn at_vertex(self) -> Scalar {
        self.note_read();
        let place = recording(|r| {
            r.fields.iter().position(|&known| known == self).unwrap_or_else(|| {
                r.fields.push(self);
                r.field_depths.push(r.depth);
                r.fields.len() - 1
            })
        });
        let first = 4 * (MAP_PLANES_START + place);
        with_slope(surface(first + 3), Vector::from_fn(|axis| surface(first + axis))).within(0.0, 1.0)
    }

    pub(crate) fn at_pixel(self) -> Scalar {
        let FieldSource::Map(map) = self else { return self.at_vertex().marked(Mark::Interpolated) };
        self.note_read();
        let uv = [(0, "uv.x"), (1, "uv.y")].map(|(i, field)| Scalar::attribute(Attribute::Uv, i).provided_as(field));
        let sampling = recording(|r| r.samplings[map]);
        TracedMap(map as u16).sample(sampling.map_or(uv, |sampling| sampling.place(uv)), 0)
    }

    fn note_read(self) {
        let data = match self {
            FieldSource::Map(_) => MeshData::Uvs,
            FieldSource::Color(_) => MeshData::Colors,
            FieldSource::Exposure(_) | FieldSource::Selection(_) => return,
        };
        recording(|r| r.mesh_reads.push((data, r.scope.clone())));
    }
}

impl From<TracedMap> for FieldSource {
    fn from(map: TracedMap) -> Self {
        FieldSource::Map(map.0.into())
    }
}
