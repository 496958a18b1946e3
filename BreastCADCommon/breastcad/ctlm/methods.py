"""The ways from a CTLM study to scores, and the paper's comparisons between them."""

from dataclasses import replace

from breastcad.ctlm import network
from breastcad.ctlm.features import COMPACTNESS, CONTEXT, DISTANCES, NETWORK, TEXTURE, TEXTURES
from breastcad.ctlm.settings import CtlmSettings
from breastcad.learning.recipe import Recipe
from breastcad.pipeline.method import Method

_COMPACTNESS = tuple(feature.name for feature in COMPACTNESS)
_TEXTURE = tuple(feature.name for feature in TEXTURE)
_SHAPE = ("moment_compactness", *(feature.name for feature in CONTEXT))
_NETWORK = tuple(feature.name for feature in NETWORK)
_VESSEL_SIGNS = ("continuation", "entanglement")

SHAPE = Method(
    "shape",
    "Swellings and rings are cut free of their vessels, and scored by shape, connection and depth.",
    CtlmSettings(),
    Recipe(
        _SHAPE,
        classifier="additive",
        rising=tuple(name for name in _SHAPE if name not in _VESSEL_SIGNS),
        falling=_VESSEL_SIGNS,
        penalty=0.5,
        stiffness=1.0,
        threshold_rule="clear-studies",
    ),
)
DEFAULT = Method(
    "default",
    "A small network outlines angiogenesis, and its answer is weighed with each object's shape, connection and depth.",
    CtlmSettings(outliner="network-split", resemblance=True),
    replace(
        SHAPE.recipe,
        features=(*_NETWORK, *SHAPE.recipe.features),
        rising=(*_NETWORK, *SHAPE.recipe.rising),
        least_confidence=0.5,
    ),
    versions={"network-split": 2},
    networks={network.ROLE: network.FIRST_WEIGHTS},
)
PAPER = Method(
    "paper",
    "Fuzzy c-means, centroid dissociation, forward selection among 52 features, ADASYN and a perceptron.",
    CtlmSettings(outliner="centroid-split", texture=True),
    Recipe((*_COMPACTNESS, *_TEXTURE), selection="forward", classifier="perceptron", oversample=True),
)
K_MEANS = Method(
    "k-means", "The paper's method, segmented by k-means.", replace(PAPER.settings, segmenter="k-means"), PAPER.recipe
)
COLOUR_QUANTISATION = Method(
    "colour-quantisation",
    "The paper's method, segmented by colour quantisation.",
    replace(PAPER.settings, segmenter="colour-quantisation"),
    PAPER.recipe,
)
METHODS = (DEFAULT, SHAPE, PAPER, K_MEANS, COLOUR_QUANTISATION)

_ALL_FEATURES = replace(PAPER.recipe, selection="none")
_FEATURE_SETS = (
    ("Compactness.", _COMPACTNESS),
    *(
        (f"Compactness and {name.replace('_', ' ')}.", (*_COMPACTNESS, *(f"{name}_{step}" for step in DISTANCES)))
        for name in TEXTURES
    ),
    ("Texture.", _TEXTURE),
    ("Compactness and texture.", _ALL_FEATURES.features),
)


def _variant(name: str, summary: str, recipe: Recipe) -> Method[CtlmSettings]:
    return Method(name, summary, PAPER.settings, recipe)


COMPARISONS = {
    "Feature sets": (
        *(
            _variant(f"F{number}", summary, replace(_ALL_FEATURES, features=features))
            for number, (summary, features) in enumerate(_FEATURE_SETS, start=1)
        ),
        _variant("F16", "Chosen by forward selection.", PAPER.recipe),
    ),
    "Oversampling": (
        _variant("with-adasyn", "F15, balanced by ADASYN.", _ALL_FEATURES),
        _variant("without-adasyn", "F15, as the classes come.", replace(_ALL_FEATURES, oversample=False)),
    ),
    "Hidden units": tuple(
        _variant(f"{units}-units", f"F15 with {units} hidden units.", replace(_ALL_FEATURES, hidden_units=units))
        for units in (2, 5, 10, 20)
    ),
}
