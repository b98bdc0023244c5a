//! Materials other than the standard one.

use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::math::Affine3A;
use bevy::mesh::{MeshTag, MeshVertexAttribute, MeshVertexBufferLayoutRef, VertexFormat};
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;
use bevy_undula::meshes::to_bevy;
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Studio, TIME, assert_same_depths, baked, frozen, sun};

#[path = "../../examples/toon/toon.rs"]
pub mod toon;

const NORMALS: Handle<Shader> = bevy::asset::uuid_handle!("00000000-0000-4000-8000-000000000001");
const EXTENSION: Handle<Shader> = bevy::asset::uuid_handle!("00000000-0000-4000-8000-000000000002");
const OWN_VERTEX: Handle<Shader> = bevy::asset::uuid_handle!("00000000-0000-4000-8000-000000000003");
const GLOW: MeshVertexAttribute = MeshVertexAttribute::new("Glow", 77_001, VertexFormat::Float32);

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Normals {}

impl Material for Normals {
    fn fragment_shader() -> ShaderRef {
        NORMALS.into()
    }
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Tint {
    #[uniform(100)]
    pub tint: Vec4,
}

impl MaterialExtension for Tint {
    fn fragment_shader() -> ShaderRef {
        EXTENSION.into()
    }
}

pub type Tinted = ExtendedMaterial<StandardMaterial, Tint>;

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct OwnVertex {}

impl Material for OwnVertex {
    fn vertex_shader() -> ShaderRef {
        OWN_VERTEX.into()
    }

    fn fragment_shader() -> ShaderRef {
        OWN_VERTEX.into()
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if !descriptor.vertex.shader_defs.contains(&"PREPASS_PIPELINE".into()) {
            let all = [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL, GLOW, Mesh::ATTRIBUTE_COLOR];
            let present = (0..).zip(all).filter(|(_, attribute)| layout.0.contains(*attribute));
            let located: Vec<_> = present.map(|(location, attribute)| attribute.at_shader_location(location)).collect();
            descriptor.vertex.buffers = vec![layout.0.get_layout(&located)?];
        }
        Ok(())
    }
}

/// The mesh of `shape` with the attribute that [`OwnVertex`] reads, which follows the heights in `rest`.
pub fn with_glow(shape: &Shape, rest: &Shape) -> Mesh {
    to_bevy(shape).with_inserted_attribute(GLOW, rest.positions.iter().map(|at| 0.5 + 0.8 * at.y).collect::<Vec<f32>>())
}

/// One that is never registered.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Stranger {}

impl Material for Stranger {}

fn register<M: Material<Data: Clone + Eq + std::hash::Hash>>(app: &mut App) {
    app.add_plugins((MaterialPlugin::<M>::default(), UndulaMaterialPlugin::<M>::default()));
}

pub fn add_materials(app: &mut App) {
    toon::load_shader(app);
    bevy::asset::load_internal_asset!(app, NORMALS, "shaders/normals.wesl", Shader::from_wesl);
    bevy::asset::load_internal_asset!(app, EXTENSION, "shaders/extension.wesl", Shader::from_wesl);
    bevy::asset::load_internal_asset!(app, OWN_VERTEX, "shaders/own_vertex.wesl", Shader::from_wesl);
    register::<Normals>(app);
    register::<Tinted>(app);
    register::<OwnVertex>(app);
    register::<toon::Toon>(app);
    app.add_plugins(MaterialPlugin::<Stranger>::default());
}

impl Studio {
    pub fn with_materials() -> Self {
        let mut studio = Studio::configured(default(), add_materials);
        studio.spawn(sun());
        studio
    }

