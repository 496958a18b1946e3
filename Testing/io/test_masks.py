import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.sr.codedict import codes

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Image, Region
from breastcad.io import Segment, read_mask, read_masks, read_request, read_study, regions_of_mask, write_segmentation
from sample_dicom import mammogram, mr_series
from sample_files import itk_image, picture, placed, rgb, save, slices, texture

IMAGE = placed(texture((8, 20, 16), 1000), axes="PIR")
LESION = np.zeros(IMAGE.array.shape, np.uint8)
LESION[2:6, 4:12, 6:10] = 1
LESION[2:4, 4:6, 10:12] = 1
BREAST = np.zeros_like(LESION)
BREAST[1:, 2:, 2:14] = 1
FLAT = Image.from_array(IMAGE.array[2], 0.1)


def assert_mask(region, expected, image=IMAGE):
    assert np.array_equal(region.on_grid(image), expected.reshape(image.array.shape) != 0)


@pytest.mark.parametrize("values", [LESION, LESION * 255, -3 * LESION.astype(np.int8), LESION * 0.5])
def test_non_zero_is_inside(values, tmp_path):
    assert_mask(read_mask(save(tmp_path / "m.nii.gz", IMAGE.with_array(values)), IMAGE), LESION)


@pytest.mark.parametrize(
    "change",
    [
        lambda mask: mask[5:13, 3:13, 1:7],
        lambda mask: sitk.DICOMOrient(mask, "RAS"),
        lambda mask: sitk.Expand(mask, (3, 2, 1), sitk.sitkNearestNeighbor),
        lambda mask: sitk.ConstantPad(mask, (4, 0, 2), (0, 5, 1)),
        lambda mask: sitk.GetImageFromArray(sitk.GetArrayFromImage(mask)),
        lambda mask: itk_image(Image.from_array(LESION, mask.GetSpacing())),
    ],
    ids=["cropped", "reoriented", "finer", "padded", "saved with no geometry", "saved with no position"],
)
def test_a_mask_on_another_grid(change, tmp_path):
    assert_mask(read_mask(save(tmp_path / "m.nrrd", change(itk_image(IMAGE.with_array(LESION)))), IMAGE), LESION)


def test_a_transposed_mask_of_the_same_size_and_origin(tmp_path):
    image, cube = placed(np.zeros((8, 8, 8)), (1, 1, 1)), LESION[:, 2:10, 4:12]
    path = save(tmp_path / "m.nrrd", placed(cube.transpose(), (1, 1, 1), "SPL"))
    assert_mask(read_mask(path, image), cube, image)


def test_a_real_1_mm_mask_of_an_image_at_the_origin(tmp_path):
    image = Image.from_array(np.zeros((9, 12, 12)), (1 / 3, 1 / 3, 1 / 3))
    mask = np.zeros((3, 4, 4), np.uint8)
    mask[1, 1, 2] = 1
    region = read_mask(save(tmp_path / "m.nrrd", Image.from_array(mask)), image)
    assert (region.voxel_count, region.centroid) == (27, (6, 3, 3))


@pytest.mark.parametrize("name", ["m.png", "m.jpg", "m.dcm"])
def test_a_picture_mask(name, tmp_path):
    path = (
        mammogram(tmp_path / name, LESION[2], None)
        if name == "m.dcm"
        else picture(tmp_path / name, rgb(LESION[2] * 255))
    )
    assert_mask(read_mask(path, FLAT), LESION[2], FLAT)


def test_a_folder_of_pictures_as_a_mask(tmp_path):
    assert_mask(read_mask(slices(tmp_path, LESION), IMAGE), LESION)


def test_a_picture_of_another_size_is_refused_with_both(tmp_path):
    with pytest.raises(InputError, match=r"m\.png \(8 x 10 x 1 pixels\).*\(16 x 20 x 1 pixels of 0\.1 x 0\.1"):
        read_mask(picture(tmp_path / "m.png", LESION[2, ::2, ::2]), FLAT)


def test_a_mask_elsewhere_is_refused_with_both_geometries(tmp_path):
    elsewhere = Image(LESION, IMAGE.affine + np.outer((200, 0, 0, 0), (0, 0, 0, 1)))
    with pytest.raises(InputError, match=r"from \(138\.5, -40\.25, 17\).*from \(-61\.5, -40\.25, 17\)"):
        read_mask(save(tmp_path / "m.nrrd", elsewhere), IMAGE)


