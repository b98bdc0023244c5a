//! Headless frames wait for what they need, and fail loudly. Also the way in for a glTF scene.

use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::prelude::*;
use undula::Stack;
use undula::mesh::Mesh as Shape;

use crate::harness::{Studio, TIME, frozen, sun};

/// Bevy's default features do this by themselves.
pub fn register_scene_types(app: &mut App) {
    use bevy::animation::{AnimatedBy, AnimationTargetId};
    use bevy::gltf::{GltfMaterialName, GltfMeshExtras, GltfMeshName, GltfSceneName};
    app.register_type::<(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name, Mesh3d, MorphWeights)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility, bevy::camera::visibility::VisibilityClass)>()
        .register_type::<(bevy::camera::primitives::Aabb, bevy::mesh::morph::MeshMorphWeights, MeshMaterial3d<StandardMaterial>)>()
        .register_type::<(AnimationPlayer, AnimationTargetId, AnimatedBy, GltfMeshName, GltfMeshExtras, GltfMaterialName, GltfSceneName)>();
}

#[test]
fn effects_on_a_gltf_scene_root_keep_its_textures() {
    let folder = tempfile::tempdir().unwrap();
    let objects = "[[object]]\nshape = 'torus'\ntexture = 'builtin:checker'\n[[object]]\nshape = 'sphere'\nscale = 0.3\ncolor = '#e04020'\n";
    let save = |text: &str, name: &str| {
        let scene = undula_io::Scene::parse(text, "scene.toml".as_ref()).unwrap();
        undula_io::write::save(undula_io::bake(&scene, TIME, None).unwrap(), &folder.path().join(name)).unwrap();
    };
    save(objects, "rest.glb");
    let wave = "[[object.effect]]\ntype = 'wave'\nspace = 'world'\namplitude = 0.1\nfrequency = 6\n";
    save(
        &(objects.replace("'\n[[", &format!("'\nmax_edge = 'off'\n{wave}[[")) + "max_edge = 'off'\n" + wave),
        "waved.glb",
    );

    let mut studio = Studio::with_assets(AssetPlugin { file_path: folder.path().display().to_string(), ..default() });
    register_scene_types(&mut studio);
    studio.spawn(sun());
    let [rest, waved] = ["rest.glb", "waved.glb"].map(|name| {
        let scene = studio.world().resource::<AssetServer>().load(GltfAssetLabel::Scene(0).from_asset(name));
        studio.wait_for(scene.clone());
        WorldAssetRoot(scene)
    });
    let stack = Stack::new().with(Wave { amplitude: Some(0.1), frequency: Some(6.0), ..default() });
    let live = studio.picture_of((rest.clone(), frozen(&stack)));
    live.assert_like(&studio.picture_of(waved), "a glTF scene");
    live.assert_unlike(&studio.picture_of(rest), "the scene at rest");
}

#[test]
fn a_missing_asset_is_an_error() {
    let mut studio = Studio::new();
    let texture = studio.world().resource::<AssetServer>().load("no_such_picture.png");
    let cube = studio.dressed(&Shape::cube(), StandardMaterial { base_color_texture: Some(texture), ..default() });
    studio.spawn(cube);
    assert!(matches!(studio.draw(0.0), Err(HeadlessError::Asset(words)) if words.contains("no_such_picture.png")));
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct Broken {}

const BROKEN_SHADER: Handle<Shader> = bevy::asset::uuid_handle!("5d0f6a52-3c1e-4b55-9d6e-0b7a4c2f9e11");

impl Material for Broken {
    fn fragment_shader() -> ShaderRef {
        BROKEN_SHADER.into()
    }
}

#[test]
fn a_broken_shader_is_an_error_and_not_a_blank_picture() {
    let mut app = Headless::new(crate::harness::plugins(), |app| {
        app.add_plugins(MaterialPlugin::<Broken>::default());
    })
    .unwrap();
    let target = app.add_target(UVec2::splat(16)).unwrap();
    let world = app.world_mut();
    let shader =
        Shader::from_wgsl("@fragment fn fragment() -> @location(0) vec4<f32> { return nothing; }", "broken.wgsl");
    world.resource_mut::<Assets<Shader>>().insert(&BROKEN_SHADER, shader).unwrap();
    let (mesh, material) = (world.add_asset::<Mesh>(Cuboid::default()), world.add_asset::<Broken>(Broken {}));
    world.spawn((Mesh3d(mesh), MeshMaterial3d(material), Transform::from_xyz(0.0, 0.0, -3.0)));
    world.spawn((Camera3d::default(), bevy::camera::RenderTarget::from(target.clone())));
    assert!(matches!(app.capture(0.0, &target), Err(HeadlessError::Shader(words)) if words.contains("nothing")));
}
