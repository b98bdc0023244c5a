"""Makes the models that the checks read, in the current folder, and describes them in `models.json`.

    python blender_models.py

Nothing in them is symmetric, so that a mirrored or swapped axis shows.
"""

import json
from pathlib import Path
from typing import Any

import bpy

from blender_scene import Json, describe, points_at

Triple = tuple[float, float, float]

FPS = 24
# An export keeps one pose for each frame, so only whole frames are exactly Blender's.
CHECKED_FRAMES = [0, 5, 12, 19]

# Each has the exporter's options, and the metres in one of Blender's units that result.
FBX_SETTINGS: dict[str, tuple[Json, float]] = {
    "default": ({}, 1),
    "z_up": ({"axis_up": "Z", "axis_forward": "Y"}, 1),
    "x_forward": ({"axis_up": "Y", "axis_forward": "X"}, 1),
    "metres": ({"apply_scale_options": "FBX_SCALE_UNITS"}, 1),
    "scaled_objects": ({"global_scale": 2.5}, 2.5),
    "scaled_units": ({"global_scale": 0.1, "apply_scale_options": "FBX_SCALE_ALL"}, 0.1),
    "baked_axes": ({"bake_space_transform": True}, 1),
    "embedded": ({"path_mode": "COPY", "embed_textures": True}, 1),
}
# Blender warns that `bake_space_transform` breaks armatures.
CHARACTER_SETTINGS = ["default", "z_up", "metres", "scaled_objects"]

PICTURE = "label.png"
PICTURE_SIDE = 4


def start() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = FPS


def add_object(name: str, data: bpy.types.ID | None, parent: bpy.types.Object | None = None) -> bpy.types.Object:
    holder = bpy.data.objects.new(name, data)
    holder.parent = parent
    bpy.context.scene.collection.objects.link(holder)
    return holder


def plain_material(name: str, color: Triple, inputs: dict[str, float]) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (*color, 1)
    for key, value in inputs.items():
        shader.inputs[key].default_value = value
    return material


def picture_material(name: str) -> bpy.types.Material:
    """Every pixel is different, so a flipped picture is a different one."""
    image = bpy.data.images.new("label", PICTURE_SIDE, PICTURE_SIDE)
    pixels: list[float] = []
    for row in range(PICTURE_SIDE):
        for column in range(PICTURE_SIDE):
            pixels += [column / PICTURE_SIDE, row / PICTURE_SIDE, 0.2, 1]
    image.pixels = pixels
    image.filepath_raw = str(Path(PICTURE).resolve())
    image.file_format = "PNG"
    image.save()
    # The picture replaces this colour, though an FBX holds both.
    material = plain_material(name, (0.8, 0.8, 0.8), {"Roughness": 0.7})
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    shader = material.node_tree.nodes["Principled BSDF"]
    material.node_tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
    return material


def tube(name: str, rings: list[tuple[float, float]], materials: list[bpy.types.Material]) -> bpy.types.Mesh:
    """An uneven five-sided tube along Z. A ring is a height and a radius; the faces take the materials in turn."""
    outline = [(1.0, 0.0), (0.4, 0.9), (-0.7, 0.6), (-0.9, -0.4), (0.2, -0.8)]
    sides = len(outline)
    points = []
    for height, radius in rings:
        for x, y in outline:
            points.append((x * radius, y * radius, height))
    faces = []
    for ring in range(len(rings) - 1):
        for side in range(sides):
            first, second = ring * sides + side, ring * sides + (side + 1) % sides
            faces.append((first, second, second + sides, first + sides))
    mesh = bpy.data.meshes.new(f"{name}Mesh")
    mesh.from_pydata(points, [], faces)
    uvs = mesh.uv_layers.new()
    for loop in mesh.loops:
        ring, side = divmod(loop.vertex_index, sides)
        uvs.uv[loop.index].vector = (side / sides, ring / len(rings))
    for material in materials:
        mesh.materials.append(material)
    for face in mesh.polygons:
        face.material_index = face.index % len(materials)
    return mesh


def make_prop() -> None:
    start()
    paint = plain_material("Paint", (0.8, 0.1, 0.05), {"Roughness": 0.3})
    brass = plain_material("Brass", (0.7, 0.5, 0.2), {"Roughness": 0.4, "Metallic": 1})
    stand = add_object("Stand", None)
    stand.location, stand.rotation_euler = (0.5, -0.2, 0.1), (0, 0, 0.6)
    sign = picture_material("Sign")
    post = add_object("Post", tube("Post", [(0, 0.4), (0.7, 0.3), (1.5, 0.35)], [paint, sign]), stand)
    post.location, post.rotation_euler, post.scale = (0.1, 0.3, 0), (0.2, -0.1, 0.3), (1, 0.7, 1.2)
    arm = add_object("Arm", tube("Arm", [(0, 0.1), (0.8, 0.15)], [brass]), post)
    arm.location, arm.rotation_euler = (0.2, 0, 1.3), (0.3, 1.2, 0)


