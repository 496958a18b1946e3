from dataclasses import replace

import numpy as np
import pytest

from breastcad.ctlm import MODALITY, analyse
from breastcad.ctlm.dissociation import dissociate
from breastcad.ctlm.objects import SEGMENTERS, blood_rich_volume
from breastcad.ctlm.volume import Volume
from breastcad.findings import Request
from breastcad.image import Region, Study
from breastcad.learning.statistics import overlap
from ctlm.solids import BREAST, VESSELS, X, Y, Z, ball, ring, scan_of
from measuring import measured

LESIONS = {
    "a ball on a vessel": ball(20, -4, 30, 7),
    "a free ball": ball(0, 0, 30, 6),
    "a large ball": ball(8, 0, 30, 15),
    "a disc across a vessel": (np.hypot(X - 20, Y) / 10) ** 2 + ((Z - 30) / 5) ** 2 < 1,
    "a dumbbell": ball(18, 0, 30, 6.5) | ball(2, 0, 30, 6.5) | (np.hypot(Y, Z - 30) < 3) & (abs(X - 10) < 8),
    "a ring on a vessel": ring(10, 0, 30, 9, 3),
}


def dice(region, mask):
    return overlap(region, Region.from_mask(mask)).dice


def suspicious(analysis):
    return [finding for finding in analysis.findings if finding.score and finding.score.suspicious]


@pytest.mark.parametrize("model", ["default", "shape"])
@pytest.mark.parametrize("name", LESIONS)
def test_a_lesion_as_bright_as_the_vessels_is_one_flagged_object(name, model):
    (finding,) = suspicious(analyse(scan_of(VESSELS | LESIONS[name]), model=model))
    assert dice(finding.region, LESIONS[name]) > 0.7
    assert (finding.features["ring_strength"] > 0.5) == ("ring" in name)


def test_vessels_alone_are_clear_and_every_one_is_listed():
    image = scan_of(VESSELS)
    analysis = analyse(image)
    assert not suspicious(analysis)
    listed = sum(finding.region.on_grid(image).astype(int) for finding in analysis.findings)
    assert listed.max() == 1
    assert listed[VESSELS & BREAST].mean() > 0.8


def test_the_papers_split_leaves_a_lesion_on_its_vessel():
    lesion = LESIONS["a ball on a vessel"]
    findings = analyse(scan_of(VESSELS | lesion), model="paper").findings
    assert len(findings) == 4
    assert all(len(finding.features) == 52 for finding in findings)
    holder = max(findings, key=lambda finding: dice(finding.region, lesion))
    assert holder.region.mask.shape[0] > 20


@pytest.mark.parametrize("tissue", [0.03, 0.25, 0.6])
def test_the_breast_is_found_at_any_tissue_level(tissue):
    assert dice(analyse(scan_of(VESSELS, tissue)).breast, BREAST) > 0.95


def test_a_lesion_is_found_when_the_window_blacks_out_the_tissue():
    lesion = LESIONS["a free ball"]
    analysis = analyse(scan_of(VESSELS | lesion, tissue=0))
    (finding,) = suspicious(analysis)
    assert dice(finding.region, lesion) > 0.7
    assert "guessed" in "".join(analysis.notes)
    given = measured(MODALITY, analysis.study, Request(breast=analysis.breast), MODALITY.method().settings)
    assert "guessed" not in "".join(given.notes)


def test_a_burnt_in_label_is_not_breast():
    image = scan_of(VESSELS)
    image.array[:, 3:7, 5:20] = 255
    assert dice(analyse(image).breast, BREAST) > 0.95


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_air_takes_no_cluster(segmenter):
    scan = Volume.of(scan_of(VESSELS, tissue=0.4), Region.from_mask(BREAST), 2)
    settings = replace(MODALITY.method("paper").settings, segmenter=segmenter)
    volume = scan.to_stored(Region.from_mask(blood_rich_volume(scan, settings)))
    assert dice(volume, VESSELS & BREAST) > 0.75


@pytest.mark.parametrize(("distance_mm", "sizes"), [(4.9, [100, 100]), (5.0, [200])])
def test_pieces_join_when_their_centroids_are_within_the_distance(distance_mm, sizes):
    volume = np.zeros((8, 20, 20), dtype=bool)
    volume[:4, 2:7, 2:7] = volume[4:, 5:10, 10:15] = True  # A step of 3 mm down and 4 mm across.
    assert [region.voxel_count for region in dissociate(volume, (2, 1, 0.5), distance_mm, 50)] == sizes


def test_specks_and_small_objects_are_dropped():
    volume = np.zeros((5, 9, 9), dtype=bool)
    assert dissociate(volume, (2, 1, 1), 6, 30) == []
    volume[0:2, :3, :3] = volume[2, 1, 1] = volume[3, :3, :3] = True
    assert [region.voxel_count for region in dissociate(volume, (2, 1, 1), 6, 30)] == [18]


def test_a_shorter_dissociation_distance_gives_more_objects():
    slanting = np.hypot(X - Z + 30, Y) < 4  # It moves 2.5 mm a slice.
    study, paper = Study((scan_of(slanting & (Z < 50)),)), MODALITY.method("paper").settings
    short, long = (measured(MODALITY, study, Request(), replace(paper, dissociation_mm=mm)).findings for mm in (2, 4))
    assert len(long) == 1
    assert len(short) > 10
