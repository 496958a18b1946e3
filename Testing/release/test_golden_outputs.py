"""Released methods give real images the outlines and scores that 0.2.0 gave them. Never regenerate golden.json."""

import json
from functools import cache
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from breastcad import mammo, mri
from breastcad.io import read_cases, read_mask
from breastcad.learning.statistics import overlap

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
ANALYSE = {"mammo": mammo.analyse, "mri": mri.analyse}
cases_of = cache(read_cases)


def analysed(modality, source, at, model):
    said = {"spacing_mm": source.spacing_mm, "view": source.view, "times_s": source.times_s}
    return ANALYSE[modality](source.images, at, model=model, **said)


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: "{table}-{row}-{model}".format(**golden))
def test_outline_and_score_are_unchanged(golden, data):
    source = cases_of(data / golden["table"])[golden["row"] - 1].source
    (finding,) = analysed(golden["modality"], source, golden["at"], golden["model"]).findings
    # Processors round differently, which can move a voxel at the outline's edge.
    assert finding.region.voxel_count == pytest.approx(golden["voxels"], rel=0.01)
    assert (finding.score and finding.score.value) == pytest.approx(golden["score"], abs=0.005)


def test_mammography_keeps_its_floors(data):
    labels, scores, dices = [], [], []
    for case in [case for case in cases_of(data / "cbis-films/cases.csv") if case.truth.reference_mask][::32]:
        analysis = analysed("mammo", case.source, case.source.click, "default")
        (finding,) = analysis.findings
        reference = read_mask(case.truth.reference_mask, analysis.study.image, source=case.source)
        labels.append(case.truth.malignant)
        scores.append(finding.score.value if finding.score else 0)
        dices.append(overlap(finding.region, reference).dice)
    assert roc_auc_score(labels, scores) > 0.78
    assert sum(dices) / len(dices) > 0.74


def test_mri_keeps_its_floor(data):
    cases = cases_of(data / "mri-series/cases.csv")[::5]
    findings = [analysed("mri", case.source, case.source.click, "default").findings[0] for case in cases]
    scores = [finding.score.value if finding.score else 0 for finding in findings]
    assert roc_auc_score([case.truth.malignant for case in cases], scores) > 0.78
