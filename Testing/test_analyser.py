import numpy as np
import pytest

from breastcad import mri
from breastcad.errors import InputError, SpacingNeededError
from breastcad.io import write_image, write_mask
from breastcad.mri.phantom import labelled_cases

CASE = next(iter(labelled_cases(1, seed=0)))
IMAGE = CASE.study.image
PHASES = np.stack([phase.array for phase in CASE.study.phases])


def test_a_study_a_file_and_an_array_score_alike(tmp_path):
    expected = mri.analyse(CASE.study, CASE.click).findings[0]
    write_image(tmp_path / "study.nrrd", CASE.study)
    write_mask(tmp_path / "mask.nrrd", expected.region, IMAGE)
    said = {"spacing_mm": IMAGE.spacing_mm, "axes": "LPS", "times_s": CASE.study.times_s}
    for analysis in (
        mri.analyse(tmp_path / "study.nrrd", CASE.click),
        mri.analyse(str(tmp_path / "study.nrrd"), mask=tmp_path / "mask.nrrd"),
        mri.analyse(PHASES, CASE.click, **said),
        mri.analyse(PHASES, mask=expected.region.on_grid(IMAGE), **said),
    ):
        assert analysis.findings[0].score.value == pytest.approx(expected.score.value, abs=1e-4)


def test_arrays_are_checked_as_files_are():
    with pytest.raises(SpacingNeededError):
        mri.analyse(PHASES, CASE.click)
    with pytest.raises(InputError, match="NaN"):
        mri.analyse(PHASES * np.nan, CASE.click, spacing_mm=(1, 1, 1))
    with pytest.raises(InputError, match="they must match"):
        mri.analyse(CASE.study, mask=np.ones((3, 3)))
