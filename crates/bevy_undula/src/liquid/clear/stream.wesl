// Clear liquid outside a vessel: streams and drops, which are round lenses, and puddles.

import bevy_pbr::render::{forward_io::{FragmentOutput, VertexOutput}, mesh_bindings::mesh, mesh_view_bindings::view, pbr_functions};
import bevy_undula::liquid::clear::backdrop;
import bevy_undula::liquid::froth::{TAU, lather, rings, sway};
import bevy_undula::liquid::clear::lens::{fresnel, met_by};
import bevy_undula::liquid::lighting::environment;
import bevy_undula::params::params::{appearance_slot, row};

// The rows of `StreamParams` in `stream.rs`.
const LIQUID = 0u; // index of refraction, density, clarity, glow
const VESSEL = 1u; // against gravity, and the vessel's width
const SPLASH = 2u; // where the stream strikes the scenery, and how hard
const STIR = 3u; // time, froth

// A stream is so thin that it would be nearly colourless, and seem to be another liquid. So its path counts as at least
// this share of its vessel's width.
const LEAST_PATH = 0.45;
// A wet surface is darker.
const WET = 0.72;
// The share of the picture's height that a ray sweeps over as the normal turns by a radian, and a limit in pixels.
const BLUR_PER_TURN = 0.25;
const MOST_BLUR = 40.0;
// The share of the light on it that its dye sends back.
const HAZE = 0.14;
// How fast the foam around a landing thins out, per square width of the vessel.
const FOAM_FALLOFF = 22.0;

@fragment
fn fragment(in: VertexOutput) -> FragmentOutput {
    // A round lens squeezes the whole picture into a few pixels, which would sparkle unless that is blurred.
    let blur = min(BLUR_PER_TURN * length(fwidth(normalize(in.world_normal))) * view.main_pass_viewport.w, MOST_BLUR);
    let slot = appearance_slot(in.instance_index);
    let liquid = row(slot + LIQUID);
    let vessel = row(slot + VESSEL);
    let eye = pbr_functions::calculate_view(in.world_position, view.clip_from_view[3].w == 1.0);
    let is_puddle = in.uv.y > 0.5;
    let splash = row(slot + SPLASH);
    let stir = row(slot + STIR);
    let from_splash = (in.world_position.xyz - splash.xyz) / vessel.w;
    let force = splash.w * f32(is_puddle);
    let cells = lather(from_splash * 16.0 + 0.5 * sway(from_splash.yzx * 23.0 + TAU * stir.x));
    let foam = smoothstep(0.0, 0.5, min(stir.y, 1.5) * force * 1.5 * exp(-FOAM_FALLOFF * dot(from_splash, from_splash)) - 0.15 - 0.5 * cells);
    let rippled = normalize(normalize(in.world_normal) + force * rings(0.6 * from_splash, stir.x));
    let normal = -met_by(-rippled, -eye);
    let reflectance = fresnel(dot(normal, eye), 1.0 / liquid.x);
    let inside = refract(-eye, normal, 1.0 / liquid.x);
    let chord = -2.0 * dot(inside, normal);

    let path = max(in.uv.x * chord / vessel.w, LEAST_PATH * select(chord / 2.0, 1.0, is_puddle));
    let unclouded = pow(max(liquid.z, 1e-30), 2.0 * path);
    let weight = pow(clamp(in.color.rgb, vec3(1e-3), vec3(1.0)), vec3(liquid.y * path)) * unclouded * (1.0 - reflectance) * (1.0 - foam);
    var gathered: backdrop::Gathered;
    if is_puddle {
        backdrop::add_picture(&gathered, backdrop::glimpse(in.world_position.xyz, inside, in.uv.x, 0.0), weight * WET);
    } else {
        // It leaves a round section at the angle at which it came in.
        let far_normal = normal + inside * chord;
        let direction = refract(inside, -far_normal, liquid.x) + inside * 1e-3;
        let exit = in.world_position.xyz + inside * chord * in.uv.x;
        let sight = backdrop::march_away(backdrop::new_sight(in.position.xy), exit, normalize(direction), 4.0 * vessel.w, 0.0);
        backdrop::add_picture(&gathered, backdrop::color_at(backdrop::unhidden(sight), blur), weight * (1.0 - reflectance));
        gathered.light += environment(reflect(inside, far_normal), 0.0) * weight * reflectance;
    }
    let surface = backdrop::surface_input(in.position, in.world_position.xyz, normal, eye, mesh[in.instance_index].flags);
    let haze = HAZE * saturate(liquid.y) * (1.0 - min(in.color.r, min(in.color.g, in.color.b))) * select(1.0, 0.5, is_puddle);
    let matte = mix(in.color.rgb * max(1.0 - unclouded, haze), mix(in.color.rgb, vec3(0.8), 0.7), foam);
    let lit = backdrop::Lit(surface, liquid.x, vec3(reflectance), matte, in.world_position.xyz, normalize(normal + unclouded * vessel.xyz));
    backdrop::add_lighting(&gathered, lit, vessel.xyz, 3.0 * vessel.w);
    gathered.light += in.color.rgb * liquid.w * path;
    return FragmentOutput(backdrop::finish(gathered, surface));
}
