import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.sr.codedict import codes
from scipy.special import expit

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING
from breastcad.io import SeriesChoiceError, read_header, read_study
from sample_dicom import compress, item, mammogram, raw_mammogram, tomosynthesis, write_dicom
from sample_files import MAMMOGRAMS, edit, texture

GREY = texture((40, 33))
FACTOR = "EstimatedRadiographicMagnificationFactor"
DISTANCES = {"DistanceSourceToDetector": 660, "DistanceSourceToPatient": 330}


@pytest.mark.parametrize("kind", MAMMOGRAMS)
def test_a_mammogram_is_the_same_however_it_was_saved(kind, tmp_path, capfd):
    image = read_study(MAMMOGRAMS[kind](tmp_path, GREY, 0.08)).image
    assert np.array_equal(image.array, GREY[None])
    assert image.spacing_mm[:2] == pytest.approx((0.08, 0.08))
    assert image.array.flags.writeable
    image.require_spacing()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("imager", "pixel", "tags", "spacing", "source"),
    [
        ([0.1, 0.2], None, {}, (0.2, 0.1), "DICOM ImagerPixelSpacing"),
        (None, [0.1, 0.2], {}, (0.2, 0.1), "DICOM PixelSpacing"),
        (None, [0.1, 0.1], {FACTOR: 2}, (0.1, 0.1), "DICOM PixelSpacing"),
        ([0.1, 0.1], [0.09, 0.09], {FACTOR: 1.5}, (0.09, 0.09), "DICOM PixelSpacing"),
        ([0.1, 0.1], [0.2, 0.2], {"PixelSpacingCalibrationType": "FIDUCIAL"}, (0.2, 0.2), "DICOM PixelSpacing"),
        ([0.1, 0.1], [0.1, 0.1], {FACTOR: 2}, (0.05, 0.05), "DICOM ImagerPixelSpacing / magnification 2"),
        ([0.1, 0.1], [0.2, 0.2], {}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0.1, 0.1], [0.02, 0.02], {}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0.1, 0.1], [74, 46], {"PixelSpacingCalibrationType": "GEOMETRY"}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0.1, 0.1], None, {FACTOR: 0}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0.1, 0.1], None, {FACTOR: 40}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0.1, 0.1], None, DISTANCES, (0.05, 0.05), "DICOM ImagerPixelSpacing / magnification 2"),
        ([0.1, 0.1], None, DISTANCES | {FACTOR: 1}, (0.1, 0.1), "DICOM ImagerPixelSpacing"),
        ([0, 0], [0.1, 0.1], {}, (0.1, 0.1), "DICOM PixelSpacing"),
        ([0, 0], None, {}, (1, 1), UNKNOWN_SPACING),
        ([-0.1, -0.1], None, {}, (1, 1), UNKNOWN_SPACING),
        (None, [1, 1], {}, (1, 1), UNKNOWN_SPACING),
        (None, [1, 1], {"Modality": "OT"}, (1, 1), UNKNOWN_SPACING),
        (None, [74, 46], {}, (1, 1), UNKNOWN_SPACING),
    ],
)
def test_spacing_rules(imager, pixel, tags, spacing, source, tmp_path):
    path = mammogram(tmp_path / "a.dcm", GREY, None, ImagerPixelSpacing=imager, PixelSpacing=pixel, **tags)
    image = read_study(path).image
    assert (image.spacing_mm[:2], image.spacing_source) == (pytest.approx(spacing), source)
    assert image.size == (33, 40, 1)


def test_the_user_overrides_the_header(tmp_path):
    path = mammogram(tmp_path / "a.dcm", GREY)
    study = read_study(Source((path,), spacing_mm=(0.2, 0.3), side="R", view="mlo"))
    assert (study.image.spacing_mm[:2], study.image.spacing_source) == ((0.2, 0.3), "user")
    assert (study.side, study.view, study.dicom_files) == ("R", "MLO", ((path,),))


@pytest.mark.parametrize("inverted", [True, False])
@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless])
def test_a_raw_mammogram_becomes_its_attenuation(inverted, syntax, tmp_path):
    study = read_study(compress(raw_mammogram(tmp_path / "a.dcm", GREY / 100, inverted=inverted), syntax))
    assert np.allclose(study.image.array[0], GREY / 100, atol=1e-3)
    assert "FOR PROCESSING" in study.notes[0]


