"""The choices on the way from pixels to features. A model keeps those that it was trained with."""

from dataclasses import dataclass
from typing import Literal

from breastcad.errors import InputError


@dataclass(frozen=True)
class MriSettings:
    outliner: Literal["chan-vese", "fcm", "fcm-gvf"] = "chan-vese"
    chest_wall: Literal["surface", "gvf-snake"] = "surface"
    working_spacing_mm: float = 1.0
    grey_levels: int = 16
    scored_phase: Literal["early"] = "early"
    scored_plane: Literal["finest"] = "finest"
    """The plane with the smallest pixels, which is the one that was scanned."""

    def __post_init__(self) -> None:
        if not (2 <= self.grey_levels <= 255 and 0.25 <= self.working_spacing_mm <= 4):
            raise InputError("MRI settings need 2 to 255 grey levels and a working spacing of 0.25 to 4 mm.")
