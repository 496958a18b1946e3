"""Every quantity that the MRI pipeline measures."""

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

PAPER_FEATURES = (
    *(
        Feature(name, *words, shape2d.MEANINGS[name], guarded=name not in _OUTLINE_SHAPES)
        for name, words in _SHAPES.items()
    ),
    *(Feature(f"glcm_{n}", f"GLCM {n.replace('_', ' ')}", "texture", "", glcm.MEANINGS[n]) for n in TEXTURES),
)

KINETIC_FEATURES = (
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
        "ftv_mm3",
        "Functional tumour volume",
        "kinetics",
        "mm³",
        "The I-SPY volume in the lesion's box plus 3 mm: S0 at least 60% of the box's 95th percentile, "
        "PE at least 70, 4 of 26 neighbours likewise, and SER at least 0.",
    ),
)

FEATURES = (*MASS_FEATURES, *PAPER_FEATURES, *KINETIC_FEATURES)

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
)
