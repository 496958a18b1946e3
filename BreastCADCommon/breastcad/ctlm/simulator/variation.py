"""What varies from one simulated study to the next."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Variation:
    """Each study draws evenly from each range. Brightness is relative to a typical vessel before blurring.

    The ranges are far wider than one scanner's would be, so that a model can rely on nothing but shape.
    """

    breast_radius_mm: Range = (42, 78)
    breast_length_mm: Range = (55, 115)
    trunk_count: Range = (3, 12)
    trunk_radius_mm: Range = (1.8, 4.6)
    """The widest vessel's, at the chest wall."""
    branches_per_trunk: Range = (0, 3)
    tortuosity_mm: Range = (0.5, 6)
    """How far a vessel strays from a smooth course."""
    vein_count: Range = (0, 6)
    wedge_brightness: Range = (0, 0.4)
    tissue_brightness: Range = (0.03, 0.6)
    unevenness: Range = (0.03, 0.3)
    """The standard deviation of the background, as a share of its level."""
    lesion_radius_mm: Range = (4.5, 15)
    """Of a ball of about the same bulk, and at least 1.4 times the widest vessel's. Small lesions are the commoner."""
    lesion_brightness: Range = (0.6, 1.25)
    blur_mm: Range = (0.7, 2.8)
    noise: Range = (0.005, 0.07)
    pixel_mm: Range = (0.7, 1.5)
    slice_mm: Range = (2, 4)
    irregularity_chance: float = 0
    """For each of the `Irregularities`, the chance that a study has it."""
