import numpy as np
import PIL.Image
import pytest
import tifffile

from breastcad.cases import Source
from breastcad.errors import InputError, SpacingNeededError
from breastcad.image import UNKNOWN_SPACING
from breastcad.io import read_header, read_study, to_grey
from sample_dicom import mammogram
from sample_files import PICTURES, STACKS, green, pages, picture, slices, texture

GREY = texture((12, 17))
STACK = texture((11, 6, 9))


@pytest.mark.parametrize("kind", PICTURES)
def test_a_picture_gives_its_grey_original_and_no_spacing(kind, tmp_path):
    path = PICTURES[kind](tmp_path, GREY)
    image = read_study(path).image
    assert np.array_equal(image.array, GREY[None])
    assert image.array.flags.writeable
    assert image.array.dtype.isnative
    assert not image.oriented
    assert read_header(path).spacing_mm is None
    with pytest.raises(SpacingNeededError):
        image.require_spacing()


def test_a_12_bit_pgm_keeps_its_values(tmp_path):
    values = texture((5, 7), 4095)
    (tmp_path / "a.pgm").write_bytes(b"P5 7 5 4095\n" + values.astype(">u2").tobytes())
    assert np.array_equal(read_study(tmp_path / "a.pgm").image.array[0], values)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_whose_zero_is_white_is_inverted(dtype, tmp_path):
    path = picture(tmp_path / "a.tif", GREY.astype(dtype))
    black_is_zero = b"\x06\x01\x03\x00\x01\x00\x00\x00\x01"
    path.write_bytes(path.read_bytes().replace(black_is_zero, black_is_zero[:-1] + b"\x00"))
    assert np.array_equal(read_study(path).image.array[0], np.iinfo(dtype).max - GREY.astype(dtype))


def test_a_green_jpeg_is_close_to_its_original(tmp_path):
    ramp = np.add.outer(np.arange(64), np.arange(128)).astype(np.uint8)
    read = read_study(picture(tmp_path / "a.jpg", green(ramp), quality=95)).image.array[0]
    assert np.abs(read.astype(int) - ramp).max() <= 3


def test_transparent_pixels_are_black():
    assert to_grey(np.array([[200, 200, 200, 0], [0, 90, 0, 255]], np.uint8)).tolist() == [0, 90]


@pytest.mark.parametrize("kind", STACKS)
@pytest.mark.parametrize("count", [3, 4, 11])
def test_a_stack_comes_in_numeric_order_and_pages_are_not_colours(kind, count, tmp_path):
    study = read_study(STACKS[kind](tmp_path, STACK[:count]))
    assert len(study.phases) == 1
    assert np.array_equal(study.image.array, STACK[:count])
    assert (study.image.spacing_source, study.image.oriented, study.side) == (UNKNOWN_SPACING, False, None)


def test_the_user_gives_a_stack_its_spacing_axes_and_side(tmp_path):
    slices(tmp_path, STACK)
    study = read_study(Source((tmp_path,), spacing_mm=(0.5, 0.6, 4), axes="LIA", side="R"))
    assert np.allclose(study.image.to_physical((1, 1, 1)), (0.5, -4, -0.6))
    assert (study.image.spacing_source, study.image.oriented, study.side) == ("user", True, "R")
    assert read_study(Source((tmp_path,), spacing_mm=(0.5,))).image.spacing_source == UNKNOWN_SPACING


def test_strays_are_noted(tmp_path):
    STACKS["stray files"](tmp_path, STACK)
    mammogram(tmp_path / "unrelated.dcm", GREY)
    assert read_study(tmp_path).notes == ("Left out 1 picture(s) not named like the slices.",)


def test_slices_may_be_numbered_in_even_steps(tmp_path):
    assert np.array_equal(read_study(slices(tmp_path, STACK, "at_{}0.png")).image.array, STACK)


def test_a_gap_is_refused_with_its_neighbours(tmp_path):
    (slices(tmp_path, STACK) / "slice9.png").unlink()
    with pytest.raises(InputError, match=r"gap between the slices slice8\.png and slice10\.png"):
        read_study(tmp_path)


def test_a_slice_of_another_size_is_named(tmp_path):
    picture(slices(tmp_path, STACK) / "slice1.png", GREY)
    with pytest.raises(InputError, match=r"slice1\.png is 17 x 12 x 1 pixels"):
        read_study(tmp_path)


@pytest.mark.parametrize("names", [("left{}.png", "right{}.png"), ("1_{}.png", "2_{}.png")])
def test_two_stacks_in_a_folder_are_not_mixed(names, tmp_path):
    for name in names:
        slices(tmp_path, STACK, name)
    with pytest.raises(InputError, match="one set of numbered slices"):
        read_study(tmp_path)


def test_a_page_of_another_size_is_refused_unless_it_is_a_thumbnail(tmp_path):
    with pytest.raises(InputError, match="Page 2 of"):
        read_study(pages(tmp_path / "a.tif", [GREY, GREY[::2]]))
    thumbnail = PIL.Image.fromarray(GREY[::2])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    PIL.Image.fromarray(GREY).save(tmp_path / "b.tif", save_all=True, append_images=[thumbnail])
    assert np.array_equal(read_study(tmp_path / "b.tif").image.array, GREY[None])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("count", [3, 4])
def test_slices_that_a_tiff_calls_colour_planes(count, dtype, tmp_path):
    volume = texture((count, 9, 7)).astype(dtype)
    for planes, expected in [(volume, volume), (volume[[0] * count], volume[:1])]:
        tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
        assert np.array_equal(read_study(tmp_path / "a.tif").image.array, expected)