@pytest.mark.parametrize("inverted", [True, False])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_raw_mammogram_that_is_logarithmic_already_only_gets_its_polarity(inverted, sign, tmp_path):
    stored = 4095 - GREY.astype(int) if sign == 1 else GREY
    tags = {"PixelIntensityRelationship": "LOG", "PixelIntensityRelationshipSign": sign}
    path = mammogram(tmp_path / "a.dcm", stored, inverted=inverted, PresentationIntentType="FOR PROCESSING", **tags)
    assert np.array_equal(read_study(path).image.array[0], GREY)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_signed_12_bit_monochrome1(syntax, tmp_path):
    stored = 2047 - 16 * GREY.astype(np.int16)
    path = compress(mammogram(tmp_path / "a.dcm", stored, inverted=True, PixelRepresentation=1), syntax)
    assert np.array_equal(read_study(path).image.array[0], 16 * GREY.astype(int))


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("curve", ["sigmoid", "rescaled sigmoid", "table"])
def test_a_mammogram_is_read_as_it_is_displayed(curve, inverted, tmp_path):
    stored = 16 * GREY.astype(int)
    if curve == "table":
        table = item(LUTDescriptor=[4096, 0, 16])
        table.add_new("LUTData", "OW", np.round((np.arange(4096) / 4095) ** 2 * 65535).astype("<u2").tobytes())
        tags, shown = {"VOILUTSequence": [table]}, (stored / 4095) ** 2
    elif curve == "rescaled sigmoid" and not inverted:
        tags = {"WindowCenter": 3000, "WindowWidth": 1000, "RescaleSlope": 2, "RescaleIntercept": -1000}
        shown = expit((stored - 2000) / 125)
    else:
        tags, shown = {"WindowCenter": [1500, 9], "WindowWidth": [500, 9]}, expit((stored - 1500) / 125)
    study = read_study(mammogram(tmp_path / "a.dcm", stored, inverted=inverted, VOILUTFunction="SIGMOID", **tags))
    assert np.allclose(study.image.array[0] / 65535, 1 - shown if inverted else shown, atol=1e-3)
    assert "as they are displayed" in study.notes[0]


def test_a_broken_curve_is_passed_over(tmp_path):
    path = mammogram(tmp_path / "a.dcm", GREY, WindowCenter=99, WindowWidth=0, VOILUTFunction="SIGMOID")
    assert np.array_equal(read_study(path).image.array[0], GREY)


def test_a_straight_window_is_not_applied_and_polarity_tags_may_disagree(tmp_path):
    study = read_study(
        mammogram(tmp_path / "a.dcm", GREY, WindowCenter=99, WindowWidth=9, PresentationLUTShape="INVERSE")
    )
    assert np.array_equal(study.image.array[0], GREY)
    assert study.polarity == "disputed"


def test_tomosynthesis_keeps_the_order_of_frames_that_run_against_their_normal(tmp_path):
    volume = texture((5, 20, 16), 1000)
    dataset = pydicom.dcmread(tomosynthesis(tmp_path / "a.dcm", volume))
    dataset.PerFrameFunctionalGroupsSequence = list(dataset.PerFrameFunctionalGroupsSequence)[::-1]
    dataset.save_as(tmp_path / "a.dcm")
    image = read_study(tmp_path / "a.dcm").image
    assert np.array_equal(image.array, volume)
    assert np.allclose(image.to_physical((0, 0, 1)), (0, 0, 3))


def test_a_header_gives_pixels_loaded_elsewhere_the_same_meaning(tmp_path):
    path = edit(raw_mammogram(tmp_path / "a.dcm", GREY / 100), PixelSpacing=[0.08, 0.09])
    loaded = sitk.ReadImage(path)
    image = read_header(path).image(sitk.GetArrayFromImage(loaded))
    expected = read_study(path).image
    assert np.array_equal(image.array, expected.array)
    assert image.has_grid_of(expected)
    assert image.spacing_source == expected.spacing_source == "DICOM PixelSpacing"


