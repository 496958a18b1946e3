"""Which phases of a study serve as pre-contrast, early and late, and the images made from them."""

from dataclasses import dataclass

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array, Box, Image, Region, Study
from breastcad.imaging.morphology import grown
from breastcad.imaging.voxels import steps_per_mm
from breastcad.mri.signals import Signals

EARLY_S = 150.0
LATE_S = 450.0
LEVELLED_OFF = 0.9
"""Of the largest rise in the first half of the post-contrast phases."""


@dataclass(frozen=True)
class Phases:
    """Places among a study's phases, counted from 0. The early phase is the one that is scored."""

    pre: int | None
    early: int
    late: int | None = None

    def contrast(self, study: Study) -> "Contrast":
        return Contrast(study.phases[self.early], None if self.pre is None else study.phases[self.pre])

    def __str__(self) -> str:
        roles = {"pre-contrast": self.pre, "early": self.early, "late": self.late}
        return ", ".join(f"{role} {index}" for role, index in roles.items() if index is not None)


def choose_phases(study: Study, chosen: tuple[int, ...] | None = None) -> Phases:
    """The user's phases; else the last before enhancement, and those nearest 150 s and 450 s after the injection.

    With no times, the early phase is the one in which the first rise levels off, and the late one is the last.
    One chosen phase is post-contrast; two are pre-contrast and early.
    """
    count = len(study.phases)
    if chosen is not None:
        if not 1 <= len(set(chosen)) == len(chosen) <= 3 or not all(0 <= index < count for index in chosen):
            raise InputError(
                f"The phases {', '.join(map(str, chosen))} do not fit this study; give different numbers from 0 to "
                f"{count - 1} for the pre-contrast, early and late phases."
            )
        return Phases(None, chosen[0]) if len(chosen) == 1 else Phases(*chosen)
    if count == 1:
        return Phases(None, 0)
    if count == 2:
        return Phases(0, 1)

    signals = Signals.of(study.phases)
    pre = signals.baseline
    if study.times_s is not None and study.timed_from_injection:
        pre = max([pre, *(index for index in range(count - 1) if study.times_s[index] <= 0)])
    if pre == count - 2:
        return Phases(pre, pre + 1)
    if study.times_s is None:
        rises = signals.curve[pre + 1 : (pre + count + 2) // 2 if count - pre > 3 else pre + 2] - signals.curve[pre]
        return Phases(pre, pre + 1 + int(np.argmax(rises >= LEVELLED_OFF * rises.max())), count - 1)
    times_s = middles_s(study, pre)
    early = pre + 1 + int(np.abs(times_s[pre + 1 : -1] - EARLY_S).argmin())
    return Phases(pre, early, early + 1 + int(np.abs(times_s[early + 1 :] - LATE_S).argmin()))


def middles_s(study: Study, pre: int) -> Array:
    """Each phase's middle, since the injection; failing that, as I-SPY does, since the first enhanced phase began."""
    times_s = np.array(study.times_s)
    half_s = np.diff(times_s[pre:]).min() / 2
    if study.timed_from_injection:
        return times_s + half_s if study.times_are_starts else times_s
    return times_s - times_s[pre + 1] + half_s


@dataclass(frozen=True, eq=False)
class Contrast:
    """A post-contrast image, less the pre-contrast one if that is given. It is worked out a box at a time."""

    image: Image
    pre: Image | None = None

    def window(self, box: Box) -> Image:
        window = self.image.crop(box)
        values = window.array.astype(np.float32)
        return window.with_array(values if self.pre is None else values - self.pre.array[box].astype(np.float32))

    def showing(self, region: Region) -> "Contrast":
        """The post-contrast image alone, as models are trained on; unless bright fat halves the lesion's contrast."""
        if self.pre is None:
            return self
        box, plain = region.padded_box(self.image, 3), Contrast(self.image)
        mask = region.within(box)
        around = grown(mask, steps_per_mm(self.image), 3) & ~mask
        if not around.any():
            return plain
        alone, subtracted = (
            np.percentile(values[mask], 75) - np.percentile(values[around], 80)
            for values in (plain.window(box).array, self.window(box).array)
        )
        return self if alone < subtracted / 2 else plain


def subtraction(study: Study, phases: tuple[int, ...] | None = None) -> Image:
    """The early phase less the pre-contrast one, never below 0. With no pre-contrast phase, the early phase itself."""
    chosen = choose_phases(study, phases)
    early = study.phases[chosen.early]
    if chosen.pre is None:
        return early
    pre = study.phases[chosen.pre].array
    difference = np.maximum(early.array, pre)
    difference -= pre
    return early.with_array(difference)
