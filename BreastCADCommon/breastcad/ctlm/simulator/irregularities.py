"""Departures from the simulator's plain anatomy and imaging.

A network that has seen only one way to draw a vessel takes every other way for a lesion. These show it others.
"""

from dataclasses import dataclass, field, fields
from typing import Self

from numpy.random import Generator


def _up_to(most: float) -> float:
    return field(default=0.0, metadata={"most": most})


@dataclass(frozen=True)
class Irregularities:
    """How strong each is in one study; 0 is none. Brightness is relative to a typical vessel."""

    forks: float = _up_to(3)
    """How many times the trunks divide in two, rounded up."""
    kinks_mm: float = _up_to(1.2)
    """The step of a random walk that is added to each vessel's course."""
    slant: float = _up_to(1)
    """How far the trunks wind round the breast and cross each other."""
    bluntness: float = _up_to(0.4)
    """More vessels end abruptly, while still wide."""
    gathering: float = _up_to(1)
    """The trunks run together at the nipple."""
    soft_walls: float = _up_to(1.5)
    """Vessels and lesions fade out over this many radii."""
    glow: float = _up_to(0.6)
    """Thin vessels are as bright as wide ones after blurring, or brighter."""

    bright_wedges: float = _up_to(0.6)
    """The brightness of further wedges, which are short and often sharp."""
    cones: float = _up_to(0.4)
    """The brightness of lobes that narrow towards the nipple."""
    mottle: float = _up_to(0.08)
    """The standard deviation of patches in the tissue that are as small as lesions."""

    lopsidedness: float = _up_to(0.25)
    """How unevenly a lesion and its parts are stretched."""
    slenderness: float = _up_to(0.5)
    """A lesion's parts lie further apart: a wide ring, a long neck, a spreading polyp."""
    slightness: float = _up_to(0.25)
    """The share by which a lesion may fall short of its least size beside the widest vessel."""
    faintness: float = _up_to(0.55)
    """The share by which a large lesion is dimmed. Blur dims it less than the vessels, so it would outshine them."""

    shading: float = _up_to(0.35)
    """How much the gain varies across the breast and with depth."""
    halo: float = _up_to(0.5)
    """The share of the light that scatters three times as far as the rest."""
    grain_mm: float = _up_to(2)
    """Noise is smoothed this far within a slice."""
    ripples: float = _up_to(0.05)
    """The height of the rings that a reconstruction leaves round its axis."""
    blackout: float = _up_to(0.25)
    """The share of the brightest level below which the window shows black."""

    @classmethod
    def draw(cls, rng: Generator, chance: float) -> Self:
        return cls(
            **{each.name: rng.uniform(0, each.metadata["most"]) for each in fields(cls) if rng.random() < chance}
        )
