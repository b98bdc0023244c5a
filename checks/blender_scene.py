"""Describes Blender's current scene as plain data, for the JavaScript checks to compare.

The same code describes a model that Blender made and a bake that it imported, so equal data means an equal scene.
"""

from typing import Any

import bpy

Json = dict[str, Any]
Point = list[float]

SHADER_INPUTS = ["Metallic", "Roughness", "IOR", "Transmission Weight", "Coat Weight", "Alpha"]


def go_to(seconds: float) -> None:
    frame = seconds * bpy.context.scene.render.fps
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def posed_objects() -> list[bpy.types.Object]:
    """The objects that have meshes, with their armatures and shape keys applied."""
    graph = bpy.context.evaluated_depsgraph_get()
    return [holder.evaluated_get(graph) for holder in bpy.context.scene.objects if holder.type == "MESH"]


def world_point(holder: bpy.types.Object, vertex: int) -> Point:
    """In Undula's axes, where Y is up."""
    x, y, z = holder.matrix_world @ holder.data.vertices[vertex].co
    return [x, z, -y]


def points_at(seconds: float) -> list[Point]:
    go_to(seconds)
    points = []
    for holder in posed_objects():
        for vertex in range(len(holder.data.vertices)):
            points.append(world_point(holder, vertex))
    return points


def corners_by_material() -> dict[str, list[Point]]:
    """Each face's corners as x, y, z, u and v. They show which faces have a material, and how its picture lies."""
    corners: dict[str, list[Point]] = {}
    for holder in posed_objects():
        mesh = holder.data
        if not mesh.materials or not mesh.uv_layers:
            continue
        for face in mesh.polygons:
            found = corners.setdefault(mesh.materials[face.material_index].name, [])
            for loop in face.loop_indices:
                found.append([*world_point(holder, mesh.loops[loop].vertex_index), *mesh.uv_layers[0].uv[loop].vector])
    return corners


def describe_material(material: bpy.types.Material) -> Json:
    shader = material.node_tree.nodes["Principled BSDF"]
    numbers = {name: shader.inputs[name].default_value for name in SHADER_INPUTS}
    base = shader.inputs["Base Color"]
    if not base.is_linked:
        numbers["Red"], numbers["Green"], numbers["Blue"] = base.default_value[:3]
        return {"numbers": numbers, "source": "a plain colour", "pixels": []}
    # The importer puts a Mix node here if a picture is tinted, so the node's type tells a wrong tint too.
    node = base.links[0].from_node
    pixels = [round(share * 255) for share in node.image.pixels] if node.type == "TEX_IMAGE" else []
    return {"numbers": numbers, "source": node.type, "pixels": pixels}


def parents_by_name(items: list[Any]) -> dict[str, str | None]:
    return {item.name: item.parent.name if item.parent else None for item in items}


def describe() -> Json:
    go_to(0)
    bones = {}
    for armature in bpy.data.armatures:
        bones.update(parents_by_name(armature.bones))
    shape_keys = []
    for key in bpy.data.shape_keys:
        shape_keys += key.key_blocks.keys()
    return {
        "objects": parents_by_name(bpy.context.scene.objects),
        "bones": bones,
        "actions": sorted(bpy.data.actions.keys()),
        "shapeKeys": shape_keys,
        "materials": {material.name: describe_material(material) for material in bpy.data.materials},
        "corners": corners_by_material(),
    }
