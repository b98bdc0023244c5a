//! Turned vessels. Outlines are (radius, height), from the top of the axis down the outside.

use glam::Vec2;
use undula::mesh::Mesh;

const SEGMENTS: u32 = 48;

/// Rounds an outline's corners by cutting each off three times (Chaikin's method). A point given twice stays sharper.
fn rounded(points: &[[f32; 2]]) -> Mesh {
    let mut outline: Vec<Vec2> = points.iter().copied().map(Vec2::from).collect();
    for _ in 0..3 {
        let cuts = outline.windows(2).flat_map(|side| [side[0].lerp(side[1], 0.25), side[0].lerp(side[1], 0.75)]);
        outline = [outline[0]].into_iter().chain(cuts).chain([outline[outline.len() - 1]]).collect();
    }
    // Points that the outline hardly turns at only cost triangles.
    let mut kept = vec![outline[0]];
    for pair in outline[1..].windows(2) {
        let (before, after) = (pair[0] - kept[kept.len() - 1], pair[1] - pair[0]);
        if before.length() > 1e-3 && after.length() > 1e-6 && before.angle_to(after).abs() * before.length() > 1.2e-3 {
            kept.push(pair[0]);
        }
    }
    kept.push(outline[outline.len() - 1]);
    Mesh::turned(&kept, SEGMENTS)
}

/// A closed wine bottle.
pub(super) fn bottle() -> Mesh {
    let neck = [
        [0.0, 1.0],
        [0.04, 1.0],
        [0.047, 1.0],
        [0.047, 0.985],
        [0.052, 0.98],
        [0.052, 0.955],
        [0.046, 0.95],
        [0.046, 0.93],
        [0.048, 0.78],
        [0.052, 0.73],
    ];
    let body = [
        [0.134, 0.67],
        [0.134, 0.55],
        [0.134, 0.05],
        [0.134, 0.0],
        [0.1, 0.0],
        [0.07, 0.01],
        [0.04, 0.05],
        [0.0, 0.055],
    ];
    rounded(&[&neck[..], &body].concat())
}

/// A closed conical flask.
pub(super) fn flask() -> Mesh {
    rounded(&[
        [0.0, 1.0],
        [0.1, 1.0],
        [0.125, 1.0],
        [0.125, 0.97],
        [0.1, 0.955],
        [0.1, 0.92],
        [0.1, 0.72],
        [0.1, 0.66],
        [0.14, 0.58],
        [0.35, 0.13],
        [0.4, 0.0],
        [0.26, 0.0],
        [0.0, 0.0],
    ])
}

/// A closed round flask with a cork.
pub(super) fn potion() -> Mesh {
    let cork = [
        [0.0, 1.0],
        [0.08, 1.0],
        [0.1, 1.0],
        [0.097, 0.98],
        [0.088, 0.905],
        [0.088, 0.895],
        [0.135, 0.895],
        [0.135, 0.845],
        [0.1, 0.84],
        [0.1, 0.8],
        [0.1, 0.7],
    ];
    let ball = (0..8).map(|i| Vec2::from_angle(1.05 - 0.305 * i as f32) * 0.365 + Vec2::Y * 0.33).map(Vec2::into);
    rounded(&cork.into_iter().chain(ball).chain([[0.12, 0.0], [0.0, 0.0]]).collect::<Vec<_>>())
}

/// An open glass with thick walls, a stem and a foot.
pub(super) fn wine_glass() -> Mesh {
    let inside = [[0.0, 0.47], [0.07, 0.475], [0.215, 0.56], [0.235, 0.72], [0.178, 0.98], [0.174, 1.0]];
    let outside = [
        [0.186, 1.0],
        [0.19, 0.98],
        [0.248, 0.72],
        [0.228, 0.55],
        [0.07, 0.455],
        [0.018, 0.42],
        [0.016, 0.3],
        [0.016, 0.1],
        [0.025, 0.035],
        [0.19, 0.016],
        [0.205, 0.012],
        [0.205, 0.0],
        [0.18, 0.0],
        [0.0, 0.0],
    ];
    rounded(&[&inside[..], &outside].concat())
}

/// An open glass with a heavy base.
pub(super) fn tumbler() -> Mesh {
    rounded(&[
        [0.0, 0.12],
        [0.2, 0.12],
        [0.29, 0.12],
        [0.3, 0.22],
        [0.36, 0.96],
        [0.363, 1.0],
        [0.39, 1.0],
        [0.387, 0.96],
        [0.32, 0.06],
        [0.315, 0.0],
        [0.26, 0.0],
        [0.0, 0.0],
    ])
}

/// An open beer glass, which swells above its waist.
pub(super) fn pint() -> Mesh {
    let inside = [
        [0.0, 0.07],
        [0.1, 0.07],
        [0.175, 0.075],
        [0.17, 0.25],
        [0.2, 0.48],
        [0.272, 0.72],
        [0.258, 0.97],
        [0.256, 1.0],
    ];
    let outside = [
        [0.272, 1.0],
        [0.274, 0.97],
        [0.288, 0.72],
        [0.217, 0.48],
        [0.185, 0.25],
        [0.2, 0.03],
        [0.203, 0.0],
        [0.17, 0.0],
        [0.0, 0.0],
    ];
    rounded(&[&inside[..], &outside].concat())
}

/// A stout, open bottle with thick walls and a heavy base.
pub(super) fn decanter() -> Mesh {
    let inside = [
        [0.0, 0.09],
        [0.12, 0.09],
        [0.185, 0.09],
        [0.188, 0.18],
        [0.2, 0.56],
        [0.2, 0.67],
        [0.045, 0.72],
        [0.043, 0.8],
        [0.043, 0.98],
        [0.043, 1.0],
    ];
    let neck = [[0.075, 1.0], [0.075, 0.955], [0.06, 0.95], [0.06, 0.9], [0.062, 0.8], [0.066, 0.745]];
    let body = [[0.222, 0.69], [0.22, 0.56], [0.205, 0.05], [0.204, 0.0], [0.16, 0.0], [0.0, 0.0]];
    rounded(&[&inside[..], &neck, &body].concat())
}
