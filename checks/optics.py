"""Compares Undula's glass and see-through liquid with Blender's path tracer, Cycles.

    python optics.py FOLDER UNDULA [NAME...]

Each scene of optics_scenes.py, or each named one, gets a folder in FOLDER. Its `pair.png` has Cycles on the left and
Undula on the right. The table gives the mean difference from Cycles within the vessel's outline, in sRGB steps of 255.
For scale, it also gives that of leaving the vessel out. The surroundings are unlit, so lighting plays no part.

Cycles' pictures are kept until their scene or the constants below change. After editing how they are traced, empty
FOLDER. Only the functions that trace import `bpy`, which is slow to load.
"""

import argparse
import hashlib
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from optics_scenes import SCENES, Mesh, Scene, Triple, surroundings

# The largest mean difference that passes, in sRGB steps of 255.
LIMIT = 15

WIDTH, HEIGHT = 400, 300
GLASS_IOR = 1.5
LIQUID_IOR = 1.333
CYCLES_SETTINGS = {
    "samples": 64,
    "use_adaptive_sampling": False,
    "use_denoising": False,
    # Light that is caught in a wall bounces many times, and a path that is cut short comes out black.
    "max_bounces": 48,
    "glossy_bounces": 48,
    "transmission_bounces": 48,
    # Ending paths at random, and blurring them, save time at the cost of noise and sharpness.
    "min_light_bounces": 48,
    "blur_glossy": 0.0,
}
# Tracing is done once, so it may as well leave the other cores to a build.
THREADS = 1
# The grey above which a pixel of `outline.png` is at least half covered: 0.5 in linear light.
HALF_COVERED = 187

TRACED_PICTURES = ["cycles.png", "no_vessel.png", "outline.png"]


def obj_text(mesh: Mesh) -> str:
    """Faces share their positions even at sharp edges, so that a closed mesh stays closed."""
    positions: dict[Triple, int] = {}
    normals: dict[Triple, int] = {}
    faces = []
    for face in mesh:
        line = "f"
        for position, normal in face:
            position_number = positions.setdefault(position, len(positions) + 1)
            normal_number = normals.setdefault(normal, len(normals) + 1)
            line += f" {position_number}//{normal_number}"
        faces.append(line)
    lines = [f"v {x:.7f} {y:.7f} {z:.7f}" for x, y, z in positions]
    lines += [f"vn {x:.7f} {y:.7f} {z:.7f}" for x, y, z in normals]
    return "\n".join(lines + faces) + "\n"


def scene_text(scene: Scene) -> str:
    tables = [
        'background = "#000000"',
        f"[camera]\nposition = {list(scene.eye)}\ntarget = {list(scene.target)}\nfov = {scene.fov}",
        "[light]\nsun = 0\nambient = 0\nshadows = false",
    ]
    for name, (_, color) in surroundings(scene).items():
        tables.append(f'[[object]]\nmodel = "models/{name}.obj"\ncolor = "{color}"\nunlit = true')
    tables += [
        f'[[object]]\nmodel = "models/glass.obj"\nrotation = [0, {scene.turn}, 0]',
        f'[[object.effect]]\ntype = "liquid"\nfill = {scene.vessel.fill():.6f}\ncolor = "{scene.liquid_color}"',
        '[[object.effect]]\ntype = "glass"\nstyle = "physical"\ncolor = "#ffffff00"',
    ]
    return "\n\n".join(tables) + "\n"


def write_scene(folder: Path, scene: Scene) -> str:
    """Writes the models and the scene file. Returns a digest of all that Cycles is given."""
    meshes = {"glass": scene.vessel.glass(), "liquid": scene.vessel.liquid()}
    for name, (mesh, _) in surroundings(scene).items():
        meshes[name] = mesh
    colors = [color for _, color in surroundings(scene).values()]
    digest = hashlib.sha256(repr((scene, colors, WIDTH, HEIGHT, GLASS_IOR, LIQUID_IOR, CYCLES_SETTINGS)).encode())
    (folder / "models").mkdir(parents=True, exist_ok=True)
    for name, mesh in meshes.items():
        text = obj_text(mesh)
        (folder / "models" / f"{name}.obj").write_text(text)
        digest.update(text.encode())
    (folder / "scene.toml").write_text(scene_text(scene))
    return digest.hexdigest()


def linear(color: str) -> list[float]:
    """The red, green and blue light of an sRGB colour such as "#e0963c"."""
    channels = []
    for byte in bytes.fromhex(color.removeprefix("#")):
        share = byte / 255
        channels.append(share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4)
    return channels


def absorption(color: str, path_length: float) -> list[float]:
    """The coefficients, in 1/m, that leave this colour of white light after a path so many metres long."""
    return [-math.log(channel) / path_length for channel in linear(color)]


def start_cycles(scene: Scene) -> None:
    """Makes an empty, black world with the scene's camera. It keeps Undula's axes, as nothing in it needs an up."""
    import bpy
    from mathutils import Matrix, Vector

    bpy.ops.wm.read_factory_settings(use_empty=True)
    stage = bpy.context.scene
    stage.render.engine = "CYCLES"
    for key, value in CYCLES_SETTINGS.items():
        setattr(stage.cycles, key, value)
    stage.render.threads_mode, stage.render.threads = "FIXED", THREADS
    stage.render.resolution_x, stage.render.resolution_y = WIDTH, HEIGHT
    # Plain sRGB, as Undula writes it: no tone mapping and no dither.
    stage.view_settings.view_transform = "Standard"
    stage.render.dither_intensity = 0

    backward = (Vector(scene.eye) - Vector(scene.target)).normalized()
    right = Vector((0, 1, 0)).cross(backward).normalized()
    axes = Matrix([right, backward.cross(right), backward]).transposed()
    stage.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    stage.collection.objects.link(stage.camera)
    stage.camera.matrix_world = Matrix.LocRotScale(scene.eye, axes, None)
    stage.camera.data.sensor_fit = "VERTICAL"
    stage.camera.data.angle_y = math.radians(scene.fov)


