//! Every registered effect gives the same on the GPU as on the CPU.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use undula::export::{Attributes, Export, Language};
use undula::mesh::{Mesh as Shape, Surface};
use undula::query::Probe;
use undula::{Clock, Deformed, Instance, Mount, Placement, Program, Stack, Vertices};

use crate::harness::{Studio, TIME, frozen};
use crate::samples::{all_variants, painted, shuffled_stacks, transform};

/// Rows for each vertex: position, normal, tangent, four of the skin matrix, then the surface.
const HOST: &str = "
@group(0) @binding(1) var<storage> rows: array<vec4<f32>>;
@group(0) @binding(2) var<storage> vertices: array<vec4<f32>>;
fn undula_row(index: u32) -> vec4<f32> { return rows[index]; }
fn undula_sample(map: u32, uv: vec2<f32>) -> vec4<f32> { return vec4(0.0); }

@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let first = id.x * (7u + PLANES);
    var vertex: UndulaVertex;
    vertex.position = vertices[first].xyz;
    vertex.normal = vertices[first + 1u].xyz;
    vertex.tangent = vertices[first + 2u];
    vertex.skin = mat4x4(vertices[first + 3u], vertices[first + 4u], vertices[first + 5u], vertices[first + 6u]);
    for (var plane = 0u; plane < PLANES; plane++) { vertex.surface[plane] = vertices[first + 7u + plane]; }
    let moved = undula_deform(0u, vertex);
    result[3u * id.x] = vec4(moved.position, rows[0].x * 0.0);
    result[3u * id.x + 1u] = vec4(moved.normal, 0.0);
    result[3u * id.x + 2u] = moved.tangent;
}";

/// The largest distance between the GPU's and the CPU's positions, as a share of the mesh's size.
fn compare(studio: &Studio, stack: &Stack, mount: Mount, random: &mut fastrand::Rng) -> f32 {
    let mut shape = painted(Shape::sphere(10));
    shape.append(&painted(Shape::cube()));
    shape.positions.iter_mut().for_each(|position| *position *= Vec3::new(0.93, 0.41, 1.0));
    let placement =
        Placement { bounds: shape.bounds(), world_from_object: transform(random), object_from_mesh: transform(random) };
    let mut instance = Instance::new(Arc::new(Program::compile(stack, mount)));
    instance.update(stack, &placement).unwrap();
    instance.tick(&mut Clock::at(TIME), 0.0);
    let surface = Surface::of(&shape, &instance.fields()).unwrap();
    let skin: Vec<Affine3A> = shape.positions.iter().map(|_| transform(random)).collect();
    let mut cpu = shape.clone();
    let out = Deformed {
        positions: &mut cpu.positions,
        normals: Some(&mut cpu.normals),
        tangents: Some(&mut cpu.tangents),
        colors: None,
    };
    instance.deform(&Vertices { skin: &skin, surface: Some(&surface), ..shape.vertices() }, out).unwrap();

    let wgsl = instance.program().wgsl();
    let mut rows = vec![[0.0; 4]; wgsl.rows.max(1)];
    instance.write_rows(&mut rows);
    let vertex = |i: usize| {
        let own = [shape.positions[i].extend(0.0), shape.normals[i].extend(0.0), shape.tangents[i]].map(Vec4::into);
        own.into_iter()
            .chain(Mat4::from(skin[i]).to_cols_array_2d())
            .chain(surface.planes()[..wgsl.planes].iter().map(move |plane| plane[i].into()))
    };
    let buffers = [rows, (0..skin.len()).flat_map(vertex).collect()].map(|rows| studio.storage(&rows));
    let source = format!("const PLANES = {}u;{HOST}\n{}", wgsl.planes, wgsl.code);
    let gpu = studio.compute(&source, skin.len(), 3, &buffers.each_ref().map(wgpu::Buffer::as_entire_binding));

    let gaps = gpu.chunks(3).enumerate().map(|(i, gpu)| {
        assert!(
            gpu[1].xyz().abs_diff_eq(cpu.normals[i], 5e-3) && gpu[2].abs_diff_eq(cpu.tangents[i], 5e-3),
            "vertex {i}, {mount:?}, {stack:?}"
        );
        let gap = gpu[0].xyz().distance(cpu.positions[i]) / shape.bounds().size();
        assert!(gap < 1e-4, "a gap of {gap} at vertex {i}, {mount:?}, {stack:?}");
        gap
    });
    gaps.fold(0.0, f32::max)
}

