import shutil

import numpy as np
import pytest
from pydicom import uid

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.io import SeriesChoiceError, read_examination, read_study
from sample_dicom import mammogram, private_tomosynthesis, raw_mammogram, tomosynthesis, write_dicom
from sample_files import edit, picture, texture

VIEWS = [(side, view) for side in "LR" for view in ("CC", "MLO")]
GREYS = [texture((12, 10), seed=seed) for seed in range(4)]


def four_views(folder, **tags):
    return [
        mammogram(folder / f"{number}" / "IM1", grey, ImageLaterality=side, ViewPosition=view, **tags)
        for number, (grey, (side, view)) in enumerate(zip(GREYS, VIEWS, strict=True))
    ]


def assert_greys(studies, expected=GREYS):
    assert [study.image.array[0].tolist() for study in studies] == [grey.tolist() for grey in expected]


@pytest.mark.parametrize("given", ["folder", "files"])
def test_an_archives_examination_gives_its_four_views(given, tmp_path):
    shutil.copy(four_views(tmp_path)[0], tmp_path / "copy.dcm")
    raw_mammogram(tmp_path / "raw.dcm", GREYS[0] / 100)
    tomosynthesis(tmp_path / "tomo.dcm", texture((3, 12, 10)))
    private_tomosynthesis(tmp_path / "private.dcm")
    write_dicom(tmp_path / "dose.dcm", GREYS[0], uid.SecondaryCaptureImageStorage, Modality="OT")
    edit(write_dicom(tmp_path / "report.dcm", GREYS[0], uid.ComprehensiveSRStorage), PixelData=None)
    mammogram(tmp_path / "sweep.dcm", GREYS[1], ImageType=["ORIGINAL", "PRIMARY", "TOMO_PROJ"])
    (tmp_path / "notes.txt").write_text("Tuesday")
    studies = read_examination(tmp_path if given == "folder" else sorted(tmp_path.iterdir()))
    assert_greys(studies)
    assert [(study.side, study.view) for study in studies] == VIEWS
    assert studies[0].notes == ("Left out 5 other image(s) (tomosynthesis, raw, projection).",)
    assert studies[0].patient_orientation == ("A", "R")


def test_raw_views_and_tomosynthesis_serve_where_there_is_nothing_better(tmp_path):
    mammogram(tmp_path / "a" / "mlo.dcm", GREYS[0], ViewPosition="MLO")
    raw_mammogram(tmp_path / "a" / "raw.dcm", GREYS[0] / 100)
    assert [study.view for study in read_examination(tmp_path / "a")] == ["MLO", "CC"]
    (stack,) = read_examination(tomosynthesis(tmp_path / "tomo.dcm", texture((3, 12, 10))))
    assert stack.image.size == (10, 12, 3)


def test_private_tomosynthesis_is_refused_by_name(tmp_path):
    for read in (read_study, read_examination):
        with pytest.raises(InputError, match="Hologic's private form"):
            read(private_tomosynthesis(tmp_path / "a.dcm"))


@pytest.mark.parametrize(
    "sop_class", [uid.DigitalMammographyXRayImageStorageForPresentation, uid.SecondaryCaptureImageStorage]
)
def test_views_with_no_modality_are_not_slices(sop_class, tmp_path):
    for number, side in enumerate("LR"):
        write_dicom(tmp_path / f"{number}.dcm", GREYS[number], sop_class, Laterality=side, InstanceNumber=37 * number)
    assert_greys(read_examination(tmp_path), GREYS[:2])
    with pytest.raises(SeriesChoiceError):
        read_study(tmp_path)


def test_pictures_are_views_and_their_masks_are_not(tmp_path):
    for number, grey in enumerate(GREYS):
        picture(tmp_path / f"{number}.png", grey)
    picture(tmp_path / "outline.png", np.uint8(GREYS[0] > 200) * 255)
    studies = read_examination(Source((tmp_path,), spacing_mm=(0.2,)))
    assert_greys(studies)
    assert (studies[0].notes, studies[3].phase_names) == (("Left out 1 mask(s).",), ("3.png",))
    assert studies[3].image.spacing_mm[:2] == (0.2, 0.2)


def test_a_side_or_view_chooses_among_several_and_relabels_only_one(tmp_path):
    first, *_ = four_views(tmp_path)
    assert_greys(read_examination(Source((tmp_path,), side="R")), GREYS[2:])
    assert_greys(read_examination(Source((tmp_path,), side="L", view="mlo")), GREYS[1:2])
    assert read_examination(Source((first,), side="R"))[0].side == "R"
    with pytest.raises(InputError, match="holds no XCC view"):
        read_examination(Source((tmp_path,), view="XCC"))


def test_views_of_two_examinations_have_different_keys(tmp_path):
    edit(four_views(tmp_path)[3], StudyInstanceUID="1.2.3")
    studies = read_examination(tmp_path)
    assert [study.examination_key == studies[0].examination_key for study in studies] == [True, True, True, False]
    assert "several examinations" in studies[0].notes[0]


def test_a_file_that_is_missing_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.png does not exist"):
        read_examination([picture(tmp_path / "a.png", GREYS[0]), tmp_path / "gone.png"])