def load_model(path: Path, turn: float, shaders: dict[str, tuple[str, dict[str, Any]]]) -> None:
    """`shaders` has a node's type and inputs for "Surface", and perhaps for "Volume". `turn` is in degrees about Y."""
    import bpy

    material = bpy.data.materials.new(path.stem)
    # Clear glass takes no light from lamps, so there is no use in sampling the surroundings as such.
    material.cycles.emission_sampling = "NONE"
    nodes = material.node_tree.nodes
    for socket, (kind, inputs) in shaders.items():
        shader = nodes.new(kind)
        for key, value in inputs.items():
            shader.inputs[key].default_value = value
        material.node_tree.links.new(shader.outputs[0], nodes["Material Output"].inputs[socket])
    # Naming Blender's own axes leaves the coordinates as they are.
    bpy.ops.wm.obj_import(filepath=str(path), up_axis="Z", forward_axis="Y")
    bpy.context.object.rotation_euler = (0, math.radians(turn), 0)
    bpy.context.object.active_material = material


def unlit(color: str) -> tuple[str, dict[str, Any]]:
    return "ShaderNodeEmission", {"Color": [*linear(color), 1]}


def clear(ior: float) -> tuple[str, dict[str, Any]]:
    return "ShaderNodeBsdfGlass", {"IOR": ior, "Roughness": 0, "Color": [1, 1, 1, 1]}


def absorbing(coefficients: list[float]) -> tuple[str, dict[str, Any]]:
    return "ShaderNodeVolumeCoefficients", {"Absorption Coefficients": coefficients, "Scatter Coefficients": [0, 0, 0]}


def save_picture(path: Path) -> None:
    import bpy

    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def trace(folder: Path, scene: Scene) -> None:
    """Draws the `TRACED_PICTURES`."""
    models = folder / "models"
    start_cycles(scene)
    load_model(models / "glass.obj", scene.turn, {"Surface": unlit("#ffffff")})
    save_picture(folder / "outline.png")

    start_cycles(scene)
    for name, (_, color) in surroundings(scene).items():
        load_model(models / f"{name}.obj", 0, {"Surface": unlit(color)})
    save_picture(folder / "no_vessel.png")

    liquid = {"Surface": clear(LIQUID_IOR)}
    # Undula defines a liquid's colour as what is left of white light after the cavity's narrowest side.
    coefficients = absorption(scene.liquid_color, scene.vessel.narrowest_side())
    if any(coefficients):
        liquid["Volume"] = absorbing(coefficients)
    load_model(models / "liquid.obj", scene.turn, liquid)
    load_model(models / "glass.obj", scene.turn, {"Surface": clear(GLASS_IOR)})
    save_picture(folder / "cycles.png")


def prepare(folder: Path, scene: Scene) -> None:
    """Writes the scene, and traces it unless the folder has its pictures already."""
    digest = write_scene(folder, scene)
    stamp = folder / "digest.txt"
    if stamp.exists() and stamp.read_text() == digest and all((folder / name).exists() for name in TRACED_PICTURES):
        return
    # An interrupted run must not leave new pictures under the old digest.
    stamp.unlink(missing_ok=True)
    trace(folder, scene)
    stamp.write_text(digest)


def read_picture(path: Path) -> NDArray[np.uint8]:
    with Image.open(path) as picture:
        return np.array(picture.convert("RGB"))


def compare(folder: Path, undula: str) -> tuple[float, float]:
    """Draws the scene with Undula. Returns its difference from Cycles, and that of the picture with no vessel."""
    drawn_path = folder / "undula.png"
    size = f"{WIDTH}x{HEIGHT}"
    command = [undula, "render", str(folder / "scene.toml"), "--output", str(drawn_path), "--size", size]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    traced, drawn = read_picture(folder / "cycles.png"), read_picture(drawn_path)
    Image.fromarray(np.hstack([traced, drawn])).save(folder / "pair.png")

    within = read_picture(folder / "outline.png")[:, :, 0] > HALF_COVERED
    # As floats, since a difference of bytes would wrap around.
    expected = traced[within].astype(float)
    no_vessel = read_picture(folder / "no_vessel.png")
    return float(np.abs(drawn[within] - expected).mean()), float(np.abs(no_vessel[within] - expected).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares Undula's glass and liquid with Cycles.")
    parser.add_argument("folder", type=Path, help="where the scenes and pictures go")
    parser.add_argument("undula", help="the undula command")
    parser.add_argument("names", nargs="*", default=list(SCENES), help=f"some of: {', '.join(SCENES)}")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in SCENES:
            parser.error(f"there is no scene {name}; there are {', '.join(SCENES)}")
    folder = arguments.folder.resolve()

    # All tracing comes first, so that Blender's messages do not break up the table.
    for name in arguments.names:
        prepare(folder / name, SCENES[name])
    print(f"{'scene':<16}{'Undula':>8}{'no vessel':>12}", flush=True)
    failed = []
    for name in arguments.names:
        difference, no_vessel = compare(folder / name, arguments.undula)
        print(f"{name:<16}{difference:>8.1f}{no_vessel:>12.1f}", flush=True)
        if difference > LIMIT:
            failed.append(name)
    if failed:
        sys.exit(f"Over the limit of {LIMIT}: {', '.join(failed)}")


if __name__ == "__main__":
    main()
