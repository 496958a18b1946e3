"""Every quantity that the MRI pipeline measures."""

from dataclasses import replace

from breastcad.features import glcm, shape2d
from breastcad.features.declaration import Feature
from breastcad.mri.appearance import TEXTURES

_SHAPES = {
    "area_mm2": ("Area", "size", "mm²"),
    "compactness": ("Compactness", "shape", ""),
    "circularity": ("Circularity", "shape", ""),
    "extent": ("Extent", "shape", ""),
    "elongation": ("Elongation", "shape", ""),
    "solidity": ("Solidity", "shape", ""),
    "eccentricity": ("Eccentricity", "shape", ""),
    "radial_entropy": ("Radial-length entropy", "shape", "bit"),
    "spiculation": ("Spiculation", "margin", "°"),
    "fractal_dimension": ("Fractal dimension", "margin", ""),
}
_OUTLINE_SHAPES = {"compactness", "circularity", "extent", "elongation", "solidity", "eccentricity", "radial_entropy"}

MASS_FEATURES = (
    Feature(
        "equivalent_diameter_mm",
        "Equivalent diameter",
        "size",
        "mm",
        "The diameter of a ball of the same volume; on a single slice, of a disc of the same area.",
    ),
    Feature(
        "mean_solidity",
        "Mean solidity",
        "shape",
        "",
        "The share of its convex hull that the outline fills, as a mean over the slices; lobes and spicules lower it.",
        guarded=False,
    ),
    Feature(
        "strong_share",
        "Strongly enhancing share",
        "enhancement",
        "",
        "The share of the mass that reaches, or is ringed by, 60 to 80% of its full contrast: high for a bright rim "
        "or plateau, low for a mass that fades from its centre.",
    ),
    Feature(
        "surroundings_ratio",
        "Surroundings",
        "surroundings",
        "",
        "The 10th percentile within 3 mm outside the outline, over the 75th inside: low where the mass borders fat.",
    ),
)

SIGN_FEATURES = (
    Feature(
        "capped_diameter_mm", "Diameter, up to 20 mm", "size", "mm", "The equivalent diameter, or 20 mm if it is more."
    ),
    Feature(
        "margin_roughness_mm",
        "Margin roughness",
        "margin",
        "mm",
        "The root mean square of the outline's waves shorter than 25 mm, less that of its pixels, up to 2 mm.",
        guarded=False,
    ),
    Feature(
        "rim_enhancement",
        "Rim enhancement",
        "enhancement",
        "",
        "The share by which the core's median enhancement falls short of the lesion's 75th percentile.",
        guarded=False,
    ),
    Feature(
        "heterogeneity",
        "Heterogeneity",
        "enhancement",
        "",
        "The standard deviation of the enhancement about its trend with depth, over its 75th percentile.",
        guarded=False,
    ),
)

PAPER_FEATURES = (
    *(
        Feature(name, *words, shape2d.MEANINGS[name], guarded=name not in _OUTLINE_SHAPES)
        for name, words in _SHAPES.items()
    ),
    *(Feature(f"glcm_{n}", f"GLCM {n.replace('_', ' ')}", "texture", "", glcm.MEANINGS[n]) for n in TEXTURES),
)

_KINETICS = (
    Feature(
        "pe_percent", "Early enhancement (PE)", "kinetics", "%", "100 (S1 - S0) / S0, from the lesion's mean signals."
    ),
    Feature(
        "ser",
        "Signal enhancement ratio (SER)",
        "kinetics",
        "",
        "(S1 - S0) / (S2 - S0), from the lesion's mean signals, within 0 to 10.",
    ),
    Feature("persistent_share", "Persistent share", "kinetics", "", "The share of voxels with S2 > 1.1 S1."),
    Feature("plateau_share", "Plateau share", "kinetics", "", "The share of voxels with S2 from 0.9 S1 to 1.1 S1."),
    Feature("washout_share", "Washout share", "kinetics", "", "The share of voxels with S2 < 0.9 S1."),
    Feature(
        "standard_persistent_share",
        "Share that keeps enhancing",
        "kinetics",
        "",
        "The share of the enhancing tissue whose fitted signal rises by over 10% from 120 s to 450 s after injection.",
    ),
    Feature(
        "delayed_change_percent",
        "Delayed change",
        "kinetics",
        "%",
        "The mean change of the fitted signal from 120 s to 450 s, in the 40% of the lesion that enhances most.",
    ),
    Feature(
        "ftv_mm3",
        "Functional tumour volume",
        "kinetics",
        "mm³",
        "The I-SPY volume of the voxels in the lesion's box that pass the PE and background thresholds.",
        version=2,
    ),
)

