"""Prints Blender's Simple Deform of some points: the fixture for bend, twist and taper.

    python checks/simple_deform.py > crates/undula/tests/core/simple_deform.txt

Each line has the method, its angle in degrees or its factor, a point, and where the point goes.
"""

import math
import random

import bpy

CASES = [("BEND", 75.0), ("BEND", -300.0), ("BEND", 0.5), ("TWIST", 140.0), ("TWIST", -400.0), ("TAPER", 0.8)]


def main() -> None:
    seeded = random.Random(1)
    # Off centre and uneven, so that a wrong origin or length shows.
    points = [(seeded.uniform(-0.4, 1.6), seeded.uniform(-0.3, 0.5), seeded.uniform(-0.2, 1.0)) for _ in range(24)]
    print(f"# Blender {bpy.app.version_string}")
    for method, amount in CASES:
        mesh = bpy.data.meshes.new("points")
        mesh.from_pydata(points, [], [])
        holder = bpy.data.objects.new("points", mesh)
        bpy.context.scene.collection.objects.link(holder)
        modifier = holder.modifiers.new("deform", "SIMPLE_DEFORM")
        modifier.deform_method, modifier.deform_axis = method, "Z"
        modifier.factor = amount if method == "TAPER" else math.radians(amount)
        deformed = holder.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        for rest, moved in zip(mesh.vertices, deformed.vertices, strict=True):
            print(method.lower(), amount, *(f"{number:.7f}" for number in (*rest.co, *moved.co)))


if __name__ == "__main__":
    main()