def test_an_empty_mask_is_an_empty_region(tmp_path):
    assert read_mask(save(tmp_path / "m.nrrd", IMAGE.with_array(0 * LESION[:3])), IMAGE).voxel_count == 0


@pytest.mark.parametrize("override", [{"spacing_mm": (0.3, 0.3, 5)}, {"axes": "LSA"}])
@pytest.mark.parametrize("box", [np.s_[:, :, :], np.s_[1:7, 3:13, 5:13]], ids=["whole", "cropped"])
@pytest.mark.parametrize("drawn", ["before", "after"])
def test_a_mask_stays_on_its_pixels_when_the_user_overrides_the_geometry(override, box, drawn, tmp_path):
    source = Source((save(tmp_path / "a.nrrd", IMAGE),), mask=tmp_path / "m.nrrd", **override)
    study = read_study(source)
    save(source.mask, (IMAGE if drawn == "before" else study.image).with_array(LESION).crop(box))
    assert_mask(read_request(source, study).outlines[0], LESION)


def test_a_cropped_mask_of_a_picture_that_was_opened_at_1_mm(tmp_path):
    mask = save(tmp_path / "m.nrrd", Image.from_array(LESION[2]).crop(np.s_[:, 1:13, 1:13]))
    source = Source((picture(tmp_path / "a.png", FLAT.array[0]),), spacing_mm=(0.2,), mask=mask)
    assert_mask(read_request(source, read_study(source)).outlines[0], LESION[2], FLAT)


def test_a_value_of_a_label_map(tmp_path):
    path = save(tmp_path / "m.nrrd", IMAGE.with_array(LESION + BREAST))
    assert_mask(read_mask(path, IMAGE, "2"), LESION)
    for segment, cause in [("3", "has the value 3"), ("mass", "values, not names")]:
        with pytest.raises(InputError, match=cause):
            read_mask(path, IMAGE, segment)


def test_labels_that_touch_are_asked_about(tmp_path):
    path = save(tmp_path / "m.nrrd", IMAGE.with_array(LESION + BREAST))
    with pytest.raises(InputError, match=r"labels that touch \(1, 2\)"):
        read_masks(path, IMAGE)
    assert_mask(read_mask(path, IMAGE, "1,2"), BREAST)
    assert_mask(read_mask(path, IMAGE, any_label=True), BREAST)


@pytest.mark.parametrize(
    "values",
    [
        255 - 255 * LESION,
        1 + LESION,
        np.where(LESION, 0.7, 0.1) + texture(LESION.shape) / 2000,
        np.where(LESION, 255, np.roll(LESION, 1, 2) * 30 + np.roll(LESION, -1, 2) * 90),
    ],
    ids=["black on white", "on a background of 1", "probabilities", "with a smoothed edge"],
)
def test_masks_that_are_not_0_and_1(values):
    (region,) = regions_of_mask(values, IMAGE)
    assert_mask(region, LESION)


def test_a_black_mask_on_white_that_touches_the_edge():
    (region,) = regions_of_mask(255 - 255 * np.roll(LESION, -6, 2), IMAGE)
    assert_mask(region, np.roll(LESION, -6, 2))


def test_an_image_is_no_mask():
    with pytest.raises(InputError, match="grey levels of an image"):
        regions_of_mask(IMAGE.array, IMAGE)


@pytest.mark.parametrize("second", [1, 2])
def test_each_mass_of_a_mask_is_a_region_and_a_speck_is_none(second, tmp_path):
    image, mask = Image.from_array(np.zeros((100, 100)), 0.5), np.zeros((100, 100), np.uint8)
    mask[10:20, 10:20], mask[60:80, 60:80], mask[82:84, 60:70], mask[90, 5] = second, 1, 1, 1
    path = picture(tmp_path / "m.png", mask)
    assert [region.voxel_count for region in read_masks(path, image)] == [420, 100]
    assert read_mask(path, image).voxel_count == 521


@pytest.mark.parametrize("name", ["m.dcm", "m.nii.gz"])
def test_the_bit_flags_of_i_spy_2_leave_the_tumour_at_0(name, tmp_path):
    tumour = LESION.copy()
    tumour[7, 18, 1] = 1
    flags = np.where(tumour, 0, np.where(BREAST, 0x01, 0x31)).astype(np.uint8)
    flags[:, -1] |= 0x20
    path = tmp_path / name
    if name == "m.dcm":
        sources = mr_series(tmp_path / "images", IMAGE, 5)
        dataset = pydicom.dcmread(dicom_seg(path, sources, {"Analysis": np.ones_like(flags)}, "FRACTIONAL"))
        places = [
            each.PlanePositionSequence[0].ImagePositionPatient for each in dataset.PerFrameFunctionalGroupsSequence
        ]
        dataset.PixelData = flags[np.round(IMAGE.to_index(places)[:, 2]).astype(int)].tobytes()
        dataset.save_as(path)
    else:
        save(path, IMAGE.with_array(flags))
    (region,) = read_masks(path, IMAGE)
    assert_mask(region, tumour)


