"""The selectable ways from a study to a score."""

from dataclasses import replace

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

CLASSIC = Method(
    "classic",
    "3D chest wall, Chan-Vese outline, and logistic regression on size, shape, enhancement and surroundings.",
    MriSettings(),
    Recipe(
        tuple(feature.name for feature in MASS_FEATURES),
        penalty=3.0,
        rising=("equivalent_diameter_mm", "strong_share"),
        falling=("mean_solidity", "surroundings_ratio"),
    ),
)
METHODS = (
    replace(CLASSIC, name="default"),
    CLASSIC,
    Method(
        "paper", "GVF chest wall, Chan-Vese outline, 23 features, ReliefF, subset search and SVM.", _CHAN_VESE, _SVM
    ),
    Method("fisher", "The paper's method with Fisher's discriminant.", _CHAN_VESE, _FISHER),
    Method("fcm", "The paper's method with a fuzzy c-means outline.", _FCM, _SVM),
    Method("fcm-gvf", "The paper's method with a fuzzy c-means outline refined by a GVF snake.", _FCM_GVF, _SVM),
)

COMPARISONS = {
    "Outliner and classifier": tuple(
        Method(f"{outliner}, {classifier}", f"{outliner} outline, classified by {classifier}.", settings, recipe)
        for outliner, settings in (("FCM", _FCM), ("FCM-GVF", _FCM_GVF), ("Chan-Vese", _CHAN_VESE))
        for classifier, recipe in (("Fisher", _FISHER), ("SVM", _SVM))
    )
}
