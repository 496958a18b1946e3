"""What the mammography networks are shown and what they answer. Their training reads the same values."""

DETECTOR_SPACING_MM = 0.5
DETECTOR_STRIDE = 8
"""Pixels to a cell of the detector's heat map."""
SIDE_MULTIPLE = 16
"""The backbone's coarsest stride, which must divide the sides of any input."""

PATCH_SIDE = 192
"""Of the squares that the segmenter and the classifier see, in pixels."""
SEGMENTER_SPACING_MM = 0.4

TERMS = (
    "spiculated_margin",
    "indistinct_margin",
    "obscured_margin",
    "circumscribed_margin",
    "irregular_shape",
    "lobulated_shape",
    "oval_or_round_shape",
    "architectural_distortion",
)
CLASSIFIER_OUTPUTS = ("malignant", "assessment", "mass", *TERMS)
"""Log-odds each. `assessment` is the radiologist's BI-RADS category, as a share of the way from 2 to 5."""

FIELD_MARGIN_MM, FIELD_DIAMETERS = 18.0, 1.7
"""The classifier's square is as wide as this margin plus so many of the mass's diameters."""