@pytest.mark.parametrize(
    ("view", "concept"),
    [
        ("CC", "CranioCaudal"),
        ("MLO", "MedioLateralObliqueProjection"),
        ("ML", "MedioLateralProjection"),
        ("LM", "LateroMedial"),
        ("LMO", "LateroMedialOblique"),
        ("FB", "CaudoCranial"),
        ("SIO", "SuperolateralToInferomedialOblique"),
        ("XCCL", "CranioCaudalExaggeratedLaterally"),
        ("XCCM", "CranioCaudalExaggeratedMedially"),
    ],
)
def test_view_codes(view, concept, tmp_path):
    code = item(CodeValue=getattr(codes.cid4014, concept).value)
    assert read_header(mammogram(tmp_path / "a.dcm", GREY, ViewPosition="", ViewCodeSequence=[code])).view == view


@pytest.mark.parametrize(("description", "view"), [("R MLO", "MLO"), ("LCC Tomo", "CC"), ("Accession", None)])
def test_a_view_that_only_the_description_names(description, view, tmp_path):
    assert read_header(mammogram(tmp_path / "a.dcm", GREY, ViewPosition="", SeriesDescription=description)).view == view


def test_tomosynthesis_is_a_stack(tmp_path):
    volume = texture((5, 20, 16), 1000)
    study = read_study(tomosynthesis(tmp_path / "a.dcm", volume))
    assert np.array_equal(study.image.array, volume)
    assert (study.image.spacing_mm, study.side, study.view) == (pytest.approx((0.1, 0.1, 1)), "R", "MLO")


@pytest.mark.parametrize(("tags", "spacing"), [({}, None), ({"SpacingBetweenSlices": 4}, (0.5, 0.5, 4))])
def test_slices_with_no_position_follow_their_numbers(tags, spacing, tmp_path):
    volume = texture((11, 6, 8))
    for z, pixels in enumerate(volume):
        tags |= {"Modality": "OT", "InstanceNumber": z + 1, "PixelSpacing": [0.5, 0.5]}
        write_dicom(tmp_path / f"{z}.dcm", pixels, uid.SecondaryCaptureImageStorage, **tags)
    assert np.array_equal(read_study(tmp_path).image.array, volume)
    assert (read_header(tmp_path).spacing_mm, read_header(tmp_path).oriented) == (spacing, False)
    (tmp_path / "4.dcm").unlink()
    with pytest.raises(InputError, match=r"missing or doubled: .*3\.dcm and .*5\.dcm"):
        read_study(tmp_path)


def test_a_folder_of_views_offers_them_and_prefers_processed_to_raw(tmp_path):
    mammogram(tmp_path / "cc.dcm", GREY, SeriesNumber=1)
    edit(raw_mammogram(tmp_path / "raw.dcm", GREY / 100), SeriesNumber=2)
    assert np.array_equal(read_study(tmp_path).image.array[0], GREY)
    mammogram(tmp_path / "mlo.dcm", GREY, SeriesNumber=1, ViewPosition="MLO")
    with pytest.raises(SeriesChoiceError, match=r"1-1 \(L CC, 33 x 40 x 1\) or 1-2 \(L MLO"):
        read_study(tmp_path)
    assert read_study(Source((tmp_path,), series="1-2")).view == "MLO"


@pytest.mark.parametrize(
    ("name", "size", "spacing", "side", "view"),
    [
        ("MG1_J2KI.dcm", (3064, 4664, 1), None, "L", "MLO"),
        ("00694_RIGHT_MLO_1.dcm", (428, 431, 1), None, "R", "MLO"),
        ("MG_Explicit_Little.dcm", (512, 512, 1), (0.25, 0.25, 1), "R", "CC"),
        ("MG-Im-GE_Seno_1_ForProcessing.dcm", (2, 1, 1), (0.094090909, 0.094090909, 1), "L", "CC"),
    ],
)
def test_real_mammograms(name, size, spacing, side, view, data):
    path = data / "mammo-dicom" / name
    study, header = read_study(path), read_header(path)
    assert (study.image.size, header.spacing_mm, study.side, study.view) == (size, spacing, side, view)
    assert (header.raw is not None) == ("ForProcessing" in name)
