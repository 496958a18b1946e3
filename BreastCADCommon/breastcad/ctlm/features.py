"""What is measured of each CTLM object."""

from breastcad.ctlm.settings import CtlmSettings
from breastcad.features.declaration import Feature
from breastcad.features.glcm import MEANINGS

DISTANCES = (1, 2, 4, 8)
TEXTURES = {
    "energy": "energy",
    "entropy": "entropy",
    "correlation": "correlation",
    "contrast": "contrast",
    "variance": "variance",
    "sum_mean": "mean",
    "inertia": "contrast",
    "cluster_shade": "cluster_shade",
    "cluster_tendency": "sum_variance",
    "homogeneity": "homogeneity",
    "max_probability": "max_probability",
    "inverse_variance": "inverse_variance",
}
"""The paper's twelve in its order, each with its name in `glcm_features`. It gives two of them one formula."""

TEXTURE = tuple(
    Feature(
        f"{name}_{distance}",
        f"{name.replace('_', ' ').capitalize()} at distance {distance}",
        "texture",
        "",
        MEANINGS[source],
    )
    for name, source in TEXTURES.items()
    for distance in DISTANCES
)

COMPACTNESS = (
    Feature("classical_compactness", "Classical compactness", "shape", "",
            "Area^3 / volume^2: 113 for a ball, more for anything else.", guarded=False),
    Feature("discrete_compactness", "Discrete compactness", "shape", "",
            "Bribiesca's share of touching faces, in 1 mm cubes: 1 for a cube.", guarded=False),
    Feature("sphere_overlap", "Overlap with a ball", "shape", "",
            "Intersection over union with the ball of equal volume: 1 for a ball.", guarded=False),
    Feature("moment_compactness", "Moment compactness", "shape", "",
            "How closely the volume gathers round its centre: 1 for a ball.", guarded=False),
)  # fmt: skip

CONTEXT = (
    Feature("ring_strength", "Ring", "shape", "",
            "How far the dimmest part of a closed ring stands above its hole and surroundings; 0 with no ring.",
            guarded=False),
    Feature("thickness_mm", "Thickness", "swelling", "mm",
            "The shortest chord, at half brightness, through the most swollen point."),
    Feature("bulge", "Blobness", "swelling", "",
            "How fast brightness falls in its slowest direction, over 4 mm, as a logarithm; least along a vessel."),
    Feature("relative_bulge", "Blobness against the vessels", "swelling", "",
            "The blobness over that of the study's ordinary forks and bends, as a logarithm."),
    Feature("broad_bulge", "Broad blobness", "swelling", "",
            "The blobness over 6 or 9 mm, as a logarithm; it is high in large lesions."),
    Feature("roundness", "Roundness", "swelling", "",
            "The greatest blobness over any of 2.5 to 9 mm, against the object's own brightness."),
    Feature("sharpest_bulge", "Sharpest blobness", "swelling", "",
            "The greatest blobness over 2.5 mm, against the object's own brightness."),
    Feature("mean_bulge", "Mean blobness", "swelling", "",
            "The mean blobness over 2.5 mm, against the object's own brightness."),
    Feature("swollen_bulk", "Swollen bulk", "swelling", "",
            "The blobness over 2.5 mm summed over the object, against the study's usual blobness, as a logarithm."),
    Feature("continuation", "Continuation", "connection", "",
            "The share of its brightness that lasts for 24 mm in the best direction, as a vessel's does."),
    Feature("entanglement", "Entanglement", "connection", "",
            "The share of its brightness that lasts for 18 mm, averaged over all directions."),
    Feature("skin_depth_mm", "Depth below the skin", "position", "mm",
            "Its mean depth, up to 16 mm; superficial veins are shallow."),
    Feature("nipple_gap_mm", "Gap to the nipple", "position", "mm",
            "From its centre, up to 40 mm; normal vessels gather behind the nipple."),
    Feature("chest_gap_mm", "Gap to the chest wall", "position", "mm",
            "From its centre, up to 15 mm; normal vessels are widest where the scan cuts them."),
)  # fmt: skip

NETWORK = (
    Feature("peak_resemblance", "Peak network output", "resemblance", "",
            "The network's highest log-odds, within the outline, that a voxel is part of a simulated lesion."),
    Feature("mean_resemblance", "Mean network output", "resemblance", "",
            "The mean of those log-odds, each at least -8; it is low if much of the outline is vessel or tissue."),
)  # fmt: skip

FEATURES = (*COMPACTNESS, *CONTEXT, *TEXTURE, *NETWORK)

MEASUREMENTS = (
    Feature("volume_mm3", "Volume", "size", "mm3", "The volume of the object's voxels."),
    Feature("side", "Side", "location", "", "The breast that was scanned, if known."),
    Feature("clock", "Clock position", "location", "o'clock", "About the nipple, facing the patient."),
    Feature("quadrant", "Quadrant", "location", "", "About the nipple; central within 5 mm of the line through it."),
    Feature("depth", "Depth", "location", "", "The anterior, middle or posterior third, from nipple to chest wall."),
    Feature("skin_distance_mm", "Distance from the skin", "location", "mm", "From the object's nearest point."),
)


def unmeasured(settings: CtlmSettings) -> list[str]:
    switches = (
        (CONTEXT, settings.evens_background),
        (TEXTURE, settings.texture),
        (NETWORK, settings.resemblance),
    )
    return [feature.name for features, is_on in switches if not is_on for feature in features]
