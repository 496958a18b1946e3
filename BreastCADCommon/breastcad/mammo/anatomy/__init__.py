"""The breast, the pectoral muscle and the nipple on one mammographic view."""

from dataclasses import dataclass

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage
from skimage.measure import find_contours

from breastcad.image import EMPTY_REGION, Array, Image, Mask, Point, Region, Study, as_point
from breastcad.imaging.orientation import Reorientation
from breastcad.mammo.anatomy.nipple import find_nipple
from breastcad.mammo.anatomy.overview import overview_of
from breastcad.mammo.anatomy.pectoral import Muscle, find_muscle
from breastcad.mammo.anatomy.silhouette import above_air, exposed_box, silhouette, without_ledges

FROM_ABOVE = ("CC", "XCC", "XCCL", "XCCM", "FB")
"""The views that show little or none of the muscle."""
_OPPOSITES = {"A": "P", "P": "A", "L": "R", "R": "L"}
_SHORTEST_WALL_MM, _LONGEST_CROP_MM = 90, 150
_WALL_MM, _LEAST_WALL = 10, 0.65
"""So near to its wall, a real breast has at least 0.78 of its greatest length."""
_CLEAR_MUSCLE_MM, _FAINT_MUSCLE_MM = 5.0, 1.5
"""The evidence that a muscle needs: in a view that is not named, and in one that should show it."""
_USUAL_TILT, _STEEPEST_TILT = np.radians([15, 28])
"""Of the chest wall in an oblique view. A steeper muscle is a short corner of one, which says little of the wall."""


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Outlines and points are in physical space, so they serve the image and any resampling of it."""

    tissue_outline: Array
    """Round the breast and its muscle."""
    breast_outline: Array
    nipple: Array
    chest_wall: Array
    """The point of the muscle's edge, or else of the image's, that lies straight behind the nipple."""
    axilla: Array
    """The end of that edge that is nearer to the armpit: the upper end of an MLO view, and the outer end of a CC."""
    forwards: Array
    """The direction of the image's axis that leads away from the chest wall."""
    upwards: Array
    """The direction of its other axis that leads towards the armpit, which is at the top when the view is hung."""

    def landmarks_on(self, grid: Image) -> dict[str, Point]:
        points = {"nipple": self.nipple, "chest_wall": self.chest_wall, "axilla": self.axilla}
        return {name: as_point(grid.to_index(point)[:2]) for name, point in points.items()}

    def tissue_on(self, grid: Image) -> Mask:
        return enclosed(self.tissue_outline, grid).on_grid(grid)[0]


def enclosed(outline: Array, grid: Image) -> Region:
    """The pixels of the grid's first slice inside an outline."""
    if not len(outline):
        return EMPTY_REGION
    points = grid.to_index(outline)[:, :2]
    first, last = (np.clip(np.round(end), 0, np.subtract(grid.size[:2], 1)) for end in (points.min(0), points.max(0)))
    canvas = PIL.Image.new("L", tuple((last - first + 1).astype(int)))
    PIL.ImageDraw.Draw(canvas).polygon(np.round(points - first).ravel().tolist(), fill=1)
    return Region.from_mask(np.asarray(canvas).view(bool), (0, first[1], first[0]))


def anatomy_of(study: Study) -> Anatomy | None:
    """None for a stack, as for a crop."""
    return find_anatomy(study.image, study.view, _stated_directions(study)) if study.image.size[2] == 1 else None


def _stated_directions(study: Study) -> tuple[Array, Array] | None:
    """Forwards and outwards, as the header has them. A left breast's outer side is the patient's left."""
    axes = {
        letters[:1]: study.image.directions[:, axis] for axis, letters in enumerate(study.patient_orientation or ())
    }
    axes |= {_OPPOSITES[letter]: -axis for letter, axis in axes.items() if letter in _OPPOSITES}
    return (axes["A"], axes[study.side]) if study.side and study.side in axes and "A" in axes else None