def test_a_folder_with_the_mask_and_a_crop(tmp_path):
    mammogram(tmp_path / "1-1.dcm", FLAT.array[0, :9, :9], None)
    mammogram(tmp_path / "1-2.dcm", LESION[2] * 255, None)
    assert_mask(read_mask(tmp_path, FLAT), LESION[2], FLAT)
    mammogram(tmp_path / "1-3.dcm", BREAST[2], None)
    with pytest.raises(InputError, match="give the mask's own file"):
        read_mask(tmp_path, FLAT)


def dicom_seg(path, sources, masks, kind="BINARY"):
    segments = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Tissue, codes.SCT.Mass, "MANUAL")
        for number, name in enumerate(masks, 1)
    ]
    images = [pydicom.dcmread(source) for source in sources]
    pixels = np.stack(list(masks.values()), axis=-1)
    highdicom.seg.Segmentation(images, pixels, kind, segments, "1.2.3", 9, "1.2.4", 1, "a", "b", "1", "1").save_as(path)
    return path


@pytest.mark.parametrize("kind", ["seg.nrrd", "BINARY", "FRACTIONAL"])
def test_overlapping_segments_are_chosen_by_name_or_number(kind, tmp_path):
    masks = {"Breast": BREAST, "Mass 1": LESION}
    if kind == "seg.nrrd":
        path = tmp_path / "m.seg.nrrd"
        write_segmentation(path, IMAGE, [Segment(name, Region.from_mask(m), (0, 0, 0)) for name, m in masks.items()])
    else:
        path = dicom_seg(tmp_path / "m.dcm", mr_series(tmp_path, IMAGE, 5), masks, kind)
        assert np.array_equal(read_study(tmp_path).image.array, IMAGE.array)
        with pytest.raises(InputError, match="give it as the mask"):
            read_study(path)
    assert_mask(read_mask(path, IMAGE, " mass 1"), LESION)
    assert_mask(read_mask(path, IMAGE, "1"), BREAST)
    for segment in (None, "cyst", "3"):
        with pytest.raises(InputError, match='1 "Breast", 2 "Mass 1"'):
            read_mask(path, IMAGE, segment)


@pytest.mark.parametrize("slices_used", [[3], [2, 5]])
def test_a_dicom_seg_that_leaves_out_empty_slices(slices_used, tmp_path):
    mask = np.zeros_like(LESION)
    mask[slices_used] = LESION[slices_used]
    assert_mask(read_mask(dicom_seg(tmp_path / "m.dcm", mr_series(tmp_path, IMAGE, 5), {"Mass": mask}), IMAGE), mask)


def test_the_dicom_seg_of_a_mammogram(tmp_path):
    path = dicom_seg(tmp_path / "m.dcm", [mammogram(tmp_path / "a.dcm", FLAT.array[0])], {"Mass": LESION[2:3]})
    assert_mask(read_mask(path, read_study(tmp_path / "a.dcm").image), LESION[2], FLAT)


def test_requests(tmp_path):
    path, mask = save(tmp_path / "a.nrrd", IMAGE), save(tmp_path / "m.nrrd", IMAGE.with_array(LESION))
    study = read_study(path)
    assert read_request(Source((path,)), study).searches
    assert read_request(Source((path,), click=(3, 4.5, 7)), study).clicks == ((3, 4.5, 7),)
    assert read_request(Source((path,), phases=(0, 2), correct_motion=True), study) == Request(
        phases=(0, 2), correct_motion=True
    )
    both = read_request(Source((path,), click=(3, 4), mask=mask), study)
    assert (both.clicks, both.outlines[0].voxel_count) == ((), LESION.sum())
    with pytest.raises(InputError, match=r"a\.nrrd has 8 slices"):
        read_request(Source((path,), click=(3, 4)), study)
    with pytest.raises(InputError, match=r"a\.nrrd: The point 16, 4, 0 lies outside"):
        read_request(Source((path,), click=(16, 4, 0)), study)
    with pytest.raises(InputError, match=r"gone\.png does not exist"):
        read_request(Source((path,), mask=tmp_path / "gone.png"), study)
