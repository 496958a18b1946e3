"""The choices on the way from pixels to features. A model keeps those that it was trained with."""

from dataclasses import dataclass
from typing import Literal

from breastcad.errors import InputError


@dataclass(frozen=True)
class MriSettings:
    outliner: Literal["chan-vese", "fcm", "fcm-gvf"] = "chan-vese"
    chest_wall: Literal["network", "surface", "gvf-snake"] = "surface"
    working_spacing_mm: float = 1.0
    grey_levels: int = 16
    masses_only: bool = False
    """Whether non-mass enhancement, and what hardly enhances, go unscored. The older methods score everything."""
    ftv_pe_percent: float = 70.0
    """The least early enhancement of a voxel of the functional tumour volume."""
    ftv_background_percent: float = 60.0
    """Its least signal before contrast, in percent of the 95th percentile in its box."""

    def __post_init__(self) -> None:
        if not (2 <= self.grey_levels <= 255 and 0.25 <= self.working_spacing_mm <= 4):
            raise InputError("MRI settings need 2 to 255 grey levels and a working spacing of 0.25 to 4 mm.")
        if not (0 < self.ftv_pe_percent <= 500 and 0 <= self.ftv_background_percent <= 100):
            raise InputError("The PE threshold must be above 0 and at most 500, and the background threshold 0 to 100.")