def find_anatomy(image: Image, view: str | None = None, stated: tuple[Array, Array] | None = None) -> Anatomy | None:
    """None unless the image shows one whole breast against air, as a crop or a pair of views does not.

    The muscle shows which end is the armpit's. In a view from above that is the top of the picture, unless the `stated`
    directions, forwards and outwards, say otherwise and are right about forwards.
    """
    overview = overview_of(image)
    overview = overview.crop((slice(0, 1), *exposed_box(overview.array[0])))
    exposure = above_air(overview.array[0])
    if exposure is None:
        return None
    found = Region.from_mask(silhouette(*exposure))
    if not found.voxel_count:
        return None
    overview = overview.with_array(exposure[0][None]).crop(found.box)
    reorientation = _to_chest_wall_at_left(found.mask[0])
    found = Region.from_mask(without_ledges(reorientation.array(found.mask)[0]))
    overview, body = reorientation.image(overview).crop(found.box), found.mask[0]
    if not _is_whole_breast(body):
        return None

    if view in FROM_ABOVE:
        forwards, downwards, _ = overview.directions.T
        muscle, upside_down = None, bool(stated and forwards @ stated[0] > 0.5 and downwards @ stated[1] > 0.5)
    else:
        muscle, upside_down = _muscle(overview.array[0], body, _FAINT_MUSCLE_MM if view else _CLEAR_MUSCLE_MM)
    if upside_down:
        overview, body = Reorientation((0, 1, 2), (1,)).image(overview), body[::-1]
    return _described(overview, body, muscle)


def _to_chest_wall_at_left(body: Mask) -> Reorientation:
    """The chest wall is the side of its box along which the body lies longest."""
    depth = max(min(body.shape) // 6, 1)
    contacts = {
        Reorientation((0, 1, 2), ()): body[:, :depth].sum(),
        Reorientation((0, 1, 2), (2,)): body[:, -depth:].sum(),
        Reorientation((0, 2, 1), ()): body[:depth].sum() / 1.5,  # Few pictures lie on their side.
        Reorientation((0, 2, 1), (2,)): body[-depth:].sum() / 1.5,
    }
    return max(contacts, key=contacts.__getitem__)


def _is_whole_breast(body: Mask) -> bool:
    """A crop is cut off straight. So is a large breast that overhangs the detector, but no crop is that long.

    Two breasts that were hung back to back have no chest wall at either side.
    """
    if body[:, :_WALL_MM].any(axis=1).sum() < _LEAST_WALL * body.sum(axis=0).max():
        return False
    if len(body) > _LONGEST_CROP_MM:
        return bool(body.mean() < 0.95)
    return len(body) >= _SHORTEST_WALL_MM and body[:, -1].mean() < 0.4 and min(body[2].mean(), body[-3].mean()) < 0.35


def _muscle(levels: Array, body: Mask, least_evidence: float) -> tuple[Muscle | None, bool]:
    """The muscle, and whether it was found with the picture turned upside down."""
    muscle = find_muscle(levels, body)
    if body[-10:].sum() > body[:10].sum():  # An oblique view runs off the picture at the armpit.
        inverted = find_muscle(levels[::-1], body[::-1])
        if inverted.evidence > 2 * max(muscle.evidence, _CLEAR_MUSCLE_MM):
            return inverted, True
    return muscle if muscle.evidence > least_evidence else None, False


def _described(overview: Image, body: Mask, muscle: Muscle | None) -> Anatomy:
    in_muscle = body & muscle.mask(body.shape) if muscle else np.zeros_like(body)
    tilt = min(muscle.tilt, _STEEPEST_TILT) if muscle else 0.0
    forwards, downwards = np.array([np.cos(tilt), np.sin(tilt)]), np.array([-np.sin(tilt), np.cos(tilt)])
    on_wall = np.array([muscle.edge.mean(), len(muscle.edge) / 2]) if muscle else np.array([-0.5, 0])
    axilla = on_wall - on_wall[1] / downwards[1] * downwards
    tissue = _outline(body)
    # A breast hangs much the same way however steeply its muscle was drawn into the picture.
    hang = (tilt + _USUAL_TILT) / 2 if muscle else 0.0
    nipple = find_nipple(overview.array[0], tissue, np.array([np.cos(hang), np.sin(hang)]))

    def placed(points: Array) -> Array:
        return overview.to_physical(np.insert(points, 2, 0, axis=-1))

    return Anatomy(
        tissue_outline=placed(tissue),
        breast_outline=placed(_outline(body & ~in_muscle)),
        nipple=placed(nipple),
        chest_wall=placed(nipple - (nipple - axilla) @ forwards * forwards),
        axilla=placed(axilla),
        forwards=overview.directions[:, 0],
        upwards=-overview.directions[:, 1],
    )


def _outline(mask: Mask) -> Array:
    """Of the largest part, as `(x, y)` points 1 mm apart."""
    contours = find_contours(np.pad(ndimage.gaussian_filter(mask.astype(float), 1, mode="nearest"), 1), 0.5)
    if not contours:
        return np.zeros((0, 2))
    points = max(contours, key=len)[:, ::-1] - 1
    lengths = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    return np.column_stack([np.interp(np.arange(lengths[-1]), lengths, values) for values in points.T])
