"""Colour maps of the whole breast's kinetics. S0, S1 and S2 are the pre-contrast, early and late signals."""

from itertools import pairwise
from typing import Literal

import numpy as np

from breastcad.findings import LabelMap
from breastcad.image import Array, Mask, Region, Study
from breastcad.mri.functional_volume import without_specks
from breastcad.mri.kinetics import CURVE_COLOURS, DELAYED_RULE, SER_LIMIT, curve_types, scattered
from breastcad.mri.phases import Phases

MapKind = Literal["pe", "ser", "curve"]

PE_LIMITS_PERCENT = (100, 150, 200, 250)
SER_LIMITS = (0.7, 0.9, 1.1, 1.3)
BAND_COLOURS = ((40, 110, 255), (0, 200, 200), (255, 220, 0), (255, 130, 0), (235, 30, 30))
LEAST_RISE = 0.15
"""Of the breast's strongest. In dark fat, noise alone passes any threshold in percent."""


def breast_map(study: Study, phases: Phases, breast: Region, kind: MapKind, least_pe_percent: float) -> LabelMap:
    """The voxels of the breast that enhance by `least_pe_percent` or more, in bands of PE or SER or by curve type."""
    assert phases.pre is not None
    pre, early = (study.phases[index].array[breast.box] for index in (phases.pre, phases.early))
    rise = np.subtract(early, pre, dtype=np.float32)
    strongest = np.percentile(rise[breast.mask][:: breast.voxel_count // 10**5 + 1], 99.9)
    least = np.maximum(np.float32(least_pe_percent / 100) * pre, np.float32(LEAST_RISE * strongest))
    shown = without_specks(breast.mask & (pre > 0) & (rise >= least))
    if kind == "pe":
        return _bands("PE, in percent", 100 * rise[shown] / pre[shown], PE_LIMITS_PERCENT, shown, breast)

    assert phases.late is not None
    late = study.phases[phases.late].array[breast.box][shown].astype(np.float32)
    if kind == "ser":
        late_rise = late - pre[shown]
        ser = np.divide(rise[shown], late_rise, out=np.full_like(late, SER_LIMIT), where=late_rise > 0)
        return _bands("SER", ser, SER_LIMITS, shown, breast)
    types = curve_types(early[shown], late)
    classes = {name: _region(chosen, shown, breast) for name, chosen in types.items()}
    return LabelMap(f"Kinetics ({DELAYED_RULE})", classes, CURVE_COLOURS)


def _bands(title: str, values: Array, limits: tuple[float, ...], shown: Mask, breast: Region) -> LabelMap:
    names = [f"under {limits[0]}", *(f"{low} to {high}" for low, high in pairwise(limits)), f"over {limits[-1]}"]
    bands = np.digitize(values, limits)
    classes = {name: _region(bands == band, shown, breast) for band, name in enumerate(names)}
    return LabelMap(title, classes, dict(zip(names, BAND_COLOURS, strict=True)))


def _region(chosen: Mask, shown: Mask, breast: Region) -> Region:
    return Region.from_mask(scattered(chosen, shown), breast.corner)
