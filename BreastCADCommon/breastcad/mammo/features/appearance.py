"""What the classifier network sees in a mass: its BI-RADS terms, and whatever speaks for malignancy beyond them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import PIL.Image
from scipy import ndimage
from scipy.special import expit

from breastcad.features.declaration import Feature
from breastcad.image import Array, Image, Point, Region, as_point
from breastcad.mammo.inference import network_patch, run_on_patch
from breastcad.mammo.network_layout import CLASSIFIER_OUTPUTS, FIELD_DIAMETERS, FIELD_MARGIN_MM, TERMS


def _term(name: str, title: str, group: str, verdict: str) -> Feature:
    meaning = f"The network's likelihood, 0 to 1, that a radiologist would {verdict}."
    return Feature(name, title, group, "", meaning, guarded=False)


REMAINDER = Feature(
    "other_appearance",
    "Appearance beyond these terms",
    "other appearance",
    "",
    "The network's log-odds of malignancy, less what its BI-RADS terms account for. It has no BI-RADS name; the"
    " attention map shows where the network looked.",
    guarded=False,
    remainder=True,
)
FEATURES = (
    _term("spiculated_margin", "Spiculated margin", "spiculation", "call the margin spiculated"),
    _term("architectural_distortion", "Architectural distortion", "spiculation", "report architectural distortion"),
    _term("indistinct_margin", "Indistinct margin", "margin", "call the margin indistinct or microlobulated"),
    _term("obscured_margin", "Obscured margin", "margin", "call the margin obscured"),
    _term("circumscribed_margin", "Circumscribed margin", "margin", "call the margin circumscribed"),
    _term("irregular_shape", "Irregular shape", "shape", "call the shape irregular"),
    _term("lobulated_shape", "Lobulated shape", "shape", "call the shape lobulated"),
    _term("oval_or_round_shape", "Oval or round shape", "shape", "call the shape oval or round"),
    REMAINDER,
)
TERM_LOG_ODDS = {
    "spiculated_margin": 2.8,
    "architectural_distortion": 0.3,
    "indistinct_margin": 2.2,
    "circumscribed_margin": -0.4,
    "irregular_shape": 0.9,
    "oval_or_round_shape": -0.3,
}
"""What each term accounts for in the network's log-odds, with the signs that BI-RADS gives them."""
_WITHOUT_TERMS = -1.8

_BODY_PIXEL_MM = 0.4
_THIN = 0.35
"""A part of an outline that is narrower than this share of its widest is no part of its body."""


@dataclass(frozen=True)
class FieldOfView:
    """The square that the network is shown."""

    centre: Point
    width_mm: float

    @classmethod
    def around(cls, region: Region, image: Image) -> Self:
        """Set by the outline's body, so that painting along a spicule does not change what the network sees."""
        mask, spacing_mm = region.mask[0], np.array(image.spacing_mm[:2])
        size = np.ceil(mask.shape[::-1] * spacing_mm / _BODY_PIXEL_MM).astype(int)
        scale = mask.shape[::-1] / size
        cover = np.asarray(PIL.Image.fromarray(mask.astype(np.float32)).resize(size, PIL.Image.Resampling.BILINEAR))
        cover = np.pad(cover, 1)
        solid = ndimage.binary_fill_holes(cover >= cover.max() / 2)
        depth = ndimage.distance_transform_edt(solid)
        near_core = ndimage.distance_transform_edt(depth < _THIN * depth.max()) <= _THIN * depth.max() + 1
        body = np.where(depth > 1, 1, cover) * near_core
        x, y = (np.array(ndimage.center_of_mass(body))[::-1] - 0.5) * scale - 0.5 + region.corner[:0:-1]
        diameter_mm = 2 * np.sqrt(body.sum() * np.prod(scale * spacing_mm) / np.pi)
        return cls(as_point((x, y, region.corner[0])), FIELD_MARGIN_MM + FIELD_DIAMETERS * float(diameter_mm))

    def scaled(self, factor: float) -> Self:
        return replace(self, width_mm=FIELD_MARGIN_MM + factor * (self.width_mm - FIELD_MARGIN_MM))


@dataclass(frozen=True, eq=False)
class Appearance:
    features: dict[str, float]
    mass_log_odds: float
    """That it is a mass at all."""
    attention: Image
    """The remainder, shared out over the field as the network weighed it."""


def appearance_of(image: Image, field: FieldOfView, weights: str) -> Appearance:
    outputs = run_on_patch(weights, network_patch(image, field.centre, field.width_mm))
    log_odds = dict(zip(CLASSIFIER_OUTPUTS, outputs["log_odds"].tolist(), strict=True))
    terms = {term: float(expit(log_odds[term])) for term in TERMS}
    explained = _WITHOUT_TERMS + sum(weight * terms[term] for term, weight in TERM_LOG_ODDS.items())
    values = terms | {REMAINDER.name: log_odds["malignant"] - explained}
    return Appearance(
        features={feature.name: values[feature.name] for feature in FEATURES},
        mass_log_odds=log_odds["mass"],
        attention=_over_field(outputs["attention"] * values[REMAINDER.name], field, image),
    )


def _over_field(cells: Array, field: FieldOfView, image: Image) -> Image:
    steps = field.width_mm / len(cells) / np.array(image.spacing_mm[:2])
    to_image = np.diag([*steps, 1.0, 1.0])
    to_image[:3, 3] = np.subtract(field.centre, [*(steps * (len(cells) - 1) / 2), 0])
    return replace(image, array=cells[None], affine=image.affine @ to_image)
