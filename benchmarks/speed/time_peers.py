"""Our algorithms beside other libraries'. No time is given unless the results agree."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import SimpleITK
import skfuzzy
from radiomics.featureextractor import RadiomicsFeatureExtractor
from radiomics.glcm import RadiomicsGLCM
from skimage import segmentation
from skrebate import ReliefF

import inputs
from breastcad import ctlm, mammo
from breastcad.features.glcm import glcm_features, quantise
from breastcad.image import Array, Image, Mask, Region
from breastcad.io import read_cases, read_study
from breastcad.learning.selection import relieff_weights
from breastcad.segmentation.chan_vese import chan_vese
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means
from stopwatch import Row, data, duration, seconds_of

COLUMNS = ("work", "peer", "ours", "theirs", "times faster", "agreement")
DISTANCES, LEVELS = (1, 2, 4, 8), 16
SAME_IN_PYRADIOMICS = {
    "energy": "JointEnergy",
    "entropy": "JointEntropy",
    "max_probability": "MaximumProbability",
    "mean": "JointAverage",
    "variance": "SumSquares",
    "contrast": "Contrast",
    "homogeneity": "Id",
    "inverse_difference_moment": "Idm",
    "sum_variance": "ClusterTendency",
    "cluster_shade": "ClusterShade",
    "sum_entropy": "SumEntropy",
    "difference_entropy": "DifferenceEntropy",
    "difference_average": "DifferenceAverage",
    "difference_variance": "DifferenceVariance",
    "sum_average": "SumAverage",
    "correlation": "Correlation",
    "information_correlation_1": "Imc1",
    "information_correlation_2": "Imc2",
}

SAME, READY = f"{len(SAME_IN_PYRADIOMICS)} features, to 1e-6", "the same, already cropped and quantised"

Work = Callable[[], object]


def rows(scratch: Path) -> Iterator[Row]:
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    image, regions = _ctlm_objects()
    objects = _quantised(image, regions)
    yield _pyradiomics_extractor(image, regions)
    yield _pyradiomics_glcm(objects)
    if find_spec("pictologics"):
        yield from _pictologics_glcm(objects)
    yield _fuzzy_c_means()
    yield _chan_vese((256, 256))
    yield _chan_vese((48, 96, 96))
    yield _relieff(185, 23)
    yield _relieff(1850, 52)
    yield _click_to_score()


def _row(work: str, peer: str, ours: Work, theirs: Work, agreement: str) -> Row:
    our_s, their_s = seconds_of(ours), seconds_of(theirs)
    return work, peer, duration(our_s), duration(their_s), f"{their_s / our_s:,.1f}", agreement


def _ctlm_objects() -> tuple[Image, list[Region]]:
    study = inputs.ctlm_study(inputs.CTLM)
    regions = [finding.region for finding in ctlm.analyse(study, model="paper").findings]
    # Peers refuse an object with no pair of voxels at the largest distance, or with one slice.
    return study.image, [
        each for each in regions if min(each.mask.shape) > 1 and max(each.mask.shape) > 2 * DISTANCES[-1]
    ]


def _quantised(image: Image, regions: list[Region]) -> list[Array]:
    return [quantise(image.array[region.box], region.mask, LEVELS) for region in regions]


def _our_glcm(objects: list[Array]) -> list[dict[str, Array]]:
    return [glcm_features(levels, DISTANCES) for levels in objects]


def _pyradiomics_extractor(image: Image, regions: list[Region]) -> Row:
    """From the study and each object's mask, as its manual has it."""
    # Past distance 1, pyradiomics takes far more than 13 directions. Four times distance 1 is the same work as ours.
    extractor = RadiomicsFeatureExtractor(binCount=LEVELS, additionalInfo=False)
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(glcm=list(SAME_IN_PYRADIOMICS.values()))
    study = SimpleITK.GetImageFromArray(image.array)
    masks = [SimpleITK.GetImageFromArray(region.on_grid(image).astype(np.uint8)) for region in regions]

    def ours() -> list[dict[str, Array]]:
        return _our_glcm(_quantised(image, regions))

    def theirs() -> list[list[dict[str, float]]]:
        return [[extractor.execute(study, mask) for _ in DISTANCES] for mask in masks]

    _require_equal(ours(), theirs(), "original_glcm_")
    return _row(
        f"52 GLCMs and their features, for {len(regions)} CTLM objects",
        "pyradiomics' extractor",
        ours,
        theirs,
        SAME,
    )


def _require_equal(ours: list[dict[str, Array]], theirs: list[list[dict[str, float]]], prefix: str = "") -> None:
    for features, (at_distance_1, *_) in zip(ours, theirs, strict=True):
        for name, their_name in SAME_IN_PYRADIOMICS.items():
            np.testing.assert_allclose(features[name][0], at_distance_1[prefix + their_name], 1e-6, 1e-9)


def _pyradiomics_glcm(objects: list[Array]) -> Row:
    images = [[SimpleITK.GetImageFromArray(array.astype(np.int32)) for array in (each, each > 0)] for each in objects]

    def features(image: object, mask: object) -> dict[str, float]:
        calculator = RadiomicsGLCM(image, mask, binWidth=1, distances=[1])
        for name in SAME_IN_PYRADIOMICS.values():
            calculator.enableFeatureByName(name)
        return calculator.execute()

    def theirs() -> list[list[dict[str, float]]]:
        return [[features(*pair) for _ in DISTANCES] for pair in images]

    _require_equal(_our_glcm(objects), theirs())
    return _row(READY, "pyradiomics' GLCM class", lambda: _our_glcm(objects), theirs, SAME)


