use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use image::{DynamicImage, ImageBuffer, Luma, RgbaImage};
use undula::param::Rgba;

use super::noise;

type Entry = (&'static str, fn() -> DynamicImage);

pub(super) const ALL: &[Entry] = &[
    ("checker", checker),
    ("rug", rug),
    ("wood", wood),
    ("flag", flag),
    ("label", label),
    ("ribs", ribs),
    ("tiles", tiles),
    ("stones", stones),
];

/// The middle of each texel of a square picture, row by row.
fn texels(side: u32) -> impl Iterator<Item = Vec2> + Clone {
    (0..side * side).map(move |i| (Vec2::new((i % side) as f32, (i / side) as f32) + 0.5) / side as f32)
}

fn painted(side: u32, colors: impl Iterator<Item = Rgba>) -> DynamicImage {
    RgbaImage::from_vec(side, side, colors.flat_map(Rgba::to_srgb_bytes).collect())
        .expect("one colour for each texel")
        .into()
}

fn dimmed(color: Rgba, light: f32) -> Rgba {
    Rgba::hex(0).mix(color, light)
}

fn checker() -> DynamicImage {
    let color =
        |uv: Vec2| Rgba::hex(if (uv * 8.0).as_uvec2().element_sum().is_multiple_of(2) { 0xf1ece2 } else { 0x3f7f8c });
    painted(512, texels(512).map(color))
}

/// A knotted carpet: borders, a field of lozenges and a medallion.
fn rug() -> DynamicImage {
    const KNOTS: f32 = 256.0;
    let [red, navy, cream, gold, teal] = [0x9e2a22, 0x1b2a4a, 0xe9d9b6, 0xd39a3c, 0x2f6f6c].map(Rgba::hex);
    let lozenge = |p: Vec2| p.abs().element_sum();
    let rings = |distance: f32, rings: &[(f32, Rgba)]| rings.iter().find(|ring| distance < ring.0).map(|ring| ring.1);
    let pattern = |uv: Vec2| {
        // Folded eight ways: x runs out to the nearest side, y along it.
        let p = (((uv * KNOTS).floor() + 0.5) / KNOTS * 2.0 - 1.0).abs();
        let p = Vec2::new(p.max_element(), p.min_element());
        let tile = |p: Vec2, size: f32| (p / size + 0.5).fract_gl() - 0.5;
        let star = |p: Vec2| p.abs().max_element().min(lozenge(p) * 0.7);
        let zigzag = |middle: f32| {
            if tile(Vec2::splat(p.y), 0.055).x.abs() * 0.055 + middle - 0.014 > p.x { gold } else { teal }
        };
        match p.x {
            0.975.. => red,
            0.96.. | 0.905..0.92 | 0.725..0.74 | 0.67..0.685 => cream,
            0.92.. => zigzag(0.94),
            0.74.. => rings(star(tile(p, 0.8225 / 5.0)), &[(0.07, gold), (0.15, red), (0.25, cream), (0.3, teal)])
                .unwrap_or(navy),
            0.685.. => zigzag(0.705),
            _ => {
                let medallion = [
                    (0.03, gold),
                    (0.07, red),
                    (0.09, cream),
                    (0.15, teal),
                    (0.165, gold),
                    (0.25, navy),
                    (0.27, cream),
                    (0.29, navy),
                ];
                let corner = [(0.07, gold), (0.11, red), (0.13, cream), (0.24, navy), (0.265, cream)];
                let field = [(0.08, cream), (0.17, navy), (0.23, gold), (0.47, red), (0.53, dimmed(red, 0.45))];
                rings(star(p), &medallion)
                    .or(rings(lozenge(p - 0.67), &corner))
                    .or(rings(lozenge(tile(p, 0.67 / 4.0)), &field))
                    .unwrap_or(red)
            }
        }
    };
    let wear = noise::at(texels(1024).map(|uv| (uv * Vec2::new(6.0, 60.0)).extend(0.5)), 4);
    let pile = |uv: Vec2| (uv * KNOTS * PI).map(f32::sin).abs().element_product();
    painted(1024, texels(1024).zip(wear).map(|(uv, wear)| dimmed(pattern(uv), 0.8 + 0.12 * wear + 0.2 * pile(uv))))
}

/// Eight planks, which repeat.
fn wood() -> DynamicImage {
    let plank = |uv: Vec2| {
        let row = (uv.y * 8.0).floor();
        (row, Vec2::new((uv.x + row * 0.382).fract(), (uv.y * 8.0).fract()))
    };
    let grain = noise::at(texels(1024).map(plank).map(|(row, p)| Vec3::new(p.x * 3.0, p.y * 7.0, row * 3.7)), 5);
    let color = |((row, p), grain): ((f32, Vec2), f32)| {
        let is_gap = p.x < 0.002 || p.y < 0.018;
        let shade = 0.5 + 0.28 * grain + 0.1 * (grain * 22.0).sin() + 0.18 * (row * 2.3).sin();
        dimmed(Rgba::hex(0x6e4526).mix(Rgba::hex(0xb88a56), shade.clamp(0.0, 1.0)), if is_gap { 0.3 } else { 1.0 })
    };
    painted(1024, texels(1024).map(plank).zip(grain).map(color))
}

/// A wall of bricks in rows that are offset by half, which repeats.
struct Bond {
    /// The bricks across the picture, and its rows.
    count: Vec2,
}

impl Bond {
    /// The number of the brick at a point, and how far that is from a joint, in heights of a row.
    fn brick_at(&self, uv: Vec2) -> (f32, f32) {
        let row = (uv.y * self.count.y).floor();
        let place = uv * self.count + Vec2::X * row / 2.0;
        let from_edges = (0.5 - (place.fract_gl() - 0.5).abs()) * Vec2::new(self.count.y / self.count.x, 1.0);
        (row * self.count.x + place.x.floor() % self.count.x, from_edges.min_element())
    }
}

/// A point for noise that has no seam where a picture repeats.
fn folded(uv: Vec2) -> Vec3 {
    (uv - 0.5).abs().extend(0.5)
}

/// A number from 0 to 1 for each brick.
fn brick_shade(number: f32) -> f32 {
    ((number * 12.9898).sin() * 43.758).rem_euclid(1.0)
}

/// Glazed ivory tiles in dark grout.
fn tiles() -> DynamicImage {
    let bond = Bond { count: Vec2::new(4.0, 10.0) };
    let glaze = noise::at(texels(1024).map(|uv| folded(uv) * 14.0), 2);
    let color = |(uv, glaze): (Vec2, f32)| {
        let (number, from_joint) = bond.brick_at(uv);
        let tile =
            Rgba::hex(0xd9c3a0).mix(Rgba::hex(0xfff4de), (0.7 * brick_shade(number) + 0.2 * glaze).clamp(0.0, 1.0));
        let rounded = dimmed(tile, 0.6 + 0.4 * (from_joint * 6.0).min(1.0));
        Rgba::hex(0x3a2c22).mix(rounded, ((from_joint - 0.03) * 70.0).clamp(0.0, 1.0))
    };
    painted(1024, texels(1024).zip(glaze).map(color))
}

/// Rough, grey stones in dark mortar.
fn stones() -> DynamicImage {
    let bond = Bond { count: Vec2::new(4.0, 8.0) };
    let grain = noise::at(texels(1024).map(|uv| folded(uv) * 22.0), 3);
    let color = |(uv, grain): (Vec2, f32)| {
        let (number, from_joint) = bond.brick_at(uv);
        let stone = dimmed(Rgba::hex(0x9a948a), 0.5 + 0.5 * brick_shade(number) + 0.35 * grain);
        dimmed(stone, 0.12 + 0.88 * ((from_joint + 0.05 * grain - 0.03) * 9.0).clamp(0.0, 1.0))
    };
    painted(1024, texels(1024).zip(grain).map(color))
}

/// A sun over waves, for a cloth that is half as long again as it is high.
fn flag() -> DynamicImage {
    let color = |uv: Vec2| {
        let covered = |inside: f32| (inside * 512.0 + 0.5).clamp(0.0, 1.0);
        let sun = covered(0.24 - ((uv - Vec2::new(0.5, 0.46)) * Vec2::new(1.5, 1.0)).length());
        let sky = Rgba::hex(0xf6ead2).mix(Rgba::hex(0xee6a2c), sun);
        [(0.58, 0x36a9b5), (0.71, 0x1d6f9c), (0.84, 0x15345f)].into_iter().fold(sky, |above, (level, sea)| {
            above.mix(Rgba::hex(sea), covered(uv.y - level - 0.022 * (TAU * (4.0 * uv.x + 3.0 * level)).sin()))
        })
    };
    painted(512, texels(512).map(color))
}

/// For the bottle: a foil at the top, and a paper label with a sun over vineyard rows.
fn label() -> DynamicImage {
    let [paper, wine, gold] = [0xefe6cf, 0x5e1020, 0xc9a24d].map(Rgba::hex);
    let color = |uv: Vec2| {
        // Square units on the bottle's body, from the label's middle.
        let p = (uv - Vec2::new(0.5, 0.675)) * Vec2::new(0.84, 1.15);
        let line = |distance: f32, width: f32| ((width - distance.abs()) * 900.0 + 0.5).clamp(0.0, 1.0);
        let hill = p.y - 0.012 - 0.014 * (p.x * 30.0).sin();
        let land = if hill > 0.0 {
            wine.mix(paper, line((p.x / (p.y + 0.05) * 2.2).rem_euclid(1.0) * 0.02 - 0.01, 0.0015))
        } else {
            paper.mix(gold, line((p - Vec2::new(0.012, -0.014)).length(), 0.03))
        };
        let badge = paper.mix(land, line(p.length(), 0.066)).mix(gold, line(p.length() - 0.073, 0.002));
        let framed = badge.mix(wine, line(p.y.abs() - 0.118, 0.005)).mix(gold, line(p.y.abs() - 0.105, 0.0015));
        if uv.y < 0.3 { wine.mix(gold, line(uv.y - 0.165, 0.004)) } else { framed }
    };
    painted(1024, texels(1024).map(color))
}

/// A height map: twisted ribs that fade out at the top and the bottom, in 16 bits.
fn ribs() -> DynamicImage {
    let height = |uv: Vec2| 0.5 + 0.5 * (TAU * (10.0 * uv.x + 2.5 * uv.y)).sin() * (PI * uv.y).sin().powi(2);
    let heights = texels(512).map(|uv| (height(uv) * 65_535.0) as u16).collect();
    ImageBuffer::<Luma<u16>, _>::from_vec(512, 512, heights).expect("one height for each texel").into()
}
