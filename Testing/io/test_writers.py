import numpy as np
import pytest
import SimpleITK as sitk

from breastcad.image import UNKNOWN_SPACING, Image, Region, Study
from breastcad.io import (
    Segment,
    read_mask,
    read_study,
    write_image,
    write_mask,
    write_segmentation,
)
from sample_files import itk_image, placed, texture

IMAGE = placed(texture((4, 7, 5)), axes="PIR")
REGION = Region(np.tri(3, 2, dtype=bool)[None], (2, 1, 3))


@pytest.mark.parametrize("dtype", ["u1", "i1", "<u2", ">i2", "i8", "f2", "f4", "f8"])
def test_an_image_reads_back(dtype, tmp_path):
    image = IMAGE.with_array((IMAGE.array // 2).astype(dtype)[:, ::-1])
    write_image(tmp_path / "乳腺.nrrd", image)
    read = read_study(tmp_path / "乳腺.nrrd").image
    assert np.array_equal(read.array, image.array)
    assert read.has_grid_of(image)
    assert read.oriented


def test_a_study_reads_back_with_all_that_is_known_of_it(tmp_path):
    phases = tuple(Image.from_array(texture((4, 7, 5), seed=seed), (1, 1, 1)).with_axes("LPS") for seed in range(3))
    write_image(tmp_path / "a.nrrd", Study(phases, (-30, 90.5, 400), True, "R", "MLO"))
    read = read_study(tmp_path / "a.nrrd")
    assert np.array_equal([phase.array for phase in read.phases], [phase.array for phase in phases])
    assert (read.times_s, read.timed_from_injection, read.side, read.view) == ((-30, 90.5, 400), True, "R", "MLO")
    assert (read.image.spacing_source, read.image.oriented) == ("NRRD header", True)


def test_a_guessed_spacing_does_not_become_known_by_being_written(tmp_path):
    write_image(tmp_path / "a.nrrd", Image.from_array(IMAGE.array, 0.5))
    assert read_study(tmp_path / "a.nrrd").image.spacing_source == UNKNOWN_SPACING


def test_a_mask_is_0_and_1_on_the_grid_of_its_image(tmp_path):
    write_mask(tmp_path / "m.nrrd", REGION, IMAGE)
    mask = sitk.ReadImage(tmp_path / "m.nrrd")
    assert mask.IsSameImageGeometryAs(itk_image(IMAGE))
    assert mask.GetPixelID() == sitk.sitkUInt8
    assert np.array_equal(sitk.GetArrayViewFromImage(mask), REGION.on_grid(IMAGE).astype(int))


def test_more_segments_than_a_layer_has_values(tmp_path):
    image = placed(np.zeros((1, 20, 20)))
    segments = [
        Segment(f"at\n{n}", Region(np.ones((1, 1, 1), bool), (0, *divmod(n, 20))), (0, 0, 0)) for n in range(300)
    ]
    write_segmentation(tmp_path / "a.seg.nrrd", image, segments)
    assert read_mask(tmp_path / "a.seg.nrrd", image, "at 299").centroid == (19, 14, 0)
