//! The joints that move each vertex.

use glam::{Affine3A, Mat3A, Vec3A};

use super::Mesh;

/// Four of the joints that move one vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// Places in the skin's list of joints.
    pub joints: [u16; 4],
    /// Their shares. Together with those of the vertex's [further joints](Mesh::more_influences), they add up to 1.
    pub weights: [f32; 4],
}

impl Influence {
    /// The vertex's matrix, given each joint's. A joint that is missing counts as no movement.
    pub fn blend(&self, joints: &[Affine3A]) -> Affine3A {
        let mut sum = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
        self.add_to(&mut sum, joints);
        sum
    }

    fn add_to(&self, sum: &mut Affine3A, joints: &[Affine3A]) {
        for (joint, weight) in self.pairs() {
            let joint = joints.get(usize::from(joint)).unwrap_or(&Affine3A::IDENTITY);
            sum.matrix3 += joint.matrix3 * weight;
            sum.translation += joint.translation * weight;
        }
    }

    /// Each joint with its weight.
    pub fn pairs(&self) -> impl Iterator<Item = (u16, f32)> + use<> {
        self.joints.into_iter().zip(self.weights)
    }
}

impl Mesh {
    /// Its lists of influences, strongest first; none if it has no skin.
    pub fn influence_sets(&self) -> impl Iterator<Item = &Vec<Influence>> {
        [&self.influences].into_iter().chain(&self.more_influences).filter(|set| !set.is_empty())
    }

    /// Each vertex's matrix, given each joint's.
    pub fn skin_matrices(&self, joints: &[Affine3A]) -> Vec<Affine3A> {
        let mut matrices: Vec<Affine3A> = self.influences.iter().map(|influence| influence.blend(joints)).collect();
        for set in &self.more_influences {
            for (matrix, influence) in matrices.iter_mut().zip(set) {
                influence.add_to(matrix, joints);
            }
        }
        matrices
    }

    /// Gives the next vertex its joints, as pairs of a joint and a weight in any order and of any sum. It keeps the
    /// strongest that fit `influences` and the lists in `more_influences`, and reorders `pairs`.
    pub fn push_influences(&mut self, pairs: &mut Vec<(u16, f32)>) {
        pairs.retain(|pair| pair.1 > 0.0 && pair.1.is_finite());
        pairs.sort_by_key(|pair| pair.0);
        pairs.dedup_by(|later, earlier| {
            if later.0 == earlier.0 {
                earlier.1 += later.1;
            }
            later.0 == earlier.0
        });
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        if pairs.is_empty() {
            pairs.push((0, 1.0));
        }
        pairs.resize(4 * (1 + self.more_influences.len()), (0, 0.0));
        let total: f32 = pairs.iter().map(|pair| pair.1).sum();
        let sets = [&mut self.influences].into_iter().chain(&mut self.more_influences);
        for (set, four) in sets.zip(pairs.as_chunks::<4>().0) {
            set.push(Influence { joints: four.map(|pair| pair.0), weights: four.map(|pair| pair.1 / total) });
        }
    }

    /// Each vertex's four strongest joints, with weights that add up to 1, which is what a GPU takes.
    pub fn strongest_influences(&self) -> impl Iterator<Item = Influence> {
        self.influences.iter().map(|influence| {
            let total = if self.more_influences.is_empty() { 1.0 } else { influence.weights.iter().sum() };
            Influence { joints: influence.joints, weights: influence.weights.map(|weight| weight / total) }
        })
    }
}
