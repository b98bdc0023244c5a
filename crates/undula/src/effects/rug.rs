use std::f32::consts::FRAC_PI_2;

use glam::Vec3;

use crate::expr::{Scalar, TINY, Vector};
use crate::param::Mover;
use crate::{Effect, Needs, Params, Vertex, choice, effect};

choice! {
    /// The shape that [`Rug`] takes over a mover.
    pub enum Profile {
        /// A bump of the given `radius` and `height`.
        Sine = "sine",
        /// Cloth lying on the mover's real sphere, which meets the floor without a crease.
        Drape = "drape",
    }
}

effect! {
    /// Something moves under a cloth, which lies in the object's XZ plane.
    pub struct Rug as "rug", Deform in World {
        /// Where the bump is when there are no movers. Unset: the object's centre.
        center: Option<Vec3> = None => point();
        /// The things under the cloth. Their bumps merge smoothly.
        movers: Vec<Mover> = Vec::new();
        /// How far from a mover the cloth is lifted. Unset: 20% of the object's size, or what a drape needs.
        radius: Option<f32> = None => unit("m").min(0.0);
        /// The bump's height; a drape takes it as the radius of a mover with no size. Unset: 8% of the object's size.
        height: Option<f32> = None => unit("m");
        /// How much of the sine lies between rim and centre: 1 is a dome, 2 a ring.
        sweep: f32 = 1.0 => range(0.0, 2.0);
        /// The shape of the bump.
        profile: Profile = Profile::Sine;
    }
}

type Traced = <Rug as Params>::Traced;

/// A mover as one vertex sees it.
struct Ball {
    radius: Scalar,
    present: Scalar,
    /// Of its centre above the vertex.
    height: Scalar,
    /// To its centre, in the rug's plane.
    distance: Scalar,
}

/// The drape's sphere is this much larger than the mover, so that flat triangles clear it too.
const CLEARANCE: f32 = 1.01;

impl Effect for Rug {
    fn deform(rug: &Traced, vertex: &mut Vertex) {
        let object = vertex.object;
        let height = rug.height.or(object.size * 0.08);
        let ball = |center: Vector, radius: Scalar, present| {
            let offset = center - vertex.position;
            let above = offset.dot(object.up);
            let radius = radius.if_positive(radius, height).max(TINY) * CLEARANCE;
            Ball { radius, present, height: above, distance: (offset - object.up * above).length() }
        };
        let mut balls: Vec<Ball> = (rug.movers.iter())
            .map(|mover| ball(object.point_from_world(mover.center), object.length_from_world(mover.radius), mover.present))
            .collect();
        if balls.is_empty() {
            balls.push(ball(rug.center.or(object.center), Scalar::ZERO, Scalar::ONE));
        }
        let lift = match rug.profile {
            Profile::Sine => {
                let radius = rug.radius.or(object.size * 0.2).max(TINY);
                vertex.resolve(radius * 1.5);
                height * sine(rug, &balls, radius)
            }
            Profile::Drape => {
                balls.iter().for_each(|ball| vertex.resolve(ball.present.if_positive(ball.radius * 2.5, object.size)));
                drape(rug, &balls)
            }
        };
        vertex.position += object.up * lift;
    }

    fn needs(&self) -> Needs {
        Needs { two_sided: true, ..Needs::default() }
    }
}

/// 0 to 1. Each bump takes its share of the height that the others leave, so a crowd is no taller than one.
fn sine(rug: &Traced, balls: &[Ball], radius: Scalar) -> Scalar {
    let sweep = rug.sweep.clamp(0.0, 2.0) * FRAC_PI_2;
    let bumps = balls.iter().map(|ball| (sweep * ball.present * (1.0 - ball.distance * (1.0 / radius)).max(0.0)).sin());
    bumps.fold(Scalar::ZERO, |lift, bump| lift.mix(1.0, bump)).within(0.0, 1.0)
}

fn drape(rug: &Traced, balls: &[Ball]) -> Scalar {
    // A smooth maximum, whose rounding shrinks with the lower of the two, so the floor stays flat.
    let merge = |a: Scalar, b: Scalar| {
        let width = (a * b / (a + b).max(TINY)).max(TINY);
        let overlap = (width - (a - b).abs()).max(0.0);
        a.max(b) + overlap * (overlap / width) * 0.25
    };
    let lift = balls.iter().map(|ball| drape_over(rug, ball) * ball.present).reduce(merge).unwrap_or(Scalar::ZERO);
    let tallest = balls.iter().fold(Scalar::ZERO, |tallest, ball| tallest.max((ball.height + ball.radius) * ball.present));
    // Merging adds at most an eighth, and stops adding once the lift is 1.62 times the lower height.
    lift.within(0.0, tallest * 1.125f32.powi(balls.len() as i32 - 1).min(1.7))
}

/// The cloth follows the sphere down to a ring, and leaves it there along the tangent. From the ring
/// it curves outward, so it stays above the sphere, and it reaches the floor level.
fn drape_over(rug: &Traced, ball: &Ball) -> Scalar {
    let top = (ball.height + ball.radius).max(ball.radius * 1e-4);
    let drop = (ball.radius * 0.45).min(top * 0.5);
    let ring_radius = (drop * (2.0 * ball.radius - drop)).sqrt();
    let ring_height = top - drop;
    // Where the tangent would meet the floor, measured from the ring.
    let tangent_run = ring_height * (ball.radius - drop) / ring_radius;
    let skirt = (rug.radius.or(ring_radius + tangent_run * 2.2) - ring_radius).max(tangent_run * 2.0);
    let remaining = (1.0 - (ball.distance - ring_radius) / skirt).saturate();
    let on_skirt = ring_height * remaining.pow(skirt / tangent_run);
    let inside = ball.distance.min(ring_radius);
    let on_sphere = top - ball.radius + (ball.radius * ball.radius - inside * inside).sqrt();
    let lift = (ball.distance - ring_radius).if_positive(remaining.if_positive(on_skirt, 0.0), on_sphere);
    (ball.height + ball.radius * (1.0 - 1e-4)).if_positive(lift, 0.0)
}
