"""Imports a GLB into Blender, and describes it in `described.json`, with its vertices at some moments.

    python blender_describe.py MODEL.glb [ACTION=SECONDS]...

Each moment plays that one action, from the pose that the file has with no animation.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bpy

from blender_scene import describe, points_at


def load(model: str, action: str | None) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # The shape that Blender gives bones is a mesh, which would count as part of the model.
    bpy.ops.import_scene.gltf(filepath=model, loglevel=30, disable_bone_shape=True)
    if action is None:
        return
    if action not in bpy.data.actions:
        sys.exit(f"{model} has no animation {action}, only {bpy.data.actions.keys()}")
    # The importer leaves each animation in a track of its name, on everything that it moves.
    for owner in [*bpy.data.objects, *bpy.data.shape_keys]:
        animation = owner.animation_data
        if animation is None:
            continue
        animation.action = None
        if action in animation.nla_tracks:
            strip = animation.nla_tracks[action].strips[0]
            animation.action, animation.action_slot = strip.action, strip.action_slot


def main(model: str, moments: list[str]) -> None:
    load(model, None)
    description: dict[str, Any] = describe() | {"points": points_at(0), "played": []}
    playing = None
    for moment in moments:
        action, seconds = moment.rsplit("=", 1)
        if action != playing:
            load(model, action)
            playing = action
        description["played"].append(points_at(float(seconds)))
    Path("described.json").write_text(json.dumps(description))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
