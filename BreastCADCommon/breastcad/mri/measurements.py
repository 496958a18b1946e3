"""What a reader reports of a lesion: its size, and where it lies."""

from collections.abc import Sequence

import numpy as np

from breastcad.features.compactness import even_directions
from breastcad.image import Array, Image, Point, Region, Side, Study
from breastcad.imaging.anatomy import clock_and_quadrant, depth_third
from breastcad.imaging.morphology import grown
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.voxels import voxel_mm
from breastcad.mri.landmarks import Landmarks, gap_mm

MIDLINE_MM = 20.0
"""A lone breast this near the scanner's axis could be either."""
_DIRECTIONS = even_directions(200)


def size_of(region: Region, image: Image) -> dict[str, float | str]:
    """The diameters and the volume; for one slice, two diameters and no volume."""
    names = ("diameter_mm", "second_diameter_mm", "third_diameter_mm")
    sizes: dict[str, float | str] = dict(zip(names, diameters_mm([region], image), strict=False))
    if min(image.size) > 1:
        sizes["volume_mm3"] = region.voxel_count * image.voxel_volume_mm3
    return sizes


def diameters_mm(regions: Sequence[Region], image: Image) -> list[float]:
    """Of the regions taken together: the longest, then the widths at right angles to those before."""
    points = np.vstack([_surface_mm(region, image) for region in regions])
    voxel = image.affine[:3, :3] * (np.array(image.size) > 1)
    diameters = []
    for _ in range(sum(length > 1 for length in image.size) or 1):
        reaches = _DIRECTIONS @ points.T
        extremes = points[np.union1d(reaches.argmin(axis=1), reaches.argmax(axis=1))]
        chords = (extremes[:, None] - extremes).reshape(-1, 3)
        longest = chords[np.linalg.norm(chords, axis=1).argmax()]
        length = np.linalg.norm(longest)
        if length < 1e-6:
            diameters.append(float(voxel_mm(image).min()))
            continue
        direction = longest / length
        # Outer voxels' centres lie inside the true surface, by about a quarter of a voxel at a rounded mass's tips.
        diameters.append(float(length + np.linalg.norm(direction @ voxel) / 2))
        points = points - np.outer(points @ direction, direction)
    return diameters


def side_at(point_mm: Array, study: Study, landmarks: Landmarks) -> Side | None:
    if len(landmarks.nipples) > 1:
        return "R" if landmarks.nearest_nipple(point_mm) == 0 else "L"
    leftwards_mm = landmarks.nipples[0, 0]
    return study.side or (None if abs(leftwards_mm) < MIDLINE_MM else "L" if leftwards_mm > 0 else "R")


def location_of(region: Region, study: Study, landmarks: Landmarks) -> dict[str, float | str]:
    """Side, clock position and distances, for an image whose directions are anatomical."""
    image = study.image
    centre = image.to_physical(region.centroid)
    nipple, points = landmarks.nipples[landmarks.nearest_nipple(centre)], _surface_mm(region, image)
    side = side_at(centre, study, landmarks)
    half_voxel = voxel_mm(image).min() / 2
    targets = {"nipple": nipple[None], "skin": landmarks.skin, "chest_wall": landmarks.wall}
    location: dict[str, float | str] = {"side": side} if side else {}
    for name, target in targets.items():
        location[f"{name}_distance_mm"] = max(gap_mm(points, target) - float(half_voxel), 0.0)
    offset = centre - nipple
    location["depth"] = depth_third(offset[1], max(gap_mm(nipple[None], landmarks.wall), 1.0))
    if min(Reorientation.to_patient(image).image(image).size) > 1:
        location |= clock_and_quadrant(offset, side)
    return location


def behind_wall_mm(point: Point, image: Image, landmarks: Landmarks) -> float:
    """How far a point lies behind the nearest part of the chest wall; negative in front of it."""
    centre = image.to_physical(point)
    return float(centre[1] - landmarks.wall[np.linalg.norm((landmarks.wall - centre)[:, ::2], axis=1).argmin(), 1])


def _surface_mm(region: Region, image: Image) -> Array:
    surface = region.mask & grown(~np.pad(region.mask, 1), np.ones(3), 1)[1:-1, 1:-1, 1:-1]
    return image.to_physical((np.argwhere(surface) + region.corner)[:, ::-1])
