"""What the pixels say of a study's phases: which are one sequence on one grey scale, and how the contrast moves.

A scanner's noise does not enhance, so the level of the air is each phase's gain. Tissue shows only a large change:
in real studies even its median rises by 20 to 60%.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy import ndimage

from breastcad.image import Array, Image, Mask
from breastcad.imaging.identity import block_means, body_mask
from breastcad.imaging.morphology import local_mean
from breastcad.imaging.voxels import voxel_mm

WHOLE_FIELD_MM = 120.0
"""A smaller image is a crop, which has no air and little but a lesion."""
BLOCK_MM = 5.0
UNENHANCED = 0.1
"""Of the largest rise."""
ENHANCING = 1.25
"""The least ratio of the brightest phase to the darkest, where they differ most. Real studies have over 2."""

_CLEARLY_ENHANCING, _SURELY_ENHANCING, _CENTRAL_RISE = 1.4, 1.6, 1.08
_DARKEST, _WHOLE_RISE, _CROP_RISE = 0.88, 2.2, 4.0
"""Bounds on the ratio of a phase to the baseline, in the quarter of the tissue that enhances least.

Real studies have 1.0 to 1.7, and real crops 0.9 to 3.1.
"""
_ONE_SIDED = 100.0
_AIR_LEVEL, _LEAST_AIR = 0.1, 0.05
"""Of the brightest tissue, and of the image."""
_OTHER_GAIN = 1.12
_FEWEST_BLOCKS = 200
_SAME_SEQUENCE_SPREAD = 2.2
"""The upper quartile over the lower, of the ratio of two phases. Real enhancement gives up to 1.6."""
_MOST_ENHANCEMENT = 2.5
"""Of the median tissue. Real studies have up to 1.6."""
_SAME_DETAIL = 0.55


def is_whole(image: Image) -> bool:
    return bool(np.sort(image.array.shape * voxel_mm(image))[1] >= WHOLE_FIELD_MM)


@dataclass(frozen=True, eq=False)
class Signals:
    blocks: Array
    """Coarse copies of the phases, as `[phase, z, y, x]`."""
    is_whole: bool

    @classmethod
    def of(cls, phases: Sequence[Image]) -> Self:
        whole = is_whole(phases[0])
        return cls(np.stack([block_means(phase, BLOCK_MM if whole else 0).array for phase in phases]), whole)

    def among(self, indices: Sequence[int]) -> Self:
        are_all = list(indices) == list(range(len(self.blocks)))  # Then what has been worked out is kept.
        return self if are_all else replace(self, blocks=self.blocks[list(indices)])

    def divided(self, gains: Array) -> Self:
        if np.all(gains == 1):
            return self
        return replace(self, blocks=self.blocks / gains.astype(np.float32)[:, None, None, None])

    @cached_property
    def curve(self) -> Array:
        """Each phase's signal where the phases differ most, as in the heart, vessels and lesions.

        What is as bright in a neighbouring block of every phase may only have moved, and does not count. In bright fat
        that can be all that enhances, which then shows by having no counterpart that darkens, as motion has.
        """
        nearby = np.min([_brightest_nearby(phase) for phase in self.blocks], axis=0)
        curve = self._weighted(np.maximum(self.blocks.max(axis=0) - nearby, 0))
        if self._rises(curve):
            return curve
        plain = self._weighted(np.ptp(self.blocks, axis=0))
        change = (self.blocks[plain.argmax()] - self.blocks[plain.argmin()]).astype(float) ** 5
        return plain if change[change > 0].sum() > _ONE_SIDED * -change[change < 0].sum() else curve

    def _weighted(self, spread: Array) -> Array:
        weights = (spread.ravel() / spread.max()) ** 3 if spread.any() else spread.ravel() + 1
        return self.blocks.reshape(len(self.blocks), -1) @ (weights / weights.sum()).astype(np.float32)

    def _rises(self, curve: Array) -> bool:
        return bool(np.ptp(curve) > (ENHANCING - 1) * max(curve.min(), self.tissue.mean() / 2))

    @property
    def enhances(self) -> bool:
        return self._rises(self.curve)

    @property
    def unenhanced(self) -> Mask:
        return self.curve - self.curve.min() <= UNENHANCED * np.ptp(self.curve)

    @property
    def has_clear_baseline(self) -> bool:
        """Whether the darkest phase is darker than washout would leave it, in ordinary tissue too."""
        levels, darkest = self.tissue.mean(axis=1), self.curve.argmin()
        is_darker = np.all(levels[~self.unenhanced] > levels[darkest])
        return bool(self.enhances and self.curve.max() > _CLEARLY_ENHANCING * self.curve[darkest] and is_darker)

    @property
    def baseline_is_first(self) -> bool:
        return self.enhances and bool(self.unenhanced[0])

    @property
    def baseline(self) -> int:
        """The last phase before enhancement; the first, if nothing enhances."""
        return max(int(self.unenhanced.argmin()) - 1, 0) if self.enhances else 0

    @cached_property
    def tissue(self) -> Array:
        """`[phase, block]`."""
        body = body_mask(self.blocks.mean(axis=0))
        return self.blocks[:, body] if body.any() else self.blocks.reshape(len(self.blocks), -1)

    @cached_property
    def measured(self) -> Mask:
        """Scanners and resampling pad the field with zeros, and some blank the air. Blocks near zeros hold some."""
        return ndimage.binary_erosion(np.all(self.blocks > 0, axis=0), np.ones((3, 3, 3)), border_value=1)

    @cached_property
    def air(self) -> Array:
        """Each phase's level where there is no body, and no ghost of the heart. It is 0 if there is too little air."""
        measured = self.measured
        if not self.is_whole or measured.mean() < 0.4 or self.is_shifted:
            return np.zeros(len(self.blocks))
        blocks = self.blocks[:, measured]
        mean = blocks.mean(axis=0)
        air = ~body_mask(mean)
        if np.count_nonzero(air) < _LEAST_AIR * measured.size or np.median(mean[air]) > _AIR_LEVEL * np.percentile(
            mean, 99
        ):
            return np.zeros(len(self.blocks))
        levels = np.sort(blocks[:, mean <= np.median(mean[air])], axis=1)
        # The middle half, since motion brings skin into some of these blocks.
        return levels[:, levels.shape[1] // 4 : 3 * levels.shape[1] // 4 + 1].mean(axis=1)

    @cached_property
    def brightness(self) -> Array:
        """Each phase's median tissue, over its air if that is known. It is least in a fat-suppressed baseline."""
        return np.maximum(np.median(self.tissue, axis=1), 1e-9) / (self.air if self.air.all() else 1)

    @property
    def is_shifted(self) -> bool:
        """A magnitude image has nothing below 0, and its air lies just above."""
        is_raised = self.is_whole and 3 * self.blocks.min() > self.blocks.max()
        return bool(is_raised or np.mean(self.blocks < 0, axis=(1, 2, 3)).max() > 0.2)

    def gains(self, *, expected: bool = False) -> Array:
        """Each phase's grey scale over the last's; exactly 1 unless it is clearly another, or `expected` to be."""
        seen = self.tissue[:, np.all(self.tissue > 0, axis=0)]
        if seen.shape[1] < _FEWEST_BLOCKS // 4:
            return np.ones(len(self.blocks))
        if not self.air.all():
            return self._tissue_gains(seen, expected)
        gains = self.air / self.air[-1]
        # More noise raises the air too, but leaves the tissue that enhances least as it was.
        low, high = np.percentile(seen / seen[-1], (10, 90), axis=1)
        agreed = np.where(gains > 1, high / gains > np.where(gains > 1.4, 0.8, 0.92), low / gains < 1.25)
        least = _OTHER_GAIN if self.measured.mean() > 0.7 else _OTHER_GAIN**2  # Less air is a poorer guide.
        return gains if expected else np.where(agreed & (np.abs(np.log(gains)) > np.log(least)), gains, 1.0)

    def _tissue_gains(self, seen: Array, expected: bool) -> Array:
        """A rough guide where there is no air: contrast darkens no tissue, and leaves some nearly as it was."""
        quarters = np.array_split(seen[:, np.argsort(np.log(seen).sum(axis=0))], 4, axis=1)
        levels = np.array([quarter.mean(axis=1) for quarter in quarters])
        rises = (levels[:, None] / levels[..., None]).min(axis=0)  # By the supposed baseline, and then by phase.
        fits = np.all((rises > _DARKEST) & (rises < (_WHOLE_RISE if self.is_whole else _CROP_RISE)), axis=1)
        baseline, is_sure = self._baseline_on_any_scale(seen)
        if not expected and (fits[baseline] if is_sure else fits.any()):
            return np.ones(len(seen))
        if not self.is_whole:  # What passes for its air is fat.
            seen = self.blocks[:, np.all(self.blocks > 0, axis=0)]
        gains = np.percentile(seen / seen[baseline], 15, axis=1)
        return gains / gains[-1]

    def _baseline_on_any_scale(self, seen: Array) -> tuple[int, bool]:
        """The phase in which what enhances stands out least, and whether that is beyond doubt."""
        if self.is_whole:
            curve = self.divided(np.median(seen / seen[-1], axis=1)).curve
            return int(curve.argmin()), bool(curve.max() > _SURELY_ENHANCING * curve.min())
        # Most crops have their lesion in the middle. Some do not, so this may only bear out the order given.
        middle = tuple(slice(length // 4, length - length // 4) for length in self.blocks.shape[1:])
        curve = self.blocks[:, *middle].mean(axis=(1, 2, 3)) / self.blocks.mean(axis=(1, 2, 3))
        if curve[0] > _CENTRAL_RISE * curve.min():
            return int(curve.argmin()), False
        return 0, bool(curve[1:].mean() > _CENTRAL_RISE * curve[0])

    def are_one_sequence(self, one: int, other: int) -> bool:
        """Not so if what is bright in one is dark in the other, as fat is with and without its suppression."""
        levels = self.brightness[[one, other]]
        if self.air.all() and min(np.ptp(np.log([levels, levels * self.air[[one, other]]]), axis=1)) > np.log(
            _MOST_ENHANCEMENT
        ):
            return False  # Neither contrast nor another gain explains that.
        pair = self.blocks[[one, other]]
        inside = ndimage.binary_erosion(np.all([body_mask(each, 0.15) for each in pair], axis=0))
        if np.count_nonzero(inside) < _FEWEST_BLOCKS:
            return True
        logs = [np.log(np.maximum(each - each.min(), 0) + 0.02 * np.ptp(each[inside]) + 1e-9) for each in pair]
        first, second = (inside * (each - local_mean(each, inside, np.full(3, 1.5))) for each in logs)
        scale = np.linalg.norm(first) * np.linalg.norm(second) + 1e-9
        spread = np.exp(np.ptp(np.percentile((logs[0] - logs[1])[inside], (25, 75))))
        # Where the patient has moved, the detail matches a block or two away.
        least = -np.vdot(first, second) if spread < _SAME_SEQUENCE_SPREAD else _SAME_DETAIL * scale
        shifts = product((0, 1, -1, 2, -2), repeat=3)
        return any(np.vdot(np.roll(first, shift, (0, 1, 2)), second) > least for shift in shifts)

    def subtractions(self) -> list[int]:
        """The phases that are the difference of two others. Of two that add up to a third, it has the darker air."""
        flat = self.blocks.reshape(len(self.blocks), -1)
        products = (flat @ flat.T).astype(float)
        own = np.diag(products)
        floors = np.percentile(flat, 25, axis=1)
        # By the subtraction, the pre-contrast phase and the post-contrast one.
        errors = own[:, None, None] + own[:, None] + own + 2 * (products[..., None] - products[:, None] - products)
        fits = (errors < 0.1 * own[:, None, None]) & (floors[:, None] < 0.7 * floors)[..., None]
        return np.flatnonzero(fits.any(axis=(1, 2))).tolist()

    def enhance_alike(self, one: int, other: int, baseline: int) -> bool:
        """Whether two phases are brighter than the baseline in the same places."""
        base = self.tissue[baseline]
        return bool(np.corrcoef(self.tissue[one] - base, self.tissue[other] - base)[0, 1] > 0.45)

    def is_clearly_later(self, one: int, other: int, baseline: int) -> bool:
        """Contrast leaves the blood and gathers in ordinary tissue for many minutes, so it spreads out with time."""
        rises = self.tissue[[one, other]] - self.tissue[baseline]
        (usual, other_usual), (top, other_top) = np.percentile(rises, (60, 99.8), axis=1)
        measurable = other_usual > 0.03 * np.median(self.tissue[baseline])
        return bool(measurable and usual > 1.1 * other_usual and usual * other_top > 1.15 * other_usual * top)


def _brightest_nearby(values: Array) -> Array:
    for axis in range(3):
        source, values = np.moveaxis(values, axis, 0), values.copy()
        target = np.moveaxis(values, axis, 0)
        np.maximum(target[1:], source[:-1], out=target[1:])
        np.maximum(target[:-1], source[1:], out=target[:-1])
    return values
