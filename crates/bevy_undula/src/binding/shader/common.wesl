// What the module `undula` shares with each stack's form of it.

struct Deformed {
    world_position: vec4<f32>,
    world_normal: vec3<f32>,
    world_tangent: vec4<f32>,
}

struct Shaded {
    color: vec4<f32>,
    emission: vec3<f32>,
    roughness: f32,
    metallic: f32,
    // The share of a see-through material that is left uncovered, as by snow.
    transmission: f32,
    // The share of a mirror's reflection that shows.
    reflection: f32,
    // The unit normal in world space, turned by bumps such as rain's.
    normal: vec3<f32>,
}

// The roughness that effects start from on a material that has none.
const PLAIN_ROUGHNESS: f32 = 0.5;

fn to_world(world_from_local: mat4x4<f32>, position: vec3<f32>, normal: vec3<f32>, tangent: vec4<f32>) -> Deformed {
    let x = world_from_local[0].xyz;
    let y = world_from_local[1].xyz;
    let z = world_from_local[2].xyz;
    // The cofactors carry normals even where a scale is zero and the inverse does not exist.
    let cofactors = mat3x3(cross(y, z), cross(z, x), cross(x, y));
    let handedness = select(1.0, -1.0, dot(cofactors[0], x) < 0.0);
    let world_tangent = mat3x3(x, y, z) * tangent.xyz;
    return Deformed(
        vec4((world_from_local * vec4(position, 1.0)).xyz, 1.0),
        normalize(cofactors * normal * handedness + normal * 1e-15),
        vec4(world_tangent * inverseSqrt(max(dot(world_tangent, world_tangent), 1e-30)), tangent.w * handedness),
    );
}
