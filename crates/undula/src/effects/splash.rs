use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;

use crate::expr::{Scalar, Vector, random};
use crate::param::Mover;
use crate::rings::{MOST_RINGS, Water};
use crate::{Effect, Needs, Object, Params, Pixel, Vertex, WaterKind, effect};

effect! {
    /// Rings that start where something enters the surface or moves through it. They stay there, spread and die.
    pub struct Splash as "splash", Deform in World {
        /// The things that splash. One that moves through the surface leaves a wake.
        movers: Vec<Mover> = Vec::new();
        /// How far a new ring rises. Unset: 7% of the wavelength.
        amplitude: Option<f32> = None => unit("m");
        /// The distance between a ring's crests. Unset: 5% of the object's size.
        wavelength: Option<f32> = None => unit("m").positive();
        /// How fast rings spread. A faster mover leaves a V. Unset: 1.5 wavelengths a second.
        speed: Option<f32> = None => unit("m/s").positive();
        /// How long a ring lasts.
        lifetime: f32 = 3.0 => unit("s").positive();
        /// How many rings live at once; one more ends the oldest. Each costs time at every vertex.
        rings: u8 = 64 => range(0.0, MOST_RINGS as f32);
        /// Adds the rings of raindrops. They turn the shading, and move no vertex.
        rain: bool = false;
        /// How hard it rains.
        rainfall: f32 = 0.6 => range(0.0, 1.0);
        /// How far a raindrop's ring spreads. Unset: 15 cm in the world.
        rain_radius: Option<f32> = None => unit("m").positive();
        /// The height of the water along the axis, which movers must reach. Unset: the top of the object's box.
        level: Option<f32> = None => unit("m");
        /// Up. Unset: Y, or the normal of a standing sheet.
        axis: Option<Vec3> = None => direction();
    }
}

type Traced = <Splash as Params>::Traced;

/// A ring's crests lie within this many wavelengths of its radius.
const RING_REACH: f32 = 1.25;
/// Many rings in one place rise to at most this many amplitudes.
const HIGHEST: f32 = 2.0;
/// Raindrops fall in the cells of this many grids, so that their rings overlap.
const RAIN_GRIDS: usize = 3;
/// Each cell gets this many drops, a second apart, before the rain repeats.
const DROPS: f32 = 4.0;
/// The radius of a raindrop's ring, in cells. The rest of the cell is room to move it about.
const DROP_RADIUS: f32 = 0.36;
/// The distance between its crests, in radii.
const DROP_WAVELENGTH: f32 = 0.3;
/// The slope of a new one.
const DROP_SLOPE: f32 = 0.4;

impl Effect for Splash {
    fn deform(splash: &Traced, vertex: &mut Vertex) {
        if splash.rings == 0 {
            return;
        }
        let [along, across, up] = axes(splash, &vertex.object);
        let water = water(splash, &vertex.object, [along, across, up]);
        let wavelength = water.wavelength;
        let [u, v] = [along, across].map(|axis| vertex.position.dot(axis * (1.0 / wavelength)));
        let mut sum = Scalar::ZERO;
        for ring in water.rings(usize::from(splash.rings).min(MOST_RINGS)) {
            let [center_u, center_v] = ring.center.map(|coordinate| coordinate / wavelength);
            // Rounded, or the centre would be a spike.
            let distance = ((u - center_u).squared() + (v - center_v).squared() + 0.02).sqrt();
            let past = distance - ring.radius / wavelength;
            let envelope = (1.0 - past.squared() * (1.0 / (RING_REACH * RING_REACH))).max(0.0).squared();
            sum += (past * TAU).sin() * envelope * ring.strength;
        }
        let limited = sum / (1.0 + sum.squared() * (1.0 / (HIGHEST * HIGHEST))).sqrt();
        vertex.position += up * splash.amplitude.or(wavelength * 0.07) * limited.within(-HIGHEST, HIGHEST);
        // Six edges to a wave. The normals are exact, and the rings are too low for their outline to show.
        vertex.resolve(wavelength * 4.0);
    }

