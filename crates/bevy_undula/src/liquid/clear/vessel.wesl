// Physical glass with all that it holds, or clear liquid by itself.

import bevy_pbr::render::{
    forward_io::{FragmentOutput, VertexOutput},
    mesh_bindings::mesh,
    mesh_functions,
    mesh_view_bindings::view,
    pbr_functions,
};
import undula::{rest_position, shade};
import bevy_undula::liquid::clear::backdrop;
import bevy_undula::liquid::clear::distant::estimate;
import bevy_undula::liquid::clear::lens::{
    CAVITY, CENTER, GLASS, HULL, IN_GLASS, OUTSIDE, TINT, Crossing, Ray, absorption, cross_over, field, height_above_mouth, lens,
    load_lens, medium_in_cavity, met_by,
};
import bevy_undula::liquid::lighting::brightest;
import bevy_undula::params::params::{appearance_slot, row, sample_color_map};
import bevy_undula::liquid::clear::path::{Mirror, Path, Placement, UNSEEN, add_matte, in_world, leave, line_of_sight, pixel_width, placement, trace};

// A pixel farther from a field's surface than this share of the width is on a part that the fields have missed.
const ON_SURFACE = 0.05;
// With MSAA, each pixel of a vessel that is this many pixels wide gets two rays, and two more if those differ by this much.
const SMOOTHED_WIDTH = 32.0;
const EDGE_CONTRAST = 0.06;

// The shortest turn from one unit vector to another.
fn turn_between(a: vec3<f32>, b: vec3<f32>) -> mat3x3<f32> {
    let axis = cross(a, b);
    let skew = mat3x3(0.0, axis.z, -axis.y, -axis.z, 0.0, axis.x, axis.y, -axis.x, 0.0);
    return mat3x3(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0) + skew + skew * skew * (1.0 / (1.0 + dot(a, b)));
}

// Where a ray that runs along `direction` to `position` has come in through the mouth; w is 0 if it has not.
fn mouth_entry(position: vec3<f32>, direction: vec3<f32>) -> vec4<f32> {
    let height = height_above_mouth(position);
    let back = height / min(dot(lens.mouth.xyz, direction), -1e-6);
    if height > ON_SURFACE * lens.width || back > lens.size {
        return vec4(0.0);
    }
    let entry = position - direction * back;
    return vec4(entry, f32(field(entry, CAVITY).w < 0.0));
}

// How a ray from the camera meets the vessel.
struct Entry {
    ray: Ray,
    crossing: Crossing,
    // Whether it is on a part that the fields have missed, such as a handle.
    is_thin: bool,
    // Whether it is on the far side's inner face, which the ray from the near side will reach.
    is_inner: bool,
}

// For a point of the mesh, where it lies at rest and in the world. It also sets the `placement`.
fn enter(position: vec3<f32>, world_position: vec3<f32>, normal: vec3<f32>) -> Entry {
    placement = Placement(position, world_position, turn_between(normal, normal));
    var entry = Entry(Ray(position, line_of_sight, OUTSIDE), Crossing(0.0, -normal, IN_GLASS), false, false);
    let mouth = mouth_entry(position, line_of_sight);
    let cavity = field(select(position, mouth.xyz, mouth.w > 0.0), CAVITY);
    if mouth.w > 0.0 {
        entry.ray.position = mouth.xyz;
        entry.crossing = Crossing(0.0, -lens.mouth.xyz, medium_in_cavity(mouth.xyz, cavity));
        return entry;
    }
    @if(BODY) {
        let outward = normalize(cavity.xyz);
        entry.crossing.beyond = medium_in_cavity(position, cavity);
    } @else {
        let hull = field(position, HULL);
        let outward = normalize(hull.xyz);
        let tolerance = ON_SURFACE * lens.field_width;
        let below_brim = -height_above_mouth(position) / lens.width;
        entry.is_inner = below_brim > ON_SURFACE && cavity.w < tolerance && dot(normalize(cavity.xyz), normal) < -0.5;
        // Where the fields' normals are not the mesh's, the near face must match the others.
        entry.crossing.normal = -normalize(mix(normal, outward, smoothstep(0.6, 0.85, dot(normal, outward)) * row(lens.look + CENTER).w));
        entry.is_thin = hull.w > tolerance || below_brim < -ON_SURFACE || (hull.w < -tolerance && below_brim > ON_SURFACE);
    }
    // Effects have turned the surface, so the ray is turned back with it.
    @if(UNDULA_VARYINGS)
    if distance(position + lens.origin, world_position) > 1e-3 * lens.width && !entry.is_thin && dot(outward, normal) > -0.5 {
        placement.turn = turn_between(outward, normal);
        entry.ray.direction = line_of_sight * placement.turn;
        entry.crossing.normal = -outward;
    }
    return entry;
}