#[test]
fn vertices_match_within_a_ten_thousandth() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    let mounts = [Mount::Part, Mount::Whole, Mount::Skinned].into_iter().cycle();
    let stacks = all_variants().into_iter().chain(shuffled_stacks(3, 4));
    let worst =
        stacks.zip(mounts).map(|(stack, mount)| compare(&studio, &stack, mount, &mut random)).fold(0.0, f32::max);
    println!("largest gap: {worst:e} of the mesh's size");
}

/// Through the plugin, unlit, against a dense mesh with the CPU's positions and colours.
#[test]
fn pictures_match_the_cpus_shape_and_colours() {
    let (mut studio, shape) = (Studio::new(), painted(Shape::sphere(200)));
    let flat = StandardMaterial { unlit: true, alpha_mode: AlphaMode::Mask(0.5), ..default() };
    let live = studio.dressed(&shape, flat.clone());
    for stack in all_variants().iter().step_by(5).chain(all_variants().iter().skip(1).step_by(5)) {
        let probe = Probe::at_time(stack, shape.clone(), Affine3A::IDENTITY, TIME).unwrap();
        let copy = probe.tinted_mesh(|_| Vec4::ONE).unwrap();
        let copy = studio.dressed(
            &copy,
            StandardMaterial { cull_mode: flat.cull_mode.filter(|_| !stack.needs().two_sided), ..flat.clone() },
        );
        studio.picture_of((live.clone(), frozen(stack))).assert_like(&studio.picture_of(copy), stack);
    }
}

/// The exported WGSL, with its own defaults and clock. Those that need more of the mesh than normals must only compile.
#[test]
fn exported_code_matches_the_cpu() {
    let (studio, mut random, shape) = (Studio::new(), fastrand::Rng::with_seed(2), painted(Shape::sphere(6)));
    let rows: Vec<[f32; 4]> = shape
        .positions
        .iter()
        .zip(&shape.normals)
        .flat_map(|(p, n)| [p.extend(0.0).into(), n.extend(0.0).into()])
        .collect();
    let vertices = studio.storage(&rows);
    for stack in all_variants().into_iter().chain(shuffled_stacks(3, 4)) {
        let world_from_object = transform(&mut random);
        let export =
            Export::new(&stack, &Placement { world_from_object, ..Placement::new(shape.bounds()) }, Attributes::Plain)
                .unwrap();
        let source = format!(
            "{}@group(0) @binding(1) var<storage> rest: array<vec4<f32>>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                var vertex: UndulaVertex;
                vertex.position = rest[2u * id.x].xyz;
                vertex.normal = rest[2u * id.x + 1u].xyz;
                let to_world = mat4x4<f32>({});
                result[id.x] = to_world * vec4(undula_deform(vertex, {TIME}, to_world, undula_defaults()).position, 1.0);
            }}",
            export.code(Language::Wgsl),
            Mat4::from(world_from_object).to_cols_array().map(|number| format!("{number:?}")).join(", ")
        );
        let gpu = studio.compute(&source, shape.positions.len(), 1, &[vertices.as_entire_binding()]);
        let cpu = Probe::at_time(&stack, shape.clone(), world_from_object, TIME).unwrap();
        let gap = gpu.iter().zip(cpu.positions()).map(|(gpu, cpu)| gpu.xyz().distance(*cpu)).fold(0.0, f32::max);
        assert!(
            gap < 1e-4
                || !export.fields.is_empty()
                || (stack.effects.len() > 2 && export.instance.program().reads_surface()),
            "{gap} for {stack:?}"
        );
    }
}