    fn shade(splash: &Traced, pixel: &mut Pixel) {
        if !splash.rain {
            return;
        }
        let [along, across, _] = axes(splash, &pixel.object);
        let radius = splash.rain_radius.or(pixel.object.length_from_world(Scalar::from(0.15)));
        let cell_size = radius / DROP_RADIUS;
        let place = [along, across].map(|axis| pixel.position.dot(axis * (1.0 / cell_size)));
        let drops_so_far = Scalar::from(FRAC_PI_2).phase() * (DROPS / TAU);
        let mut sum = Scalar::ZERO;
        for grid in 0..RAIN_GRIDS {
            sum += raindrops(place, grid as f32, drops_so_far, splash.rainfall);
        }
        pixel.bump(sum * (radius * (DROP_SLOPE * DROP_WAVELENGTH / TAU)));
    }

    fn needs(&self) -> Needs {
        Needs { water: WaterKind::Still, ..Needs::default() }
    }
}

/// Two unit vectors in the surface, and its normal.
fn axes(splash: &Traced, object: &Object) -> [Vector; 3] {
    let up = splash.axis.or(object.face_axis()).normalize();
    let along = Vector::X.square_to(up);
    [along, along.cross(up), up]
}

fn water(splash: &Traced, object: &Object, [along, across, up]: [Vector; 3]) -> Water<Scalar> {
    let wavelength = splash.wavelength.or(object.size * 0.05);
    let level = splash.level.or(object.center.dot(up) + object.span(up) * 0.5);
    let mut bodies = Vec::new();
    for mover in &splash.movers {
        let center = object.point_from_world(mover.center);
        let radius = object.length_from_world(mover.radius);
        bodies.push([center.dot(along), center.dot(across), center.dot(up) - level, radius, mover.present]);
    }
    let from_world = [along, across].map(|axis| {
        let [x, y, z] = [Vector::X, Vector::Y, Vector::Z].map(|unit| object.vector_from_world(unit).dot(axis));
        [x, y, z, object.point_from_world(Vector::ZERO).dot(axis)]
    });
    Water { wavelength, speed: splash.speed.or(wavelength * 1.5), lifetime: splash.lifetime, from_world, bodies }
}

/// The height of one grid's rings, from −1 to 1. `place` is in cells.
fn raindrops(place: [Scalar; 2], grid: f32, drops_so_far: Scalar, rainfall: Scalar) -> Scalar {
    // Each grid is turned and shifted against the others, so that no rows show.
    let (sin, cos) = (0.4 + 1.1 * grid).sin_cos();
    let u = place[0] * cos - place[1] * sin + 0.37 * grid;
    let v = place[0] * sin + place[1] * cos + 0.61 * grid;
    let offset = random(u.floor() + 1000.0 * grid, v.floor());
    let time = drops_so_far + offset;
    let age = time.fract();
    let drop = (time.floor() * (1.0 / DROPS)).fract() * DROPS;
    let chance = |salt: f32| random((offset * 65_536.0).floor(), drop + salt * DROPS);

    let room = 1.0 - 2.0 * DROP_RADIUS;
    let to_u = u.fract() - (DROP_RADIUS + chance(0.0) * room);
    let to_v = v.fract() - (DROP_RADIUS + chance(1.0) * room);
    let distance = (to_u.squared() + to_v.squared() + 1e-4).sqrt() * (1.0 / DROP_RADIUS);
    // Its outer edge reaches the radius as it dies, so it never leaves its cell.
    let past = (distance - age * (1.0 - DROP_WAVELENGTH)) * (1.0 / DROP_WAVELENGTH);
    let envelope = (1.0 - past.squared()).max(0.0).squared();
    let strength = (age * 12.0).min(1.0) * (1.0 - age).squared();
    (past * TAU).sin() * envelope * (rainfall - chance(2.0)).if_positive(strength, 0.0)
}
