"""Seeded synthetic CT laser mammography (CTLM) studies of one pendant breast, with or without a lesion.

Arrays are [z, y, x]: coronal slices, chest wall first, blood bright, air zero. Points are (z, y, x) in mm.
A seed gives the same breast for every form, so each abnormal study has a normal twin. Ranges, drawn uniformly:

- Breast: 96-140 mm wide and 60-90 mm long, in 160 x 160 pixels of 0.7-1.0 mm and slices of 2-4 mm.
- Vessels: 3-5 deep, branching trees, 4.5-8 mm wide at the chest wall, and 2-5 superficial veins, 3-5 mm wide.
- Background: 3-6 wedges of lobular supply, and smooth unevenness.
- Lesion: about 14-24 mm across (dumbbell and ring 24-34 mm), with 0.5-0.95 times the blood of a typical deep vessel.
- Imaging: blur of sigma 1.2-2 mm at the skin and 1.5 times that at depth, 1-3 % gain jitter, 1-3 % noise.

The mask is the lesion before blurring. This is a geometric phantom, not a model of light transport.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

FORMS = ("oblate", "dumbbell", "diverticulum", "ring", "polypoid", "free-standing")
PIXELS = 160
GRID_SLICE_RATIO = 2  # Anatomy is drawn on thinner slices and then averaged, to give partial volumes.

Balls = np.ndarray  # One row per ball: z, y, x and radius in mm. Tubes are chains of overlapping balls.


@dataclass(frozen=True)
class Breast:
    """Half of a pointed ellipsoid, and the grid that it is drawn on."""

    length_mm: float
    radii_mm: np.ndarray  # (y, x) at the chest wall
    step_mm: np.ndarray
    axes_mm: tuple[np.ndarray, ...]

    def taper(self, z_mm: np.ndarray) -> np.ndarray:
        return np.clip(1 - (z_mm / self.length_mm) ** 2, 1e-6, 1) ** 0.6

    def offset(self, z_mm: np.ndarray, y_mm: np.ndarray, x_mm: np.ndarray) -> np.ndarray:
        """Distance from the axis within a slice: 0 on the axis, 1 at the skin."""
        return np.hypot(y_mm / self.radii_mm[0], x_mm / self.radii_mm[1]) / self.taper(z_mm)


def _breast(rng: Generator) -> Breast:
    length_mm, radius_mm, slice_mm = rng.uniform((60, 48, 2), (90, 70, 4))
    pixel_mm = 2.3 * radius_mm / PIXELS
    step_mm = np.array([slice_mm / GRID_SLICE_RATIO, pixel_mm, pixel_mm])
    z_mm = np.arange(GRID_SLICE_RATIO * int(length_mm / slice_mm + 1)) * step_mm[0]
    y_mm, x_mm = ((np.arange(PIXELS) - PIXELS / 2) * pixel_mm + shift_mm for shift_mm in rng.uniform(-3, 3, 2))
    return Breast(length_mm, radius_mm * rng.permutation([1, rng.uniform(0.85, 1)]), step_mm, (z_mm, y_mm, x_mm))


def _smooth_noise(rng: Generator, shape: tuple[int, ...], sigma: float | np.ndarray) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal(shape, dtype=np.float32), sigma, truncate=2.5)
    return (field - field.mean()) / field.std()


def _vessel(rng: Generator, breast: Breast, start: np.ndarray, end: np.ndarray, forks: int) -> list[Balls]:
    """A winding vessel and its branches. Each end is (share of the breast's length, offset, angle, radius in mm)."""
    course = np.linspace(start, end, 90)
    for column, sway in ((1, 0.03), (2, 0.09)):
        winding = _smooth_noise(rng, (len(course),), 8)
        course[:, column] += sway * (winding - winding[0])  # The start stays put, so a branch meets its parent.
    share, offset, angle, radius_mm = course.T
    z_mm = share * breast.length_mm
    across_mm = np.minimum(offset, 0.94) * breast.taper(z_mm) * breast.radii_mm[:, None]
    vessels = [np.column_stack([z_mm, *across_mm * [np.sin(angle), np.cos(angle)], radius_mm])]
    for fork in course[rng.integers(10, 55, forks)]:
        turn = rng.choice([-1, 1]) * rng.uniform(0.4, 1.1)
        tip = np.array([min(fork[0] + rng.uniform(0.2, 0.45), 0.93), rng.uniform(0.2, 0.75), fork[2] + turn, 0.9])
        vessels += _vessel(rng, breast, fork * [1, 1, 1, 0.75], tip, forks // 2)
    return vessels


def _trees(rng: Generator, breast: Breast, count: int, *, deep: bool) -> list[list[Balls]]:
    offsets, radii_mm = ((0.25, 0.62), (2.25, 4)) if deep else ((0.88, 0.93), (1.5, 2.5))
    trees = []
    for angle in 2 * np.pi * (rng.random() + (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count):
        root = np.array([0, rng.uniform(*offsets), angle, rng.uniform(*radii_mm)])
        tip = np.array([rng.uniform(0.75, 0.95), rng.uniform(*offsets), angle + rng.normal(0, 0.5), 1])
        trees.append(_vessel(rng, breast, root, tip, rng.integers(1, 3) if deep else 0))
    return trees


def _draw(breast: Breast, balls: Balls) -> np.ndarray:
    """The share of each voxel that the balls fill, with an edge one millimetre wide."""
    filled = np.zeros([len(axis) for axis in breast.axes_mm], np.float32)
    for *centre_mm, radius_mm in balls:
        gaps_mm = [axis - at for axis, at in zip(breast.axes_mm, centre_mm, strict=True)]
        box = tuple(slice(*gap.searchsorted((-radius_mm - 0.5, radius_mm + 0.5))) for gap in gaps_mm)
        distance_mm = np.sqrt(sum(np.ix_(*(gap[span] ** 2 for gap, span in zip(gaps_mm, box, strict=True)))))
        np.maximum(filled[box], np.minimum(radius_mm + 0.5 - distance_mm, 1), out=filled[box])
    return filled


def _shape(rng: Generator, form: str) -> Balls:
    """A lesion in its own frame: the feeding vessel is at the origin and the first axis points away from it."""
    r, reach = rng.uniform((7, 11), (12, 15))  # Half-widths in mm of the compact and of the extended forms.
    circle = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 32, endpoint=False)]
    if form == "oblate":
        return np.array([(r * (0.5 + k * c), k * r * s, 0, r * (0.6 - k / 4)) for c, s in circle for k in (0.2, 0.53)])
    if form == "dumbbell":
        lobes = [(4, side * 0.65 * reach, 0, reach * rng.uniform(0.43, 0.5)) for side in (-1, 1)]
        return np.vstack([lobes, np.linspace((4, -reach / 2, 0, 2.5), (4, reach / 2, 0, 2.5), 12)])
    if form == "diverticulum":
        return np.linspace((0, 0, 0, 0.35 * r), (1.25 * r, 0, 0, 0.7 * r), 8)
    if form == "ring":
        return np.array([(0.75 * reach * (1 + c), 0.75 * reach * s, 0, reach * (0.26 + 0.03 * s)) for c, s in circle])
    buds = rng.normal(size=(6, 3))
    buds *= 0.5 * r / np.linalg.norm(buds, axis=1, keepdims=True)
    if form == "polypoid":
        head = np.column_stack([buds + np.array([r + 3, 0, 0]), r * rng.uniform(0.4, 0.55, 6)])
        return np.vstack([head, np.linspace((0, 0, 0, 2), (r + 3, 0, 0, 3), 12)])
    return np.column_stack([0.6 * buds + np.array([r + 11, 0, 0]), r * rng.uniform(0.55, 0.75, 6)])


def _lesion(rng: Generator, breast: Breast, form: str, trunks: Balls, vessels: Balls) -> Balls:
    """Try poses on the deep trunks, and keep the first that lies deep and is not buried in vessels (or the best)."""
    shape, poses = _shape(rng, form), []
    wanted_gap_mm = 5 if form == "free-standing" else -shape[:, 3].max() / 2
    for site in rng.choice(trunks, 200):
        frame = np.linalg.qr(rng.normal(size=(3, 3)))[0] * rng.choice([-1, 1])
        centres_mm, radii_mm = site[:3] + shape[:, :3] @ frame.T, shape[:, 3]
        z_mm, y_mm, x_mm = centres_mm.T
        skin_mm = (1 - breast.offset(z_mm + radii_mm, y_mm, x_mm)) * breast.taper(z_mm) * breast.radii_mm.min()
        far = np.linalg.norm(shape[:, :3], axis=1) >= 0.7 * np.linalg.norm(shape[:, :3], axis=1).max()
        gaps_mm = np.linalg.norm(centres_mm[far, None] - vessels[::3, :3], axis=2) - vessels[::3, 3]
        spare_mm = (np.minimum(skin_mm - 3, z_mm) - radii_mm - 5).min()
        slack_mm = min(spare_mm, (gaps_mm - radii_mm[far, None]).min() - wanted_gap_mm)
        poses.append((slack_mm, np.column_stack([centres_mm, radii_mm])))
        if slack_mm >= 0:
            break
    return max(poses, key=lambda pose: pose[0])[1]


def _background(rng: Generator, breast: Breast, offset: np.ndarray) -> np.ndarray:
    z_mm, y_mm, x_mm = np.ix_(*breast.axes_mm)
    coarse = _smooth_noise(rng, (8, 14, 14), 0.8)
    uneven = ndimage.zoom(coarse, np.divide(offset.shape, coarse.shape), order=1)
    tissue = rng.uniform(0.15, 0.28) * np.exp(rng.uniform(0.1, 0.22) * uneven)
    for _ in range(rng.integers(3, 7)):
        # A fixed angle makes a wedge: broad at the skin, its apex towards the axis.
        angle, spread, share, blood = rng.uniform((0, 0.15, 0.15, 0.08), (2 * np.pi, 0.35, 0.65, 0.22))
        sector = np.exp((np.cos(np.arctan2(y_mm, x_mm) - angle) - 1) / spread**2)
        tissue += blood * sector * np.exp(-(((z_mm / breast.length_mm - share) / 0.25) ** 2)) * np.sqrt(offset)
    return tissue


def _scan(rng: Generator, breast: Breast, blood: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Light spreads more, and tells less, the deeper it goes."""
    sigma = rng.uniform(1.2, 2) / breast.step_mm
    shallow, deep = (ndimage.gaussian_filter(blood, widening * sigma, truncate=3) for widening in (1, 1.5))
    image = _slices(deep + (shallow - deep) * offset**2)
    image *= rng.normal(1, rng.uniform(0.01, 0.03), (len(image), 1, 1))  # Each slice is reconstructed on its own.
    image += rng.uniform(0.01, 0.03) * image.max() * _smooth_noise(rng, image.shape, np.array([0, 1, 1]))
    image = np.maximum(image, 0.02) * _slices(offset < 1)
    return np.round(image * rng.uniform(200, 255) / image.max()).astype(np.uint8)


def _slices(volume: np.ndarray) -> np.ndarray:
    return volume.reshape(-1, GRID_SLICE_RATIO, PIXELS, PIXELS).mean(axis=1)


def simulate(seed: int, form: str | None) -> tuple[np.ndarray, tuple[float, float, float], np.ndarray]:
    """Return the uint8 study, its (x, y, z) spacing in mm and the lesion mask, which is empty if form is None."""
    if form is not None and form not in FORMS:
        raise ValueError(f"form must be None or one of {FORMS}, not {form!r}")
    rng, lesion_rng = np.random.default_rng(seed), np.random.default_rng([seed, (None, *FORMS).index(form), 1])
    breast = _breast(rng)
    offset = np.minimum(breast.offset(*np.ix_(*breast.axes_mm)), 1).astype(np.float32)
    deep = _trees(rng, breast, rng.integers(3, 6), deep=True)
    trees = [np.vstack(tree) for tree in deep + _trees(rng, breast, rng.integers(2, 6), deep=False)]
    blood = lesion = np.zeros_like(offset)
    for tree in trees:
        blood = np.maximum(blood, rng.uniform(0.8, 1.2) * _draw(breast, tree))
    if form is not None:
        trunks = np.vstack([tree[0][10:65] for tree in deep])
        lesion = _draw(breast, _lesion(lesion_rng, breast, form, trunks, np.vstack(trees)))
        blood = np.maximum(blood, lesion_rng.uniform(0.5, 0.95) * lesion)
    study = _scan(rng, breast, blood + _background(rng, breast, offset), offset)
    z_mm, y_mm, x_mm = breast.step_mm.tolist()
    return study, (x_mm, y_mm, GRID_SLICE_RATIO * z_mm), _slices(lesion) >= 0.5
