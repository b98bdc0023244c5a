"""Plays a morph bake in Blender, and compares its vertices with Undula's own at some frames.

    python blender_import.py BAKE.glb SECONDS=STILL.obj...
"""

import sys
from pathlib import Path

import bpy
from mathutils import Vector
from mathutils.kdtree import KDTree

TOLERANCE = 1e-4


def still_points(path: Path) -> list[Vector]:
    """In Blender's axes, where Z is up."""
    rows = (line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v "))
    return [Vector((float(x), -float(z), float(y))) for x, y, z in rows]


def played_points(seconds: float) -> list[Vector]:
    frame = seconds * bpy.context.scene.render.fps
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = (holder.evaluated_get(graph) for holder in bpy.context.scene.objects if holder.type == "MESH")
    return [mesh.matrix_world @ vertex.co for mesh in meshes for vertex in mesh.data.vertices]


def largest_gap(points: list[Vector], others: list[Vector]) -> float:
    tree = KDTree(len(others))
    for index, other in enumerate(others):
        tree.insert(other, index)
    tree.balance()
    return float(max(tree.find(point)[2] for point in points))


def main(bake: str, stills: list[str]) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # The shape that Blender gives bones is a mesh, which would count as part of the model.
    bpy.ops.import_scene.gltf(filepath=bake, loglevel=30, disable_bone_shape=True)
    for seconds, path in (still.split("=", 1) for still in stills):
        ours, theirs = still_points(Path(path)), played_points(float(seconds))
        size = max(max(p[axis] for p in ours) - min(p[axis] for p in ours) for axis in range(3))
        gap = max(largest_gap(ours, theirs), largest_gap(theirs, ours)) / size
        print(f"Blender {bpy.app.version_string}: {Path(bake).name} at {seconds} s is {gap:.1e} of its size off")
        if gap > TOLERANCE:
            sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
