"""The shape of a flat region, measured on its smooth outer contour so that the pixel grid leaves no mark."""

import numpy as np
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

from breastcad.image import Array

MEANINGS = {
    "area_mm2": "The area A inside the contour.",
    "compactness": "P^2 / (4 pi A) for the perimeter P: 1 for a disc, and more for a long or ragged shape.",
    "circularity": "The mean of the radial lengths over their root mean square: 1 for a disc.",
    "spiculation": "The mean angle between the contour's normal and the line from the centre, in degrees.",
    "extent": "The share that the shape fills of its bounding rectangle along its principal axes.",
    "elongation": "The width of that rectangle over its length.",
    "solidity": "The share that the shape fills of its convex hull.",
    "eccentricity": "sqrt(1 - (minor / major)^2) for the ellipse of the same second moments.",
    "radial_entropy": "The entropy, in bits, of the radial lengths in 20 bins from 0 to the longest.",
    "fractal_dimension": "1 minus the slope of log perimeter against log ruler, for rulers of P / 64 to P / 8.",
}
"""Every feature of `shape_features`."""

_POINT_COUNT = 256
_RADIAL_BINS = 20
_RULERS = np.array([4, 8, 16, 32])


def outer_contour(field: Array, level: float = 0.5) -> Array:
    """Evenly spaced `(row, column)` points around the largest part of `field` that is above `level`."""
    contours = find_contours(np.pad(field.astype(float), 1), level)
    contour = max(contours, key=lambda points: abs(_cross(points).sum())) - 1
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(contour, axis=0).T))])
    even = np.linspace(0, along[-1], _POINT_COUNT, endpoint=False)
    return np.column_stack([np.interp(even, along, coordinate) for coordinate in contour.T])


def shape_features(contour_mm: Array) -> dict[str, float]:
    """The features of `MEANINGS` for an `outer_contour` that has been scaled to millimetres."""
    cross = _cross(contour_mm)
    area = abs(cross.sum()) / 2
    points = contour_mm - cross @ (contour_mm + np.roll(contour_mm, -1, axis=0)) / (3 * cross.sum())
    (minor, major), axes = np.linalg.eigh(_second_moments(points))
    sides = np.ptp(points @ axes, axis=0)

    radii = np.hypot(*points.T)
    tangents = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
    outwards = (points[:, 0] * tangents[:, 1] - points[:, 1] * tangents[:, 0]) * np.sign(cross.sum())
    angles = np.arctan2(np.abs((points * tangents).sum(axis=1)), outwards)
    shares = np.histogram(radii, _RADIAL_BINS, (0, radii.max()))[0] / len(radii)
    shares = shares[shares > 0]
    perimeters = [_perimeter(points, ruler) for ruler in _RULERS]
    features = {
        "area_mm2": area,
        "compactness": _perimeter(points, 1) ** 2 / (4 * np.pi * area),
        "circularity": radii.mean() / np.sqrt((radii**2).mean()),
        "spiculation": np.degrees(angles.mean()),
        "extent": area / sides.prod(),
        "elongation": sides.min() / sides.max(),
        "solidity": area / ConvexHull(points).volume,
        "eccentricity": np.sqrt(1 - minor / major),
        "radial_entropy": -shares @ np.log2(shares),
        "fractal_dimension": 1 - np.polyfit(np.log(_RULERS), np.log(perimeters), 1)[0],
    }
    return {name: float(value) for name, value in features.items()}


def solidity(field: Array, level: float = 0.5) -> float:
    """The share that all of `field` above `level`, in however many parts, fills of its convex hull."""
    field = np.pad(field, 1) - level
    along_rows, along_columns = _crossings(field), _crossings(field.T)
    # Each line enters and leaves in turn, so the differences are the lengths of its runs inside.
    area = sum((points[1::2, 1] - points[::2, 1]).sum() for points in (along_rows, along_columns)) / 2
    return float(min(area / ConvexHull(np.vstack([along_rows, along_columns[:, ::-1]])).volume, 1))


def _crossings(field: Array) -> Array:
    """The `(row, column)` places where each row passes through 0."""
    rows, columns = np.nonzero(np.diff(field > 0, axis=1))
    before, after = field[rows, columns], field[rows, columns + 1]
    return np.column_stack([rows, columns + before / (before - after)])


def _cross(points: Array) -> Array:
    """Twice the signed area of the triangle from the origin to each side of a polygon."""
    following = np.roll(points, -1, axis=0)
    return points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]


def _second_moments(points: Array) -> Array:
    """The covariance of the area inside a polygon whose centroid is the origin."""
    cross, following = _cross(points), np.roll(points, -1, axis=0)
    return sum((cross * part.T) @ part for part in (points, following, points + following)) / (12 * cross.sum())


def _perimeter(points: Array, ruler: int) -> float:
    """The length walked in strides of `ruler` points, as the mean over every starting point."""
    return float(np.hypot(*(np.roll(points, ruler, axis=0) - points).T).sum() / ruler)