// All that a pixel's rays have gathered, with places and normals in the world.
struct Sum {
    gathered: backdrop::Gathered,
    matte: vec3<f32>,
    matte_place: vec4<f32>,
    matte_normal: vec3<f32>,
    // The first ray's.
    mirror: Mirror,
    rays: f32,
}

// Follows one ray, and adds it to the `sum`. Returns about how bright it is.
fn add_ray(sum: ptr<function, Sum>, entry: Entry, pixel: vec2<f32>, tint: vec3<f32>, roughness: f32) -> vec3<f32> {
    var path: Path;
    path.ray = entry.ray;
    path.weight = vec3(1.0);
    path.sight = backdrop::new_sight(pixel);
    path.spread = 0.6 * roughness * roughness;
    let frost = 0.3 * roughness * roughness;
    add_matte(&path, tint * frost, entry.ray.position, -entry.crossing.normal);
    path.weight *= 1.0 - frost;

    let glass_absorption = absorption(tint, lens.thickness);
    var mirror: Mirror;
    if entry.is_thin {
        // Two parallel faces shift the ray, but do not turn it.
        var ray = entry.ray;
        let reflectance = cross_over(&ray, entry.crossing);
        let slant = 1.0 / max(dot(ray.direction, entry.crossing.normal), 0.1);
        mirror = Mirror(ray.position, -entry.crossing.normal, vec3(2.0 * reflectance / (1.0 + reflectance)), lens.glass_ior);
        path.weight *= (1.0 - mirror.reflectance) * exp(-glass_absorption * lens.thickness * slant);
        path.ray.position += ray.direction * min(lens.thickness, ON_SURFACE * lens.width) * slant;
    } else {
        mirror = trace(&path, entry.crossing, glass_absorption, roughness);
    }
    if brightest(path.weight) >= UNSEEN {
        leave(&path, roughness);
    }

    (*sum).gathered.light += path.gathered.light;
    (*sum).gathered.picture += path.gathered.picture;
    (*sum).gathered.picture_share += path.gathered.picture_share;
    (*sum).gathered.emptiness += path.gathered.emptiness;
    (*sum).matte += path.matte;
    (*sum).matte_place += vec4(in_world(path.matte_place.xyz / max(path.matte_place.w, 1e-9)), 1.0) * path.matte_place.w;
    (*sum).matte_normal += placement.turn * path.matte_normal;
    if (*sum).rays == 0.0 {
        (*sum).mirror = Mirror(in_world(mirror.position), placement.turn * mirror.normal, mirror.reflectance, mirror.ior);
    }
    (*sum).rays += 1.0;
    return path.gathered.picture + path.gathered.light + 0.5 * path.matte;
}

