"""Maps of the fine structure of a patch: where it has lines, and which way they run.

A direction is a complex number at twice the line's angle, so that the two ends of a line agree and can be averaged.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from breastcad.image import Array
from breastcad.mammo.patch import Patch

FAINTEST = 1e-4
"""Of the patch's grey range: weaker structure than this is rounding error, and must not be magnified."""
ANGLES = np.arange(12, dtype=np.float32) * np.pi / 12
_LINE_WIDTH_MM, _LINE_LENGTH_MM = 0.25, 1.5


@dataclass(frozen=True, eq=False)
class Curvature:
    """The Hessian of the smoothed grey levels."""

    laplacian: Array
    """Negative on bright lines and spots."""
    direction: Array
    """Of a bright line, or at right angles to a dark one, and as long as the structure is line-like."""

    @classmethod
    def of(cls, smooth: Array) -> "Curvature":
        down, across = np.gradient(smooth)
        (yy, xy), xx = np.gradient(down), np.gradient(across, axis=1)
        return cls(xx + yy, xx - yy + 2j * xy)

    @cached_property
    def size(self) -> Array:
        return np.sqrt(self.laplacian**2 + np.abs(self.direction) ** 2) + FAINTEST / 10


@dataclass(frozen=True, eq=False)
class Lines:
    """None of these maps depends on an outline, so several outlines of one mass share them."""

    patch: Patch

    @cached_property
    def sharp(self) -> Array:
        """The grey levels with just the noise of single pixels smoothed away."""
        return self.patch.smoothed(0.22)

    @cached_property
    def fine(self) -> Curvature:
        return Curvature.of(self.sharp)

    @cached_property
    def medium(self) -> Curvature:
        return Curvature.of(self.patch.smoothed(0.45))

    @cached_property
    def coarse(self) -> Curvature:
        return Curvature.of(self.patch.smoothed(1.5))

    @cached_property
    def activity(self) -> Array:
        """How much fine structure lies within a millimetre or two."""
        return self.patch.smoothed(1.2, self.fine.size)

    @cached_property
    def grain(self) -> Array:
        """The unit direction in which fine edges run, from their structure tensor."""
        down, across = np.gradient(self.sharp - self.patch.smoothed(0.8))
        gradient = across + 1j * down
        return _unit(self.patch.smoothed(0.5, -gradient * _unit(gradient) / self.activity))

    @cached_property
    def ridges(self) -> Array:
        """The unit direction in which fine bright and dark lines run."""
        fine = self.fine
        return _unit(self.patch.smoothed(0.5, -fine.direction * fine.laplacian / (fine.size * self.activity)))

    @cached_property
    def strands(self) -> Array:
        """For each of `ANGLES`, the response of a long, thin filter: positive on a bright line, negative on a dark one.

        The patch is first brought to even local contrast, so that faint lines count as much as bold ones.
        """
        patch, side = self.patch, len(self.patch.values)
        detail = patch.values - patch.smoothed(1.2)
        shape = (fft.next_fast_len(side, real=True),) * 2
        spectrum = fft.rfft2(detail / (patch.smoothed(1.6, np.abs(detail)) + FAINTEST), shape)
        y, x = (2 * np.pi * f(shape[0], patch.spacing_mm).astype(np.float32) for f in (fft.fftfreq, fft.rfftfreq))
        cos, sin = np.cos(ANGLES)[:, None, None], np.sin(ANGLES)[:, None, None]
        across, along = (y[:, None] * cos - x * sin) * _LINE_WIDTH_MM, (x * cos + y[:, None] * sin) * _LINE_LENGTH_MM
        filters = across**2 * np.exp(-0.5 * np.minimum(across**2 + along**2, 60))
        return fft.irfft2(spectrum * filters, shape)[:, :side, :side]

    @cached_property
    def brightest_strand(self) -> Array:
        return self.strands.max(axis=0).clip(0)

    @cached_property
    def radial(self) -> Array:
        """The unit direction of the line from each pixel to the patch's centre."""
        return _unit((self.patch.offsets_mm + 1j * self.patch.offsets_mm[:, None]) ** 2)


def _unit(vectors: Array) -> Array:
    return vectors / (np.abs(vectors) + 1e-12)
