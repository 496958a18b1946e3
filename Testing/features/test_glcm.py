import csv

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.feature import graycomatrix, graycoprops

from breastcad.features.glcm import MEANINGS, cooccurrence, glcm_features, quantise

# Our name, IBSI's and pyradiomics'. The CTLM paper's inverse variance is in neither.
NAMES = [
    ("energy", "energy", "JointEnergy"),
    ("entropy", "joint_entr", "JointEntropy"),
    ("max_probability", "joint_max", "MaximumProbability"),
    ("mean", "joint_avg", "JointAverage"),
    ("variance", "joint_var", "SumSquares"),
    ("correlation", "corr", "Correlation"),
    ("contrast", "contrast", "Contrast"),
    ("homogeneity", "inv_diff", "Id"),
    ("inverse_difference_moment", "inv_diff_mom", "Idm"),
    ("sum_average", "sum_avg", "SumAverage"),
    ("sum_variance", "clust_tend", "ClusterTendency"),
    ("sum_entropy", "sum_entr", "SumEntropy"),
    ("cluster_shade", "clust_shade", "ClusterShade"),
    ("difference_average", "diff_avg", "DifferenceAverage"),
    ("difference_variance", "diff_var", "DifferenceVariance"),
    ("difference_entropy", "diff_entr", "DifferenceEntropy"),
    ("information_correlation_1", "info_corr1", "Imc1"),
    ("information_correlation_2", "info_corr2", "Imc2"),
]
volumes = arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=6), elements=st.integers(0, 5)).filter(np.any)


def read(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


@pytest.mark.parametrize("aggregation", ["3D_avg", "2D_avg"])
def test_the_ibsi_phantom_gives_the_consensus_values(data, aggregation):
    levels = (read(data / "ibsi/phantom.nii.gz") * read(data / "ibsi/mask.nii.gz")).astype(np.uint8)
    with (data / "ibsi/reference_values.csv").open() as file:
        reference = {row["tag"]: row["reference value"] for row in csv.DictReader(file, delimiter=";")}
    parts = [glcm_features(part) for part in ([levels] if aggregation == "3D_avg" else levels)]
    for name, tag, _ in NAMES:
        value = np.mean([part[name] for part in parts])
        assert float(f"{value:.3g}") == float(reference[f"cm_{tag}_{aggregation}"]), name


@pytest.mark.parametrize("case", ["breast1", "breast1_FBN"])
def test_a_breast_lesion_gives_the_pyradiomics_baseline(data, case):
    values, mask = read(data / "pyradiomics/breast1_image.nrrd"), read(data / "pyradiomics/breast1_label.nrrd") == 1
    levels = (values // 25 - values[mask].min() // 25 + 1) * mask if case == "breast1" else quantise(values, mask, 64)
    with (data / "pyradiomics/baseline_glcm.csv").open() as file:
        baseline = {row["featureName"]: row[case] for row in csv.DictReader(file)}
    features = glcm_features(levels.astype(np.uint8))
    for name, _, theirs in NAMES:
        assert features[name][0] == pytest.approx(float(baseline[f"original_glcm_{theirs}"]), rel=1e-6), name


def test_a_picture_agrees_with_scikit_image():
    picture = np.random.default_rng(0).integers(0, 8, (300, 290), dtype=np.uint8)
    matrices = graycomatrix(picture, [1], np.arange(4) * np.pi / 4, levels=8, symmetric=True, normed=True)
    features = glcm_features(picture + 1)
    for ours, theirs in [("energy", "ASM"), ("contrast", "contrast"), ("correlation", "correlation")]:
        assert features[ours][0] == pytest.approx(graycoprops(matrices, theirs).mean())


@given(volumes, st.integers(1, 4))
def test_every_pair_is_counted_once(levels, distance):
    expected = np.zeros((levels.max(),) * 2, dtype=int)
    for a in np.argwhere(levels):
        others = np.argwhere(levels)
        steps = np.abs(others - a)
        for b in others[np.isin(steps, (0, distance)).all(axis=1) & steps.any(axis=1)]:
            expected[levels[tuple(a)] - 1, levels[tuple(b)] - 1] += 1
    counts = cooccurrence(levels, (distance,)).sum(axis=(0, 1))
    assert np.array_equal(counts + counts.T, expected)


@given(volumes)
def test_features_are_finite_and_ignore_flips_and_axis_order(levels):
    features, turned = (glcm_features(each, (1, 2, 4, 8)) for each in (levels, levels[::-1].transpose(2, 0, 1)))
    assert features.keys() == MEANINGS.keys()
    for name, values in features.items():
        assert np.isfinite(values).all()
        assert turned[name] == pytest.approx(values, abs=1e-6)


def test_inverse_variance_leaves_out_equal_neighbours():
    assert glcm_features(np.array([[1, 1, 3]]))["inverse_variance"] == pytest.approx([0.5 / 5])


def test_a_distance_with_no_pairs_repeats_the_one_before():
    assert glcm_features(np.array([[1, 2, 3]]), (1, 2, 4, 8))["contrast"] == pytest.approx([1, 4, 4, 4])


def test_one_flat_voxel_is_paired_with_itself():
    features = glcm_features(quantise(np.full((1, 1), 7.0), np.ones((1, 1), dtype=bool), 16))
    assert [features[name][0] for name in ("energy", "entropy", "correlation", "contrast")] == [1, 0, 1, 0]