def _pictologics_glcm(objects: list[Array]) -> Iterator[Row]:
    from pictologics.features.texture import calculate_all_texture_matrices, calculate_glcm_features

    only_glcm = {f"calc_{name}": False for name in ("glrlm", "ngtdm", "ngldm", "glszm", "gldzm")}
    arrays = [(levels.astype(float), (levels > 0).astype(float), LEVELS) for levels in objects]

    def mean_contrast(arguments: tuple[Array, Array, int], distance: int) -> float:
        matrices = calculate_all_texture_matrices(*arguments, glcm_distance=distance, **only_glcm)["glcm"]
        features = [calculate_glcm_features(*arguments, glcm_matrix=one[None]) for one in matrices if one.any()]
        return float(np.mean([each["contrast_ACUI"] for each in features]))

    def by_direction() -> list[list[float]]:
        return [[mean_contrast(arguments, distance) for distance in DISTANCES] for arguments in arrays]

    def merged() -> object:
        return [calculate_glcm_features(*arguments, glcm_distance=step) for arguments in arrays for step in DISTANCES]

    np.testing.assert_allclose([each["contrast"] for each in _our_glcm(objects)], by_direction(), 1e-6)
    yield _row(READY, "pictologics", lambda: _our_glcm(objects), by_direction, "contrast, to 1e-6")
    merged()
    lighter = "it merges the directions, so it has 4 matrices to describe, not 52"
    yield _row(READY, "pictologics, its own way", lambda: _our_glcm(objects), merged, lighter)


def _fuzzy_c_means() -> Row:
    values = inputs.ctlm_study(inputs.CTLM).image.array.ravel()

    def theirs() -> Array:
        return np.sort(skfuzzy.cmeans(values[None].astype(float), 3, 2, error=0.005, maxiter=1000, seed=0)[0].ravel())

    np.testing.assert_allclose(fuzzy_c_means(values, 3), theirs(), atol=0.1)
    work = f"fuzzy c-means, {inputs.size_text(inputs.CTLM)}"
    return _row(work, "scikit-fuzzy", lambda: fuzzy_c_means(values, 3), theirs, "centres, to 0.1 grey level")


def _chan_vese(shape: tuple[int, ...]) -> Row:
    """A noisy lobed mass, from a ball inside it. The peer gets the fewest steps that match our Dice, or its best."""
    axes = np.meshgrid(*(np.linspace(-1, 1, length) for length in shape), indexing="ij")
    radius = np.linalg.norm(axes, axis=0)
    truth, start = radius < 0.5 + 0.08 * np.sin(5 * np.arctan2(axes[-1], axes[-2])), radius < 0.4
    values = truth + np.random.default_rng(inputs.SEED).normal(0, 0.25, shape)

    def dice(outline: Callable[[], Mask]) -> float:
        mask = outline() > 0
        return round(float(2 * np.sum(truth & mask) / (truth.sum() + mask.sum())), 3)

    # scikit-image's level set is 2D only. In 3D it has the morphological form.
    peers = [partial(segmentation.morphological_chan_vese, values, steps, start) for steps in (5, 10, 15, 20)]
    if len(shape) == 2:
        level_set = partial(segmentation.chan_vese, values, mu=0.05, dt=5, init_level_set=start - 0.5)
        peers = [partial(level_set, max_num_iter=steps) for steps in (5, 10, 15, 20, 30, 50, 100, 200)]
    ours = max((partial(chan_vese, values, start, *pair) for pair in product((1, 2), (0.5, 1, 2, 4))), key=dice)
    their_dice = list(map(dice, peers))
    reached = min(dice(ours), max(their_dice))
    theirs = next(peer for peer, value in zip(peers, their_dice, strict=True) if value >= reached)
    assert dice(ours) >= dice(theirs)
    work, agreement = f"Chan-Vese, {inputs.size_text(shape[::-1])}", f"Dice {dice(ours)} against {dice(theirs)}"
    return _row(work, "scikit-image", ours, theirs, agreement)


def _relieff(cases: int, features: int) -> Row:
    random = np.random.default_rng(inputs.SEED)
    malignant = random.random(cases) < 0.5
    values = random.normal(size=(cases, features)) + np.outer(malignant, np.linspace(0, 1, features))

    def theirs() -> Array:
        return ReliefF(n_neighbors=10).fit(values, malignant.astype(int)).feature_importances_

    np.testing.assert_allclose(relieff_weights(values, malignant), theirs(), atol=1e-6)
    work = f"ReliefF, {cases:,} cases of {features} features"
    return _row(work, "skrebate", lambda: relieff_weights(values, malignant), theirs, "weights, to 1e-6")


def _click_to_score() -> Row:
    sources = [case.source for case in read_cases(data("cbis/cases.csv"))[::100]]
    crops = [(read_study(source), source.click) for source in sources]
    extractor = RadiomicsFeatureExtractor()

    def ours() -> object:
        return [mammo.analyse(study, click).findings for study, click in crops]

    def theirs() -> None:
        for study, (x, y, *_) in crops:
            pixels = study.image.array[0].astype(float)
            start = segmentation.disk_level_set(pixels.shape, center=(y, x), radius=25) - 0.5
            mask = segmentation.chan_vese(pixels, init_level_set=start).astype(np.uint8)
            extractor.execute(SimpleITK.GetImageFromArray(pixels), SimpleITK.GetImageFromArray(mask))

    assert all(ours())
    peer = "scikit-image Chan-Vese, then pyradiomics"
    return _row(f"click to score, {len(crops)} CBIS crops", peer, ours, theirs, "other methods, so none is expected")
