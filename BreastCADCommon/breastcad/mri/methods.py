"""The selectable ways from a study to a score."""

from breastcad.learning.recipe import Recipe
from breastcad.mri.declarations import MASS_FEATURES, PAPER_FEATURES
from breastcad.mri.settings import MriSettings
from breastcad.pipeline.method import Method

_PAPER_NAMES = tuple(feature.name for feature in PAPER_FEATURES)
_SVM = Recipe(_PAPER_NAMES, selection="relieff", classifier="svm")
_FISHER = Recipe(_PAPER_NAMES, selection="relieff", classifier="fisher")
_CHAN_VESE = MriSettings("chan-vese", "gvf-snake")
_FCM = MriSettings("fcm", "gvf-snake")
_FCM_GVF = MriSettings("fcm-gvf", "gvf-snake")

NETWORKS = {
    "breast": "f9be48294d500d6ce3f0e0ada05bb32d12a1dc048f8f40e547ad25659bc23641",
    "detector": "f806023953fe81f67ca1d631e60607ec04928ec3cc817d3896f295c778930493",
}
"""The SHA-256 of the shipped weights, by role."""
_VERSIONS = {"ftv_mm3": 2}

_MORPHOLOGY = ("capped_diameter_mm", "margin_roughness_mm", "rim_enhancement")
_DEFAULT = Recipe(
    ("capped_diameter_mm", "standard_persistent_share"),
    classifier="additive",
    penalty=10.0,
    stiffness=1.0,
    rising=_MORPHOLOGY,
    falling=("standard_persistent_share",),
    fallback=_MORPHOLOGY,
    least_confidence=0.5,
)
"""What benchmarks/mri_choice.py chooses on all patients."""
_CLASSIC = Recipe(
    tuple(feature.name for feature in MASS_FEATURES),
    penalty=3.0,
    rising=("equivalent_diameter_mm", "strong_share"),
    falling=("mean_solidity", "surroundings_ratio"),
)


def _method(name: str, summary: str, settings: MriSettings, recipe: Recipe) -> Method[MriSettings]:
    return Method(name, summary, settings, recipe, _VERSIONS)


METHODS = (
    Method(
        "default",
        "Chan-Vese outline, and an additive model of size and the delayed phase.",
        MriSettings(chest_wall="network", masses_only=True),
        _DEFAULT,
        _VERSIONS,
        NETWORKS,
    ),
    Method(
        "classic",
        "3D chest wall, Chan-Vese outline, and logistic regression on size, shape, enhancement and surroundings.",
        MriSettings(),
        _CLASSIC,
    ),
    _method(
        "paper", "GVF chest wall, Chan-Vese outline, 23 features, ReliefF, subset search and SVM.", _CHAN_VESE, _SVM
    ),
    _method("fisher", "The paper's method with Fisher's discriminant.", _CHAN_VESE, _FISHER),
    _method("fcm", "The paper's method with a fuzzy c-means outline.", _FCM, _SVM),
    _method("fcm-gvf", "The paper's method with a fuzzy c-means outline refined by a GVF snake.", _FCM_GVF, _SVM),
)

COMPARISONS = {
    "Segmenter and classifier": tuple(
        Method(f"{segmenter}, {classifier}", f"{segmenter} outline, classified by {classifier}.", settings, recipe)
        for segmenter, settings in (("FCM", _FCM), ("FCM-GVF", _FCM_GVF), ("Chan-Vese", _CHAN_VESE))
        for classifier, recipe in (("Fisher", _FISHER), ("SVM", _SVM))
    )
}
