"""Times Blender at the work that Undula's benchmarks do. Prints `name milliseconds` lines.

blender_times.py             modifiers on a grid of 1,000,000 vertices: new positions and vertex normals
blender_times.py FILE.ply    importing the file, waving it and exporting it again
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy

RUNS = 9


def wave(grid: bpy.types.Object) -> None:
    """Adds a wave that travels along X."""
    grid.modifiers.new("wave", "WAVE").use_y = False


def noise(grid: bpy.types.Object) -> None:
    """Adds one octave of Perlin noise along the normals."""
    clouds = bpy.data.textures.new("clouds", "CLOUDS")
    clouds.noise_depth = 0
    clouds.noise_basis = "IMPROVED_PERLIN"
    grid.modifiers.new("noise", "DISPLACE").texture = clouds


def twist(grid: bpy.types.Object) -> None:
    """Adds a twist."""
    grid.modifiers.new("twist", "SIMPLE_DEFORM").deform_method = "TWIST"


def milliseconds(work: Callable[[], object]) -> float:
    """How long one call takes."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def evaluation(*modifiers: Callable[[bpy.types.Object], None]) -> float:
    """The median time to evaluate these modifiers again."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_grid_add(size=10, x_subdivisions=999, y_subdivisions=999)
    grid = bpy.context.object
    for add in modifiers:
        add(grid)

    def evaluate() -> object:
        grid.update_tag(refresh={"DATA"})
        return grid.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertex_normals[0].vector

    return statistics.median(milliseconds(evaluate) for _ in range(RUNS))


def round_trip(path: Path) -> float:
    """The time to read, wave and write a PLY file, with normals."""
    bpy.ops.wm.read_factory_settings(use_empty=True)

    def convert() -> None:
        bpy.ops.wm.ply_import(filepath=str(path))
        bpy.context.object.data.shade_smooth()
        wave(bpy.context.object)
        bpy.ops.wm.ply_export(filepath=str(path.with_stem("blender")), export_normals=True)

    return milliseconds(convert)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(f"ply {statistics.median(round_trip(Path(sys.argv[1])) for _ in range(3)):.0f}")
    else:
        for stack in ([wave], [noise], [wave, noise, twist]):
            print(f"{'+'.join(add.__name__ for add in stack)} {evaluation(*stack):.2f}")
