"""Examinations whose headers or file order mislead are read as the clean ones are, or refused for the true cause."""

import numpy as np
import pytest

from breastcad import mammo, mri
from breastcad.cases import Source
from breastcad.cli import main
from breastcad.findings import Request
from breastcad.io import read_examination, read_masks, read_study
from sample_examinations import (
    DCE_STUDIES,
    MASKS,
    REFUSALS,
    VIEWS,
    assert_is_the_clean_study,
    assert_is_the_clean_view,
    clean_dce,
    clean_view,
)


@pytest.mark.parametrize("name", DCE_STUDIES)
def test_dce_studies(name, tmp_path):
    row = DCE_STUDIES[name]
    study, _ = mri.MODALITY.confirm(read_study(row.write(tmp_path, clean_dce())), Request())
    assert_is_the_clean_study(study, row)


@pytest.mark.parametrize("name", VIEWS)
def test_views(name, tmp_path):
    row, (image, _) = VIEWS[name], clean_view()
    path = row.write(tmp_path, image.array[0], image.spacing_mm[0])
    study = read_examination(Source((path,), None if path.is_dir() or path.suffix == ".dcm" else image.spacing_mm))[0]
    assert_is_the_clean_view(mammo.MODALITY.confirm(study, Request())[0], row)


@pytest.mark.parametrize("name", MASKS)
def test_masks(name, tmp_path):
    image, lesions = clean_view()
    regions = read_masks(MASKS[name].write(tmp_path, image, lesions), image)
    assert np.array_equal([region.on_grid(image) for region in regions], [lesions == 1, lesions == 2])


@pytest.mark.parametrize(("command", "name"), [(command, name) for command in REFUSALS for name in REFUSALS[command]])
def test_refusals(command, name, tmp_path, capsys):
    row = REFUSALS[command][name]
    assert main([command, str(row.write(tmp_path, clean_dce()[1])), "--out", str(tmp_path / "out")]) == 2
    (sentence,) = capsys.readouterr().err.splitlines()
    assert row.says in sentence
    assert not (tmp_path / "out").exists()