    pub fn material<M: Material>(&mut self, material: M) -> MeshMaterial3d<M> {
        MeshMaterial3d(self.add(material))
    }
}

fn wave() -> Stack {
    Stack::new().with(Wave { amplitude: Some(0.15), ..default() })
}

#[test]
fn a_material_that_knows_nothing_of_effects_has_their_depths_and_motion_and_keeps_its_tag() {
    let mut studio = Studio::with_materials();
    studio.edit_camera().insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    let shape = Shape::plane(48);
    let own = studio.material(Normals {});
    let copy = Mesh3d(studio.add(to_bevy(&baked(&shape, &wave(), Affine3A::IDENTITY))));
    let copy = studio.spawn((copy, own.clone(), MeshTag::new(6)));
    let expected = studio.picture();
    let expected_depths = studio.depths();
    studio.edit(copy).despawn();

    let live = studio.dressed(&shape, Color::WHITE);
    let entity = studio.spawn((live.0, own, MeshTag::new(6), frozen(&wave())));
    if !studio.builds_meshes_on_gpu() {
        assert!(studio.problems().concat().contains("MeshTag"));
        return;
    }
    studio.picture().assert_like(&expected, "its own shader and tag");
    assert_same_depths(&studio.depths(), &expected_depths);

    let motion = |studio: &mut Studio| {
        studio.edit(entity).insert(EffectClock::starting_at(TIME));
        studio.picture();
        studio.next_picture(0.05);
        studio.motion()
    };
    let own_motion = motion(&mut studio);
    studio.edit(entity).remove::<MeshMaterial3d<Normals>>().insert(live.1);
    let standard_motion = motion(&mut studio);
    assert!(own_motion.iter().any(|motion| motion.length() > 1.0));
    assert!(own_motion.iter().zip(standard_motion).all(|(own, standard)| own.distance(standard) < 1e-3));
}

#[test]
fn an_extension_takes_snow_and_maps_as_the_standard_material_does() {
    let mut studio = Studio::with_materials();
    let base = StandardMaterial::from(Color::srgb(0.5, 0.1, 0.1));
    let ball = studio.dressed(&Shape::sphere(24), base.clone());
    let extended = studio.material(Tinted { base, extension: Tint { tint: Vec4::ONE } });
    let mask = TextureMask { map: Some(crate::samples::smooth_map()), ..default() };
    for stack in [Stack::new().with(Snow::default()).with(mask), Stack::new().with(Explosion::default())] {
        let standard = studio.picture_of((ball.clone(), frozen(&stack)));
        studio.picture_of((ball.0.clone(), extended.clone(), frozen(&stack))).assert_like(&standard, &stack);
        standard.assert_unlike(&studio.picture_of(ball.clone()), &stack);
    }
}

#[test]
fn an_attribute_of_the_games_own_survives_subdivision() {
    let mut studio = Studio::with_materials();
    let cube = (Mesh3d(studio.add(with_glow(&Shape::cube(), &Shape::cube()))), studio.material(OwnVertex {}));
    let plain = studio.picture_of(cube.clone());
    let unmoved = Effects::new().with(Wave { amplitude: Some(0.0), ..default() });
    let entity = studio.spawn((cube, unmoved));
    studio.picture().assert_like(&plain, "subdivided");
    assert!(studio.triangles(entity) > 200);
}

#[test]
fn an_edited_shader_is_reloaded_under_effects() {
    let mut studio = Studio::with_materials();
    let ball = Shape::sphere(16);
    let ball = (Mesh3d(studio.add(with_glow(&ball, &ball))), studio.material(OwnVertex {}));
    studio.spawn((ball, frozen(&Stack::new().with(Snow::default()))));
    let before = studio.picture();
    let edited = include_str!("shaders/own_vertex.wesl").replace("0.8, in.glow", "0.1, in.glow");
    studio
        .world_mut()
        .resource_mut::<Assets<Shader>>()
        .insert(&OWN_VERTEX, Shader::from_wesl(edited, "edited.wesl"))
        .unwrap();
    studio.step(0.0).unwrap();
    studio.picture().assert_unlike(&before, "the edit");
}

#[test]
fn a_material_that_cannot_take_effects_says_what_to_add() {
    let mut studio = Studio::with_materials();
    let ball = Shape::sphere(8);
    let mesh = Mesh3d(studio.add(with_glow(&ball, &ball)));
    studio.picture();
    let expect = |studio: &mut Studio, entity: Entity, words: &str| {
        let error = studio.draw(0.0).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert!(studio.problems().len() <= 1, "it is said once");
        studio.edit(entity).despawn();
    };

    let stranger = studio.material(Stranger {});
    let entity = studio.spawn((mesh.clone(), stranger, frozen(&wave())));
    expect(&mut studio, entity, "app.add_plugins(UndulaMaterialPlugin::<Stranger>::default());");

    let normals = studio.material(Normals {});
    let entity = studio.spawn((mesh.clone(), normals.clone(), Effects::new().with(Clip::default())));
    expect(&mut studio, entity, "normals.wesl cannot show colour effects; add `import undula::shade;`");

    let entity = studio.spawn((mesh.clone(), normals, Glass { cap: 0.2, ..default() }));
    expect(&mut studio, entity, "needs a StandardMaterial");

    let unaware = "@vertex fn vertex() -> @builtin(position) vec4<f32> { return vec4(0.0); }
        @fragment fn fragment() -> @location(0) vec4<f32> { return vec4(0.0); }";
    studio
        .world_mut()
        .resource_mut::<Assets<Shader>>()
        .insert(&OWN_VERTEX, Shader::from_wesl(unaware, "grass.wesl"))
        .unwrap();
    let own_vertex = studio.material(OwnVertex {});
    let entity = studio.spawn((mesh, own_vertex, frozen(&wave())));
    expect(&mut studio, entity, "grass.wesl moves vertices by itself, so effects cannot; add `import undula::deform;`");
}

#[derive(Component, Reflect)]
#[type_path = "bevy_pbr::meshlet"]
struct MeshletMesh3d;

#[test]
fn wireframes_and_meshlets_are_problems() {
    let mut studio = Studio::configured(default(), |app| _ = app.register_type::<MeshletMesh3d>());
    let sheet = studio.dressed(&Shape::plane(8), Color::WHITE);
    studio.picture();
    studio.spawn((frozen(&wave()), children![(Name::new("Cliff"), MeshletMesh3d)]));
    let problems = studio.problems();
    assert!(
        problems.len() == 1 && problems[0].starts_with("Cliff: effects cannot reach Bevy's meshlet"),
        "{problems:?}"
    );

    let sheet = studio.spawn((sheet, frozen(&wave())));
    studio.picture();
    studio.edit(sheet).insert(bevy::pbr::wireframe::Mesh3dWireframe::default());
    let problems = studio.problems();
    assert!(problems.len() == 1 && problems[0].contains("wireframe"), "{problems:?}");
}
