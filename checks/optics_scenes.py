"""The scenes that optics.py compares, and their meshes. Lengths are in metres, and Y is up."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

Triple = tuple[float, float, float]
# A distance from a vessel's axis (for a square one, half its side), and a height.
Point = tuple[float, float]
# A smooth stretch of a profile. Where one curve ends and the next begins, the edge is sharp.
Curve = list[Point]
# A cross-section of radius 1, as x, z and the outward normal's x and z.
Section = list[tuple[float, float, float, float]]
# A position and its normal.
Corner = tuple[Triple, Triple]
Mesh = list[list[Corner]]

CURVE_STEPS = 16
QUARTER_STEPS = 24
STRAW_RADIUS = 0.003
# How far Cycles' liquid reaches into the glass. With air between them, light would be mirrored that really passes.
OVERLAP = 0.0002
# Just under the vessels, as a renderer cannot order two faces in one plane.
FLOOR_HEIGHT = -0.0004
# Half the floor's width: enough to fill every view.
STAGE_REACH = 3.0


def rounded_square(rounding: float) -> Section:
    """`rounding` is the radius of the corners, so 1 gives a circle."""
    section = []
    for quarter, (side_x, side_z) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        for step in range(QUARTER_STEPS + 1):
            angle = (quarter + step / QUARTER_STEPS) * math.pi / 2
            x, z = math.cos(angle), math.sin(angle)
            section.append((side_x * (1 - rounding) + x * rounding, side_z * (1 - rounding) + z * rounding, x, z))
    return section


def straight(*points: Point) -> list[Curve]:
    return [[start, end] for start, end in pairwise(points)]


def bezier(*points: Point) -> Curve:
    """A chain of cubic curves: a start, then two handles and an end for each."""
    curve = [points[0]]
    for first in range(0, len(points) - 1, 3):
        for step in range(1, CURVE_STEPS + 1):
            t = step / CURVE_STEPS
            weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]
            radius = height = 0.0
            for weight, point in zip(weights, points[first : first + 4], strict=True):
                radius += weight * point[0]
                height += weight * point[1]
            curve.append((radius, height))
    return curve


def ring(curve: Curve, index: int, section: Section) -> list[Corner]:
    """The corners that one point of a curve gives around the axis."""
    radius, height = curve[index]
    before, after = curve[max(index - 1, 0)], curve[min(index + 1, len(curve) - 1)]
    widening = after[0] - before[0]
    # All profiles meet the axis level, so the faces there share one normal.
    rise = after[1] - before[1] if radius > 0 else 0.0
    corners = []
    for x, z, out_x, out_z in section:
        normal = (rise * out_x, -widening * (x * out_x + z * out_z), rise * out_z)
        length = math.hypot(*normal)
        corners.append((tidy(radius * x, height, radius * z), tidy(*(part / length for part in normal))))
    return corners


def tidy(*parts: float) -> Triple:
    """Rounds, so that corners which should meet are equal. Adding 0 turns -0 into 0."""
    x, y, z = (round(part, 7) + 0.0 for part in parts)
    return (x, y, z)


def sweep(profile: list[Curve], rounding: float) -> Mesh:
    """The closed surface of a profile that starts on the axis under the solid, and ends on the axis on top of it."""
    section = rounded_square(rounding)
    mesh = []
    for curve in profile:
        rings = [ring(curve, index, section) for index in range(len(curve))]
        for first, second in pairwise(rings):
            for side in range(len(section)):
                for face in (
                    [first[side - 1], second[side - 1], second[side]],
                    [first[side - 1], second[side], first[side]],
                ):
                    # Faces shrink to nothing on the axis, and on the straight sides that a circle lacks.
                    if len({position for position, _ in face}) == 3:
                        mesh.append(face)
    return mesh


def below(profile: list[Curve], level: float) -> list[Curve]:
    """The part of a rising profile that is no higher than `level`."""
    kept: list[Curve] = []
    for curve in profile:
        kept.append([curve[0]])
        for (low_radius, low), (high_radius, high) in pairwise(curve):
            if high >= level:
                kept[-1].append((low_radius + (high_radius - low_radius) * (level - low) / (high - low), level))
                return kept
            kept[-1].append((high_radius, high))
    return kept


def round_volume(profile: list[Curve]) -> float:
    """In m³, as a stack of cut cones. Another cross-section changes all volumes by one factor."""
    volume = 0.0
    for curve in profile:
        for (low_radius, low), (high_radius, high) in pairwise(curve):
            volume += math.pi / 3 * (high - low) * (low_radius**2 + low_radius * high_radius + high_radius**2)
    return volume


@dataclass(frozen=True)
class Vessel:
    """Both profiles run from the axis up to the brim. `level` is the height of the liquid's surface."""

    outside: list[Curve]
    inside: list[Curve]
    level: float
    rounding: float = 1.0

    def glass(self) -> Mesh:
        brim = straight(self.outside[-1][-1], self.inside[-1][-1])
        downward = [curve[::-1] for curve in reversed(self.inside)]
        return sweep(self.outside + brim + downward, self.rounding)

    def liquid(self) -> Mesh:
        """For Cycles only: Undula finds the liquid's shape by itself."""
        profile = []
        # The cut is higher by as much as all points then sink.
        for curve in below(self.inside, self.level + OVERLAP):
            profile.append([(radius + OVERLAP if radius > 0 else 0, height - OVERLAP) for radius, height in curve])
        return sweep(profile + straight(profile[-1][-1], (0, self.level)), self.rounding)

    def fill(self) -> float:
        return round_volume(below(self.inside, self.level)) / round_volume(self.inside)

    def narrowest_side(self) -> float:
        """Of the box around the cavity, in the vessel's own axes."""
        width = 2 * max(max(curve)[0] for curve in self.inside)
        depth = self.inside[-1][-1][1] - self.inside[0][0][1]
        return min(width, depth)


