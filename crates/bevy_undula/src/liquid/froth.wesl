// The patterns of ripples and foam, for toon and clear liquid alike.

const TAU: f32 = 6.2831853;

// Near enough to a sine for water, at a fraction of the cost on a software driver.
fn sway(angles: vec3<f32>) -> vec3<f32> {
    let t = fract(angles / TAU) * 2.0 - 1.0;
    return 4.0 * t * (abs(t) - 1.0);
}

// The slope (xyz) and the height (w) of three crossing wave trains, in widths. Speeds are whole turns in 8 seconds, where time wraps.
fn ripples(p: vec3<f32>, time: f32) -> vec4<f32> {
    let a = vec3(11.0, 3.0, 6.0);
    let b = vec3(-7.0, 9.0, 15.0);
    let c = vec3(21.0, -13.0, -12.0);
    let phases = vec3(dot(p, a), dot(p, b), dot(p, c)) + time * TAU * vec3(1.5, -1.875, 2.5);
    let sizes = vec3(0.009, 0.006, 0.003);
    let slopes = sway(phases + TAU / 4.0) * sizes;
    return vec4(a * slopes.x + b * slopes.y + c * slopes.z, dot(sway(phases), sizes));
}

// The slope of the rings that run out from a stream, at an `offset` from it in widths.
fn rings(offset: vec3<f32>, time: f32) -> vec3<f32> {
    let span = max(length(offset), 1e-4);
    return offset / span * (0.3 * exp(-3.0 * span) * sway(vec3(55.0 * span - 5.0 * TAU * time)).x);
}

// Three numbers from 0 to 1 for each cell of a lattice.
fn scatter(cell: vec3<f32>) -> vec3<f32> {
    let mixed = bitcast<vec3<u32>>(vec3<i32>(cell)) * vec3(0x9e3779b1u, 0x85ebca6bu, 0x2c1b3c6du);
    let bits = (mixed.x ^ mixed.y ^ mixed.z ^ (mixed.x >> 13u) ^ (mixed.z >> 17u)) * 0x297a2d39u;
    return vec3<f32>((vec3(bits) >> vec3(24u, 16u, 8u)) & vec3(255u)) / 255.0;
}

// 0 on the skin between foam's cells, up to 1 inside them.
fn lather(p: vec3<f32>) -> f32 {
    var inside = 0.0;
    for (var layer = 0.0; layer < 3.0; layer += 1.0) {
        let q = p * (1.0 + 0.45 * layer) + layer * 7.3;
        let random = scatter(floor(q));
        inside = max(inside, 1.0 - smoothstep(0.2, 0.42, distance(fract(q), 0.4 + 0.2 * random) * (1.0 + 0.6 * random.x)));
    }
    return inside;
}

// Smooth patches, from about -1 to 1, at a point that is given in widths.
fn blotches(p: vec3<f32>) -> f32 {
    let swirl = p * 13.0 + 1.3 * sway(p.zxy * 17.0);
    return dot(sway(swirl), sway(swirl.yzx * 1.3 + 1.0));
}
