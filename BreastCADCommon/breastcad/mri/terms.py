"""A lesion in BI-RADS terms. BI-RADS sets no numeric limits, so these rules are ours, and a reader may overrule any."""

from collections.abc import Mapping

from breastcad.errors import InputError
from breastcad.image import Region
from breastcad.mri.kaiser import kaiser_score
from breastcad.mri.mass_signs import bulk_share, spicule_count
from breastcad.mri.phases import Contrast
from breastcad.mri.standard_curves import PLATEAU_PERCENT

NON_MASS = "non-mass"
TERMS = {
    "lesion_type": ("mass", NON_MASS),
    "mass_shape": ("round", "oval", "lobulated", "irregular"),
    "mass_margin": ("circumscribed", "irregular", "spiculated"),
    "internal_enhancement": ("homogeneous", "heterogeneous", "rim"),
    "kaiser_curve": ("persistent", "plateau", "washout"),
    "oedema": ("absent", "present"),
}
"""The values of each term that a reader can correct."""
MASS_TERMS = ("mass_shape", "mass_margin", "kaiser_curve", "oedema")

NON_MASS_LENGTH_MM = 20.0
NON_MASS_BULK = 0.15
ROUND_ELONGATION = 0.8
LOBULATED_SOLIDITY = 0.95
IRREGULAR_SOLIDITY = 0.9
IRREGULAR_MARGIN_MM = 0.25
HETEROGENEOUS = 0.06
RIM = 0.25

Terms = dict[str, float | str]


def suggested_terms(contrast: Contrast, region: Region, features: Mapping[str, float], diameter_mm: float) -> Terms:
    """What the rules say. `diameter_mm` is the longest."""
    diffuse = diameter_mm >= NON_MASS_LENGTH_MM and bulk_share(contrast, region) < NON_MASS_BULK
    terms: Terms = {
        "lesion_type": NON_MASS if diffuse else "mass",
        "mass_shape": _shape(features),
        "mass_margin": "spiculated" if spicule_count(contrast, region) else _margin(features),
        "internal_enhancement": _pattern(features),
    }
    if "delayed_change_percent" in features:
        terms["kaiser_curve"] = _curve(features["delayed_change_percent"])
    return terms


def final_terms(suggested: Mapping[str, float | str], corrected: Mapping[str, str]) -> Terms:
    """The reader's terms over the rules', and the Kaiser score that follows from them."""
    for name, value in corrected.items():
        if name not in TERMS:
            raise InputError(f'There is no term "{name}"; the terms are {", ".join(TERMS)}.')
        if value not in TERMS[name]:
            raise InputError(f'The term {name} cannot be "{value}"; give one of {", ".join(TERMS[name])}.')
    terms: Terms = {**suggested, **corrected}
    if terms["lesion_type"] == NON_MASS:
        terms = {name: value for name, value in terms.items() if name not in MASS_TERMS}
    if kaiser := kaiser_score(terms):
        terms |= {"kaiser_score": kaiser[0], "kaiser_path": ", ".join(kaiser[1])}
    if used := [name for name in TERMS if name in corrected and name in terms]:
        terms["corrected_terms"] = ", ".join(used)
    return terms


def _shape(features: Mapping[str, float]) -> str:
    if features["mean_solidity"] < LOBULATED_SOLIDITY and _margin(features) == "irregular":
        return "irregular" if features["mean_solidity"] < IRREGULAR_SOLIDITY else "lobulated"
    return "round" if features["elongation"] >= ROUND_ELONGATION else "oval"


def _margin(features: Mapping[str, float]) -> str:
    return "irregular" if features["margin_roughness_mm"] >= IRREGULAR_MARGIN_MM else "circumscribed"


def _curve(change_percent: float) -> str:
    if abs(change_percent) <= PLATEAU_PERCENT:
        return "plateau"
    return "persistent" if change_percent > 0 else "washout"


def _pattern(features: Mapping[str, float]) -> str:
    if features["rim_enhancement"] >= RIM:
        return "rim"
    return "heterogeneous" if features["heterogeneity"] >= HETEROGENEOUS else "homogeneous"