def make_bottle() -> None:
    start()
    glass = plain_material("Glass", (0.2, 0.7, 0.3), {"Roughness": 0.05, "Transmission Weight": 1, "IOR": 1.33})
    wood = plain_material("Wood", (0.5, 0.3, 0.1), {"Roughness": 0.9, "Coat Weight": 0.4})
    bottle = add_object("Bottle", tube("Bottle", [(0, 0.2), (0.3, 0.2), (0.6, 0.2), (0.8, 0.07), (1, 0.07)], [glass]))
    bottle.location = (0.2, 0.1, 0)
    add_object("Label", tube("Label", [(0.2, 0.22), (0.5, 0.22)], [picture_material("Paper")]), bottle)
    cork = add_object("Cork", tube("Cork", [(0, 0.05), (0.1, 0.07), (0.13, 0.01)], [wood]), bottle)
    cork.location = (0, 0, 0.95)


def make_rig() -> bpy.types.Object:
    rig = add_object("Rig", bpy.data.armatures.new("Rig"))
    rig.location, rig.rotation_euler = (0.3, 0.1, 0), (0, 0, 0.4)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for index, name in enumerate(["Hips", "Chest", "Head"]):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (0.03 * index, 0, 0.6 * index), (0.03 * (index + 1), 0, 0.6 * (index + 1))
        bone.roll, bone.parent = 0.3 * index, parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_action(rig: bpy.types.Object, name: str, turn: Triple, step: Triple) -> None:
    """One second, out of the rest pose and back."""
    rig.animation_data_create().action = bpy.data.actions.new(name)
    rig.animation_data.action.use_fake_user = True
    for frame, share in [(0, 0), (FPS // 2, 1), (FPS, 0)]:
        for bone in rig.pose.bones:
            bone.rotation_mode = "XYZ"
            bone.rotation_euler = [share * angle for angle in turn]
            bone.location = [share * length for length in step]
            bone.keyframe_insert("rotation_euler", frame=frame)
            bone.keyframe_insert("location", frame=frame)


def make_character() -> bpy.types.Object:
    start()
    rig = make_rig()
    rings = [(0.3 * ring, 0.25 - 0.02 * ring) for ring in range(7)]
    body = add_object("Body", tube("Body", rings, [plain_material("Skin", (0.9, 0.5, 0.3), {})]), rig)
    body.modifiers.new("Rig", "ARMATURE").object = rig
    for bone in rig.data.bones:
        group = body.vertex_groups.new(name=bone.name)
        for vertex in body.data.vertices:
            weight = 1 - abs(vertex.co.z - bone.head_local.z) / 0.7
            if weight > 0:
                group.add([vertex.index], weight, "REPLACE")

    body.shape_key_add(name="Basis")
    belly = body.shape_key_add(name="Belly")
    for point in belly.data:
        if 0.5 < point.co.z < 1:
            point.co.y -= 0.2
    for frame, value in [(0, 0), (FPS // 2, 0.8), (FPS, 0)]:
        belly.value = value
        belly.keyframe_insert("value", frame=frame)
    body.data.shape_keys.animation_data.action.name = "Breathe"

    # A rigid part that hangs on a bone, as a hat or a sword does.
    hat = add_object("Hat", tube("Hat", [(0, 0.2), (0.2, 0.05)], [picture_material("Felt")]), rig)
    hat.parent_type, hat.parent_bone = "BONE", "Head"

    add_action(rig, "Bow", turn=(0.5, 0, 0.1), step=(0, 0, 0))
    add_action(rig, "Sway", turn=(0, 0.4, -0.3), step=(0.05, 0.1, 0))
    return rig


def export_fbx(model: str, setting: str) -> Json:
    options, metres = FBX_SETTINGS[setting]
    file = f"{model}_{setting}.fbx"
    usual = {"path_mode": "STRIP", "add_leaf_bones": False, "bake_anim_simplify_factor": 0}
    bpy.ops.export_scene.fbx(filepath=file, **(usual | options))
    return {"file": file, "metres": metres}


def main() -> None:
    make_prop()
    prop: dict[str, Any] = describe() | {"exports": []}
    for name in FBX_SETTINGS:
        make_prop()
        if name == "baked_axes":
            # With this option Blender misplaces a grandchild, as its own importer shows.
            bpy.data.objects["Arm"].parent = bpy.data.objects["Stand"]
        prop["exports"].append(export_fbx("prop", name) | {"points": points_at(0)})

    make_bottle()
    bottle = describe()
    bpy.ops.export_scene.gltf(filepath="bottle.glb")

    rig = make_character()
    character = describe() | {"exports": [export_fbx("character", name) for name in CHARACTER_SETTINGS], "poses": []}
    bpy.ops.export_scene.gltf(filepath="character.glb")
    for action in ["Bow", "Sway"]:
        rig.animation_data.action = bpy.data.actions[action]
        for frame in CHECKED_FRAMES:
            character["poses"].append({"action": action, "seconds": frame / FPS, "points": points_at(frame / FPS)})

    Path("models.json").write_text(json.dumps({"prop": prop, "bottle": bottle, "character": character}))


if __name__ == "__main__":
    main()