@dataclass(frozen=True)
class Scene:
    vessel: Vessel
    eye: Triple
    target: Triple
    # The x and y of the straw's lower and upper ends.
    straw: tuple[Point, Point]
    # Vertical, in degrees.
    fov: float = 24
    # The vessel's turn about Y, in degrees.
    turn: float = 0
    liquid_color: str = "#ffffff"
    backdrop_distance: float = 0.2
    # From left to right. The two outer stripes go on to the edges of the floor.
    stripes: tuple[str, ...] = ("#f2b632", "#2a62c9")
    stripe_width: float = 0.05


def straw_mesh(bottom: Point, top: Point) -> Mesh:
    """An upright rod, sheared to lean. It is unlit, so its normals need not follow."""
    rod = straight((0, bottom[1]), (STRAW_RADIUS, bottom[1]), (STRAW_RADIUS, top[1]), (0, top[1]))
    slope = (top[0] - bottom[0]) / (top[1] - bottom[1])
    mesh = []
    for face in sweep(rod, 1):
        mesh.append([(tidy(x + bottom[0] + slope * (y - bottom[1]), y, z), normal) for (x, y, z), normal in face])
    return mesh


def surroundings(scene: Scene) -> dict[str, tuple[Mesh, str]]:
    """All that is unlit: a mesh and an sRGB colour for each name."""
    far, low, back = STAGE_REACH, FLOOR_HEIGHT, -scene.backdrop_distance
    floor = [(-far, low, back), (-far, low, far), (far, low, far), (far, low, back)]
    models: dict[str, tuple[Mesh, str]] = {
        "floor": ([[(position, (0, 1, 0)) for position in floor]], "#8c8c8c"),
        "straw": (straw_mesh(*scene.straw), "#dc2828"),
    }
    count = len(scene.stripes)
    edges = [-far, *((index - count / 2) * scene.stripe_width for index in range(1, count)), far]
    for index, (left, right) in enumerate(pairwise(edges)):
        stripe = [(left, low, back), (right, low, back), (right, far, back), (left, far, back)]
        models[f"stripe_{index}"] = ([[(position, (0, 0, 1)) for position in stripe]], scene.stripes[index])
    return models


TUMBLER = Vessel(
    outside=straight((0, 0), (0.034, 0), (0.04, 0.105)),
    inside=straight((0, 0.014), (0.0323, 0.014), (0.0375, 0.105)),
    level=0.074,
)
JUG = Vessel(
    outside=straight((0, 0), (0.125, 0), (0.135, 0.3)),
    inside=straight((0, 0.012), (0.1204, 0.012), (0.13, 0.3)),
    level=0.2,
)
FOOT_AND_STEM = bezier((0.035, 0.002), (0.012, 0.004), (0.004, 0.005), (0.004, 0.02))
BOWL_OUTSIDE = bezier(
    *[(0.004, 0.07), (0.004, 0.092), (0.042, 0.085), (0.042, 0.13)],
    *[(0.042, 0.15), (0.037, 0.17), (0.033, 0.185)],
)
BOWL_INSIDE = bezier(
    *[(0, 0.09), (0.018, 0.09), (0.0405, 0.102), (0.0405, 0.13)],
    *[(0.0405, 0.15), (0.0355, 0.17), (0.0315, 0.185)],
)
WINE_GLASS = Vessel(
    outside=[*straight((0, 0), (0.035, 0), (0.035, 0.002)), FOOT_AND_STEM + BOWL_OUTSIDE],
    inside=[BOWL_INSIDE],
    level=0.142,
)
SQUARE_BOTTLE = Vessel(
    outside=straight((0, 0), (0.038, 0), (0.038, 0.135), (0.014, 0.16), (0.014, 0.2)),
    inside=straight((0, 0.01), (0.0345, 0.01), (0.0345, 0.1335), (0.0105, 0.1585), (0.0105, 0.2)),
    level=0.1,
    rounding=0.15,
)

WATER = Scene(TUMBLER, eye=(0, 0.13, 0.4), target=(0, 0.062, 0), straw=((-0.022, 0.015), (0.03, 0.138)))
RAINBOW = ("#7a3cc0", "#f08a24", "#20b2aa", "#f4e04a", "#2a62c9", "#f0f0f0", "#2e9e44", "#e0559c")
SCENES = {
    "tumbler": WATER,
    # 40 degrees above the target and 25 to its side.
    "tumbler_above": replace(WATER, eye=(0.136, 0.332, 0.292)),
    "tumbler_below": replace(WATER, eye=(0, 0.04, 0.4)),
    "jug": Scene(
        JUG,
        eye=(0, 0.34, 0.62),
        target=(0, 0.15, 0),
        straw=((-0.08, 0.013), (0.1, 0.36)),
        fov=45,
        backdrop_distance=0.5,
    ),
    "wine_glass": Scene(WINE_GLASS, eye=(0, 0.2, 0.58), target=(0, 0.1, 0), straw=((-0.012, 0.097), (0.027, 0.21))),
    "square_bottle": Scene(
        SQUARE_BOTTLE, eye=(0, 0.19, 0.62), target=(0, 0.107, 0), straw=((-0.026, 0.011), (0.008, 0.222)), turn=30
    ),
    "whisky": replace(WATER, liquid_color="#e0963c"),
    "stripes": replace(WATER, stripes=RAINBOW),
}
