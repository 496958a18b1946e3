"""A simulated whole view: skin, nipple, gland, ducts, vessels, muscle and a burnt-in label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage

from breastcad.image import Array, Mask, Point, Side, Study
from breastcad.mammo.phantom.mass import PhantomMass, mass_density
from breastcad.mammo.phantom.texture import SPACING_MM, clouds, exposed, grid_mm, parenchyma

_SIZE_MM = (120, 180)
_COARSE_MM = 2 * SPACING_MM
"""Only masses and noise need finer pixels than these, which are four times as quick."""
_NIPPLES_MM = {"CC": (98.0, 90.0), "MLO": (99.0, 116.0)}
# Skin lines as (y, x) in millimetres, with the chest wall at x = 0.
_SKINS_MM = {
    "CC": ((6, -4), (12, 12), (22, 40), (40, 68), (62, 89), (90, 98), (118, 88), (140, 65), (157, 36), (172, -4)),
    "MLO": ((0, 52), (25, 55), (50, 66), (75, 83), (98, 96), (116, 99), (138, 90), (156, 68), (166, 40), (171, -4)),
}
_MUSCLE_MM = (40.0, 125.0)
"""Its width at the top, and its height."""


@dataclass(frozen=True, eq=False)
class PhantomView:
    """One whole view, with its truth."""

    study: Study
    clicks: tuple[Point, ...]
    """The middle of each mass."""
    breast: Mask
    """Without the muscle."""
    nipple: Point


def phantom_view(side: Side, view: str, masses: Sequence[PhantomMass] = (), seed: int = 0) -> PhantomView:
    """A CC or MLO view as it is hung: a left breast faces right. Masses are placed from the chest wall and the top."""
    random = np.random.default_rng(seed)
    density, breast = (_refined(plane) for plane in _normal_breast(view, random))
    x, y = grid_mm(*_SIZE_MM)
    for mass in masses:
        near = np.abs(y[:, 0] - mass.centre_mm[1]) < 2 * mass.diameter_mm
        density[near] += mass_density(x[near], y[near], mass, random)[0]
    breast = breast > 0.5

    nipple_x, nipple_y = _NIPPLES_MM[view]
    points = [(nipple_x / SPACING_MM, nipple_y / SPACING_MM, 0.0), *(mass.click for mass in masses)]
    if side == "R":
        density, breast = density[:, ::-1], breast[:, ::-1]
        points = [(x.shape[1] - 1 - column, row, 0.0) for column, row, _ in points]
    image = exposed(density + 0.7 * _label(x.shape, side, view), random)
    return PhantomView(Study((image,), side=side, view=view), tuple(points[1:]), breast, points[0])


def _normal_breast(view: str, random: np.random.Generator) -> tuple[Array, Mask]:
    """Its density, and where it is without the muscle."""
    x, y = grid_mm(*_SIZE_MM, _COARSE_MM)
    nipple_x, nipple_y = _NIPPLES_MM[view]
    below_skin_mm = _below_skin_mm(x, y, view)
    thickness = np.sqrt(1 - (1 - (below_skin_mm / 20).clip(0, 1)) ** 2)
    in_muscle_mm = _MUSCLE_MM[0] * (1 - (y / _MUSCLE_MM[1]) ** 1.3) - x if view == "MLO" else np.full(x.shape, -np.inf)
    muscle = (1 + np.tanh(in_muscle_mm / 1.2)) / 2

    gland = np.exp(-(np.hypot((x - 62) / 24, (y - nipple_y + 4) / 32) ** 2))
    ducts = _ducts((nipple_x + 4 - x) + 1j * (y - nipple_y), random)
    texture = (0.4 + 0.7 * gland) * parenchyma(x.shape, random, _COARSE_MM) + (0.006 + 0.016 * gland) * ducts
    tissue = 0.3 + 0.13 * gland + (1 - 0.5 * muscle) * texture + _vessels(x, y, nipple_y, random)
    density = thickness * (tissue + 0.1 * muscle + 0.003 * in_muscle_mm.clip(0))
    density += 0.05 * np.exp(-(((below_skin_mm.clip(max=5) - 0.8) / 0.8) ** 2)) * (below_skin_mm > 0)
    density += (
        0.14 * (1 - thickness) ** 2 * np.sqrt((1 - (np.hypot(x - nipple_x + 0.5, y - nipple_y) / 5) ** 2).clip(0))
    )
    return density, (density > 0) & (in_muscle_mm < 0)


def _refined(plane: Array) -> Array:
    size = [round(length_mm / SPACING_MM) for length_mm in _SIZE_MM]
    return np.array(
        PIL.Image.fromarray(plane.astype(np.float32)).resize((size[0], size[1]), PIL.Image.Resampling.BILINEAR)
    )


def _below_skin_mm(x: Array, y: Array, view: str) -> Array:
    skin_mm = np.interp(y[:, 0], *np.transpose(_SKINS_MM[view]))
    skin_mm = ndimage.gaussian_filter1d(skin_mm, 3.5 / _COARSE_MM, mode="nearest")
    skin_mm += (_NIPPLES_MM[view][0] - skin_mm.max()) * (skin_mm > 0)
    return ndimage.distance_transform_edt(x < skin_mm[:, None], sampling=_COARSE_MM)


def _ducts(from_nipple: Array, random: np.random.Generator) -> Array:
    """Strands that fan out from the nipple and waver on the way, of about unit variance."""
    strands = ndimage.gaussian_filter(random.standard_normal((160, 400)), (7, 0.9))
    rays = (np.angle(from_nipple) + 0.025 * clouds(from_nipple.shape, 3, 20, random, _COARSE_MM)) * 90 + 200
    distance_mm = np.abs(from_nipple)
    # They fade before they meet, or the meeting would look like a spiculated mass.
    return (
        ndimage.map_coordinates(strands / strands.std(), [distance_mm, rays], order=1)
        * (distance_mm / 35).clip(0, 1) ** 2
    )


def _vessels(x: Array, y: Array, nipple_y: float, random: np.random.Generator) -> Array:
    """A few veins that wind from the chest wall towards the areola."""
    density, along_mm = np.zeros(x.shape), x[0]
    for start_mm in np.array([-62, -38, 44]) + random.uniform(-6, 6, 3):
        winding_mm = sum(size * np.sin(along_mm / size / 3 + random.uniform(0, 2 * np.pi)) for size in (1.0, 2.7))
        course_mm = nipple_y + start_mm * (1 - (along_mm / 110) ** 2) + winding_mm
        density += 0.02 * np.exp(-(((y - course_mm) / 0.8) ** 2).clip(max=20)) * (1 - x / 130)
    return density


def _label(shape: tuple[int, ...], side: Side, view: str) -> Array:
    """The lead letters that name a view, in the upper corner away from the chest wall."""
    canvas = PIL.Image.new("L", (shape[1], shape[0]))
    place, anchor = ((shape[1] - 100, 40), "ra") if side == "L" else ((100, 40), "la")
    PIL.ImageDraw.Draw(canvas).text(place, f"{side} {view}", fill=255, anchor=anchor, font_size=36)
    return np.asarray(canvas) / 255