FEATURES = (*MASS_FEATURES, *SIGN_FEATURES, *PAPER_FEATURES, *(replace(each, reported=True) for each in _KINETICS))

MEASUREMENTS = (
    Feature("side", "Side", "location", "", "The breast: L or R."),
    Feature("clock", "Clock position", "location", "o'clock", "The hour around the nipple, seen facing the patient."),
    Feature(
        "quadrant",
        "Quadrant",
        "location",
        "",
        "Upper or lower and inner or outer; central if straight behind the nipple.",
    ),
    Feature("depth", "Depth", "location", "", "The third of the way from nipple to chest wall that holds the centre."),
    Feature("diameter_mm", "Diameter", "size", "mm", "The longest diameter in any direction."),
    Feature(
        "second_diameter_mm", "Second diameter", "size", "mm", "The greatest width at right angles to the longest."
    ),
    Feature("third_diameter_mm", "Third diameter", "size", "mm", "The width at right angles to both others."),
    Feature("volume_mm3", "Volume", "size", "mm³", "The volume of the outlined voxels."),
    Feature("nipple_distance_mm", "To nipple", "location", "mm", "From the lesion's edge to the tip of the nipple."),
    Feature("skin_distance_mm", "To skin", "location", "mm", "From the lesion's edge to the surface of the skin."),
    Feature("chest_wall_distance_mm", "To chest wall", "location", "mm", "From the lesion's edge to the chest wall."),
    Feature(
        "predominant_curve",
        "Predominant curve",
        "kinetics",
        "",
        "The commonest type by the delayed-phase rule: "
        "persistent if S2 > 1.1 S1, washout if S2 < 0.9 S1, else plateau.",
    ),
    Feature(
        "worst_curve",
        "Worst curve",
        "kinetics",
        "",
        "Of washout, plateau and persistent by that rule, the first to hold 5% of the lesion.",
    ),
    Feature("ftv_sphericity", "FTV sphericity", "kinetics", "", "The area of a ball of the FTV's volume over its own."),
    Feature("ftv_rule", "FTV rule", "kinetics", "", "Its thresholds, and whether the reader's boxes were used."),
    *(
        Feature(name, title, "terms", "", f"{meaning}: the reader's, or by an unvalidated rule.", dictated=True)
        for name, title, meaning in (
            ("lesion_type", "Type", "Mass or non-mass enhancement"),
            ("mass_shape", "Shape", "The BI-RADS shape"),
            ("mass_margin", "Margin", "The BI-RADS margin"),
            ("internal_enhancement", "Enhancement", "The BI-RADS pattern of internal enhancement"),
            ("kaiser_curve", "Curve", "The type of the delayed change in the part that enhances most"),
        )
    ),
    Feature("oedema", "Oedema", "terms", "", "As the reader sees it on a T2 image."),
    Feature("corrected_terms", "Corrected by the reader", "terms", "", "The terms that come from the reader."),
    Feature(
        "kaiser_score",
        "Kaiser score",
        "terms",
        "",
        "1 to 11, from the terms; the lower of two when oedema is unknown. Its authors advise biopsy from 5.",
        dictated=True,
    ),
    Feature("kaiser_path", "Kaiser path", "terms", "", "The steps through the tree."),
)

_OF_A_BREAST = (
    Feature("gland", "Fibroglandular tissue", "", "", "a to d, with limits at 10, 25 and 50%."),
    Feature("gland_percent", "Share of gland", "", "%", "Of the breast without its outer 6 mm."),
    Feature("gland_volume_mm3", "Volume of gland", "", "mm³", "Without the findings."),
    Feature("bpe", "Background enhancement", "", "", "Minimal to marked, with limits at 20, 35 and 50%."),
    Feature("bpe_percent", "PE of the gland", "", "%", "In the breast's central half, without findings and vessels."),
    Feature("extent_mm", "Total extent", "", "mm", "The longest diameter of all the breast's findings together."),
)
BREAST_GROUPS = {"right": "right breast", "left": "left breast", "breast": "breast"}
"""By the prefix of their measurements' names."""
BREAST_MEASUREMENTS = (
    Feature("breast_density", "Composition", "breast", "", "The fibroglandular tissue of the denser breast, a to d."),
    *(
        replace(each, name=f"{prefix}_{each.name}", title=f"{each.title}, {group}", group=group)
        for prefix, group in BREAST_GROUPS.items()
        for each in _OF_A_BREAST
    ),
)