// The mean of the rays, with the scene's lights on what they have met.
fn lit(sum: Sum, pixel: vec4<f32>, mesh_flags: u32, roughness: f32) -> backdrop::Gathered {
    let all = sum.gathered;
    var mean = backdrop::Gathered(all.light / sum.rays, all.picture / sum.rays, all.picture_share / sum.rays, all.emptiness / sum.rays);
    var surface = backdrop::surface_input(pixel, sum.mirror.position, sum.mirror.normal, -line_of_sight, mesh_flags);
    surface.material.perceptual_roughness = roughness;
    var matte = sum.matte / sum.rays;
    @if(UNLIT) {
        mean.light += matte;
        matte = vec3(0.0);
    }
    let place = sum.matte_place.xyz / max(sum.matte_place.w, 1e-9);
    let normal = normalize(sum.matte_normal + lens.up * 1e-6);
    backdrop::add_lighting(&mean, backdrop::Lit(surface, sum.mirror.ior, sum.mirror.reflectance, matte, place, normal), lens.up, 2.0 * lens.size);
    return mean;
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    // Derivatives of varyings come first: some drivers read no buffers for the pixels beside a triangle.
    let at_rest = rest_position(in.world_position.xyz);
    let rest_steps = mat2x3(dpdx(at_rest), dpdy(at_rest));
    let world_steps = mat2x3(dpdx(in.world_position.xyz), dpdy(in.world_position.xyz));
    let normal_steps = mat2x3(dpdx(in.world_normal), dpdy(in.world_normal));
    pixel_width = max(min(length(world_steps[0]), length(world_steps[1])), 1e-9);
    @if(VISIBILITY_RANGE_DITHER)
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    let flags = mesh[in.instance_index].flags;
    @if(CULLS_ITSELF)
    if (mesh_functions::sign_determinant_model_3x3m(flags) > 0.0) != is_front {
        discard;
    }
    load_lens(appearance_slot(in.instance_index));
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let eye = pbr_functions::calculate_view(in.world_position, is_orthographic);
    // Glass may be seen from either side, whichever way its normals and winding point.
    let side = select(1.0, -1.0, dot(normalize(in.world_normal), eye) < -0.2);

    let glass = row(lens.look + GLASS);
    var tint = row(lens.look + TINT);
    var uv = vec2(0.0);
    @if(VERTEX_UVS_A) {
        uv = in.uv;
        if glass.w >= 0.0 {
            tint *= sample_color_map(u32(glass.w), uv);
        }
    }
    // Effects tint the glass. Where they cover it, as snow does, an opaque coat lies over it.
    let painted = shade(tint, in.world_position.xyz, in.world_normal, uv);
    let passed = mix(vec3(1.0), painted.color.rgb, painted.color.a);
    var own = backdrop::surface_input(in.position, in.world_position.xyz, normalize(in.world_normal) * side, eye, flags);

    @if(DISTANT) {
        let is_glass = lens.glass_ior > 1.0;
        var gathered = estimate(own, at_rest - lens.origin, passed, glass.y, pixel_width);
    } @else {
        var offset = vec2(0.0);
        @if(MULTISAMPLED)
        offset = vec2(0.3, 0.22) * f32(lens.width > SMOOTHED_WIDTH * pixel_width);
        var first = vec3(0.0);
        // Pixels beside the triangle, whose buffers some drivers do not read, would follow their rays for the longest.
        var rays = select(1, 2, offset.x != 0.0) * i32(lens.width > 0.0);
        var sum: Sum;
        var is_glass = false;
        for (var number = 0; number < rays; number++) {
            let world_position = in.world_position.xyz + world_steps * offset;
            line_of_sight = -pbr_functions::calculate_view(vec4(world_position, 1.0), is_orthographic);
            let normal = normalize(in.world_normal + normal_steps * offset) * side;
            let entry = enter(at_rest + rest_steps * offset - lens.origin, world_position, normal);
            if number == 0 {
                is_glass = entry.crossing.beyond == IN_GLASS;
                if entry.is_inner {
                    discard;
                }
            }
            let seen = add_ray(&sum, entry, in.position.xy, passed, glass.y * f32(is_glass));
            if number == 0 {
                first = seen;
                // Highlights show the mesh's finest detail, which the fields lack.
                sum.mirror.normal = select(sum.mirror.normal, -met_by(-normal, line_of_sight), is_glass);
            } else if number == 1 && brightest(abs(sqrt(seen) - sqrt(first))) > EDGE_CONTRAST {
                rays = 4;
            }
            offset = select(-offset, vec2(-offset.y, offset.x), number == 1);
        }

        var gathered = lit(sum, in.position, flags, glass.y * f32(is_glass));
    }

    @if(UNDULA_SHADES)
    if is_glass {
        gathered.light += painted.emission;
        own.material.base_color = vec4(painted.color.rgb, 1.0);
        own.material.perceptual_roughness = painted.roughness;
        own.material.metallic = painted.metallic;
        let coat = pbr_functions::main_pass_post_lighting_processing(own, pbr_functions::apply_pbr_lighting(own));
        return FragmentOutput(mix(coat, backdrop::finish(gathered, own), painted.transmission));
    }
    return FragmentOutput(backdrop::finish(gathered, own));
}
