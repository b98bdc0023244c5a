// A clear liquid's head, and the bubbles in it.

import bevy_undula::liquid::froth::{blotches, lather, rings, scatter, sway};
import bevy_undula::liquid::clear::lens::{CAVITY, FOAM, LIQUID, SPLASH, above_surface, field, lens};
import bevy_undula::params::params::row;

// The head that a full shake adds, in widths.
const SHAKEN_HEAD = 0.12;
// Bubbles rise in columns, this many across the vessel, and this many to a column's width.
const COLUMNS = 8.0;
const BUBBLES_PER_CELL = 2.5;
const MOST_COLUMNS = 12;
// How far a stream's bubbles spread, in widths.
const PLUME = 0.2;
// A turn that keeps the rows of the foam's lattice from lining up with the vessel.
const SKEW = mat3x3(0.6, 0.48, -0.64, -0.8, 0.36, -0.48, 0.0, 0.8, 0.6);

struct Foam {
    cover: f32,
    // Its cells are darker than the skin between them.
    shade: f32,
}

// In widths.
fn head() -> f32 {
    return row(lens.look + FOAM).w + SHAKEN_HEAD * lens.foam;
}

// How much of a stream's plume of bubbles a point lies in.
fn plume(position: vec3<f32>) -> f32 {
    let splash = row(lens.slot + SPLASH);
    let offset = (position - splash.xyz) / (PLUME * lens.liquid_width);
    let depth = dot(offset, lens.up);
    return splash.w * exp(-dot(offset, offset) + 0.85 * depth * depth);
}

// The slope of the rings that run out from a stream.
fn splash_slope(position: vec3<f32>) -> vec3<f32> {
    let splash = row(lens.slot + SPLASH);
    return splash.w * rings((position - splash.xyz) / lens.liquid_width, lens.time);
}

// The foam where a ray passes the liquid's surface, or else the wall beside the liquid. `pixel` is a pixel's width.
fn foam_at(position: vec3<f32>, is_surface: bool, pixel: f32) -> Foam {
    let cavity = field(position, CAVITY);
    let depth = -above_surface(position, cavity).w / lens.liquid_width;
    let stirred = plume(position);
    if !is_surface && depth > 1.3 * head() + 0.02 {
        return Foam(0.0, 1.0);
    }
    // Cells that are smaller than a pixel would only flicker.
    let detail = saturate(lens.liquid_width / pixel / 50.0 - 0.4);
    let place = position / lens.liquid_width;
    let cells = lather(SKEW * place * 38.0 + 0.6 * sway(place.yzx * 47.0)) * detail;
    let patches = blotches(place);
    if is_surface {
        // Foam clings to the wall, and covers the middle only when there is plenty.
        let from_wall = -cavity.w / lens.field_width;
        let amount = head() * (16.0 + 50.0 * exp(-14.0 * from_wall)) + 1.4 * stirred;
        return Foam(smoothstep(0.0, 0.5, amount - 0.75 - 0.2 * patches - 0.3 * cells), 0.8 - 0.12 * cells - 0.02 * patches);
    }
    // The cells are coarser, and wetter, toward the bottom.
    let bottom = head() * (1.0 + 0.05 * patches * lens.foam) + 0.012 * cells;
    let blur = pixel / lens.liquid_width + 0.25 * min(head(), 0.1);
    let wetness = saturate(depth / max(bottom, 1e-6));
    return Foam(saturate((bottom - depth) / blur + 0.5) * saturate(head() / blur), 1.0 - (0.06 + 0.2 * wetness * wetness) * cells - 0.12 * wetness * wetness);
}

// How much of a pixel the bubbles along a stretch of a ray cover (x), and how far along the clearest of them is (y).
fn bubbles(start: vec3<f32>, direction: vec3<f32>, span: f32, pixel: f32) -> vec2<f32> {
    let fizz = row(lens.look + LIQUID).z;
    let scale = COLUMNS / lens.liquid_width;
    let east = normalize(cross(lens.up, select(vec3(0.0, 0.0, 1.0), vec3(1.0, 0.0, 0.0), abs(lens.up.z) > 0.9)));
    let axes = mat3x3(east, lens.up, cross(east, lens.up));
    let origin = start * axes * scale;
    let heading = direction * axes;
    let edge = pixel * scale;
    // Walks the columns that the ray passes through.
    var column = floor(origin.xz);
    let stride = 1.0 / max(abs(heading.xz), vec2(1e-6));
    var next = abs(column + step(vec2(0.0), heading.xz) - origin.xz) * stride;
    var best = vec2(0.0);
    for (var i = 0; i < MOST_COLUMNS; i++) {
        let own = scatter(vec3(column, 11.0));
        let foot = column + 0.25 + 0.5 * own.xy;
        let along = dot(foot - origin.xz, heading.xz) / max(dot(heading.xz, heading.xz), 1e-6);
        if along > 0.0 && along < span * scale {
            // The pattern repeats every 32 bubbles, a whole number of times in the 8 seconds at which time wraps.
            let risen = lens.time * 4.0 * floor(3.0 + 3.0 * own.x);
            let number = floor((origin.y + heading.y * along) * BUBBLES_PER_CELL - risen);
            let random = scatter(vec3(column.x, number - 32.0 * floor(number / 32.0), column.y));
            let stirred = lens.foam * 0.5 + 2.0 * plume(start + direction * along / scale);
            // Fizz comes from a few flaws in the glass, in strings. A shake leaves bubbles anywhere.
            let is_there = (own.z < 0.45 * fizz && random.z < 0.7) || random.z < stirred;
            let wander = (random.xy - 0.5) * (0.12 + 0.25 * saturate(stirred));
            let center = vec3(foot.x + wander.x, (number + 0.35 + 0.3 * random.y + risen) / BUBBLES_PER_CELL, foot.y + wander.y);
            let radius = (0.035 + 0.075 * random.x * random.x) * f32(is_there);
            let miss = length(cross(center - origin, heading));
            // A bright skin around a clearer middle.
            let cover = saturate((radius - miss) / edge + 0.5) * saturate(radius / edge) * (0.45 + 0.55 * smoothstep(0.3, 0.9, miss / max(radius, 1e-4)));
            if cover > best.x {
                best = vec2(cover, along / scale);
            }
        }
        if min(next.x, next.y) > span * scale {
            break;
        }
        let taken = select(vec2(0.0, 1.0), vec2(1.0, 0.0), next.x < next.y);
        column += taken * sign(heading.xz);
        next += taken * stride;
    }
    return best;
}
