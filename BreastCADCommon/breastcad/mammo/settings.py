"""How a mass is outlined."""

from dataclasses import dataclass
from typing import Literal

from breastcad.errors import InputError
from breastcad.mammo.segmentation.ranker import Ranker

SIGMA_RANGE_MM = (1.0, 40.0)
T_RANGE = (0.01, 1.0)


@dataclass(frozen=True)
class MammoSettings:
    outliner: Literal["network", "polar", "region-growing"] = "polar"
    sigma_mm: float | None = None
    """The width of region growing's Gaussian. None searches for the best."""
    t: float | None = None
    """How far below the region's mean a pixel may lie, as a share of the mass's contrast. None searches."""
    ranker: Ranker | None = None
    """What the polar segmenter has learned. Without it, the candidate with the strongest edge wins."""

    def __post_init__(self) -> None:
        for name, value, (low, high) in (("sigma", self.sigma_mm, SIGMA_RANGE_MM), ("t", self.t, T_RANGE)):
            if value is not None and not low <= value <= high:
                raise InputError(f"Region growing's {name} must lie between {low:g} and {high:g}, not {value:g}.")

    @property
    def grows_region(self) -> bool:
        """Setting sigma or t asks for region growing, whichever segmenter the method has."""
        return self.outliner == "region-growing" or self.sigma_mm is not None or self.t is not None

    @property
    def uses_network(self) -> bool:
        return self.outliner == "network" and not self.grows_region
