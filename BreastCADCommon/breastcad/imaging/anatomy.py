"""Where a lesion lies, in a radiologist's terms. Offsets are in LPS: to the patient's left, posterior and superior.

The clock face is seen facing the patient, so 12 is towards the head and 3 towards the patient's left in both breasts:
3 o'clock is the outer side of a left breast and the inner side of a right one.
"""

import math
from collections.abc import Sequence

from breastcad.image import Array, Side

CENTRAL_MM = 5.0
"""A lesion whose centre is this near the line through the nipple has no clock position."""
DEPTH_THIRDS = ("anterior", "middle", "posterior")
SECTORS = {
    "central": (0, 0),
    **{"upper outer": (1, 1), "upper inner": (-1, 1), "lower outer": (1, -1), "lower inner": (-1, -1)},
    **{"upper half": (0, 1), "lower half": (0, -1), "outer half": (1, 0), "inner half": (-1, 0)},
}
"""The values of the measurement `quadrant`, each with its way from the nipple: outwards, and upwards."""


def clock_and_quadrant(offset_mm: Sequence[float] | Array, side: Side | None) -> dict[str, float | str]:
    """The measurements `clock` and `quadrant`, as far as they are known, at this offset from the nipple."""
    left, _, superior = offset_mm
    if math.hypot(left, superior) < CENTRAL_MM:
        return {"quadrant": "central"}
    return {"clock": clock_position(offset_mm)} | ({"quadrant": quadrant(offset_mm, side)} if side else {})


def clock_position(offset_mm: Sequence[float] | Array) -> int:
    """The hour, 1 to 12, of a point at this offset from the nipple, or from any point straight behind it."""
    left, _, superior = offset_mm
    return round(math.atan2(left, superior) / math.tau * 12) % 12 or 12


def quadrant(offset_mm: Sequence[float] | Array, side: Side) -> str:
    """Such as "upper outer", for a point at this offset from the nipple."""
    left, _, superior = offset_mm
    return f"{'upper' if superior >= 0 else 'lower'} {'outer' if (left >= 0) == (side == 'L') else 'inner'}"


def depth_third(depth_mm: float, breast_depth_mm: float) -> str:
    """The third that holds a point `depth_mm` behind the nipple, when the chest wall is `breast_depth_mm` behind it."""
    return DEPTH_THIRDS[min(max(int(3 * depth_mm / breast_depth_mm), 0), 2)]
