import json
import shutil
import subprocess
from dataclasses import replace

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.sr.codedict import codes
from skimage.draw import polygon2mask

import sample_dicom
from breastcad.cases import Source
from breastcad.features.declaration import Feature
from breastcad.image import Region
from breastcad.io import read_mask, read_study
from breastcad.report.writing import RESULT_FILES, write_result
from sample_examinations import two_slabs
from sample_files import edit, placed, texture
from sample_results import analysis, block, finding, result

FLAT = texture((61, 47), 4095)
PHASES = [placed(texture((6, 40, 32), 4095, seed), axes="PIR") for seed in range(3)]
IN_FLAT, IN_VOLUME = block((0, 20, 9)), block((1, 20, 9), (3, 5, 8))


def mammogram(folder, name="cc.dcm", spacing_mm=None, **tags):
    return read_study(Source((sample_dicom.mammogram(folder / name, FLAT, **tags),), spacing_mm))


def one_series(folder, **tags):
    for number, phase in enumerate(PHASES):
        sample_dicom.mr_series(folder, phase, 5, 1 + 6 * number, TemporalPositionIdentifier=number + 1, **tags)
    return read_study(folder)


def series_each(folder, phases=PHASES):
    for number, phase in enumerate(phases):
        sample_dicom.mr_series(folder, phase, 5 + number, AcquisitionTime=sample_dicom.clock(number))
    return read_study(folder)


def bare_capture(folder):
    absent = dict.fromkeys([*sample_dicom.IDENTIFIERS, "PatientSex", "StudyID", "StudyDate", "AccessionNumber"])
    path = sample_dicom.write_dicom(folder / "bare.dcm", FLAT, uid.SecondaryCaptureImageStorage)
    edit(path, **absent)
    return read_study(Source((path,), (0.2,)))


STUDIES = {
    "mammogram": mammogram,
    "mammogram with the user's spacing": lambda folder: mammogram(folder, spacing_mm=(0.07, 0.09), imager_mm=None),
    "mammogram with a frame of reference and no position": lambda folder: mammogram(
        folder, FrameOfReferenceUID="2.25.7"
    ),
    "mammogram with its view for an orientation": lambda folder: mammogram(folder, PatientOrientation="MLO"),
    "capture with no patient": bare_capture,
    "tomosynthesis": lambda folder: read_study(sample_dicom.tomosynthesis(folder / "t.dcm", PHASES[0].array)),
    "phases in one series": one_series,
    "series with no frame of reference": lambda folder: one_series(folder, FrameOfReferenceUID=None),
    "a series for each phase": series_each,
    "enhanced multi-frame": lambda folder: read_study(sample_dicom.enhanced_mr(folder / "e.dcm", PHASES)),
}


def exported(study, folder, *regions):
    """Scores the second phase, if there is one."""
    regions = regions or [IN_VOLUME if study.image.size[2] > 1 else IN_FLAT]
    findings = [finding(region, 3 - number) for number, region in enumerate(regions)]
    scored = analysis(study, *findings, shown_phase=min(1, len(study.phases) - 1))
    assert write_result(folder, result(scored)) == ()
    return scored


def source_pixels(study):
    """The stored pixels of every frame, by UID and frame number."""
    datasets = [pydicom.dcmread(path) for path in {path for phase in study.dicom_files for path in phase}]
    return {
        (dataset.SOPInstanceUID, number): pixels
        for dataset in datasets
        for number, pixels in enumerate(dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns), start=1)
    }


def assert_lies_on_its_sources(scored, folder):
    """With pydicom alone: each frame holds the mask of the slice whose pixels its source frame holds."""
    dataset, sources = pydicom.dcmread(folder / "segmentation.dcm"), source_pixels(scored.study)
    masks = np.zeros((len(scored.findings), *scored.shown.array.shape), bool)
    frames = dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)
    for groups, mask in zip(dataset.PerFrameFunctionalGroupsSequence, frames, strict=True):
        (source,) = groups.DerivationImageSequence[0].SourceImageSequence
        pixels = sources[source.ReferencedSOPInstanceUID, source.get("ReferencedFrameNumber", 1)]
        (z,) = [z for z, plane in enumerate(scored.shown.array) if np.array_equal(plane, pixels)]
        masks[groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber - 1, z] = mask
    assert np.array_equal(masks, [each.region.on_grid(scored.shown) for each in scored.findings])


def assert_reads_back(scored, folder):
    for rank, each in enumerate(scored.findings, start=1):
        region = read_mask(folder / "segmentation.dcm", scored.shown, f"Finding {rank}")
        assert (region.corner, region.mask.tolist()) == (each.region.corner, each.region.mask.tolist())


def validator_errors(folder):
    if not shutil.which("dciodvfy"):
        pytest.skip("needs the DICOM validator dciodvfy: install dicom3tools")
    runs = [subprocess.run(["dciodvfy", path], capture_output=True, errors="replace") for path in folder.glob("*.dcm")]
    assert len(runs) >= 3
    return [line for run in runs for line in run.stderr.splitlines() if line.startswith("Error")]


@pytest.fixture(scope="module", params=STUDIES)
def export(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    return exported(STUDIES[request.param](folder / "in"), folder / "out"), folder / "out"


def test_masks_lie_on_the_frames_of_the_scored_phase(export):
    assert_lies_on_its_sources(*export)


def test_masks_read_back_onto_the_source_grid(export):
    assert_reads_back(*export)


def test_the_validator_finds_no_error(export):
    assert validator_errors(export[1]) == []


def dcmqi(program, path, *options):
    if not shutil.which(program):
        pytest.skip("needs dcmqi, with which Slicer reads these files")
    run = subprocess.run([program, "--inputDICOM", path, *options], capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stderr


def test_slicers_reader_opens_the_segmentation(export, tmp_path):
    scored, folder = export
    dcmqi("segimage2itkimage", folder / "segmentation.dcm", "--outputDirectory", tmp_path, "--mergeSegments")
    read = Region.from_mask(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "1.nrrd")))
    region = scored.findings[0].region
    assert (read.corner[1:], read.voxel_count) == (region.corner[1:], region.voxel_count)


def test_slicers_table_has_each_value_under_its_own_heading(tmp_path):
    regions = IN_VOLUME, block((5, 2, 2)), block((0, 2, 20))
    sizes = [{"clock": 3, "diameter_mm": 11, "volume_mm3": 700}, {"volume_mm3": 80}, {"diameter_mm": 13}]
    findings = [
        finding(region, 3 - n, measurements=own) for n, (region, own) in enumerate(zip(regions, sizes, strict=True))
    ]
    made = result(analysis(series_each(tmp_path / "in"), *findings[:2], replace(findings[2], features={})))
    declared = tuple(Feature(name, name, "size", "mm", "") for name in sizes[0])
    write_result(tmp_path / "out", replace(made, modality=replace(made.modality, measurements=declared)))
    dcmqi("tid1500reader", tmp_path / "out/measurements.dcm", "--outputMetadata", tmp_path / "read.json")
    groups = json.loads((tmp_path / "read.json").read_bytes())["Measurements"]
    headings, *others = (
        [item["quantity"]["CodeValue"] for item in each.get("measurementItems", [])] for each in groups
    )
    assert others == [headings[: len(row)] for row in others]
    assert "score" in others[0]


def test_outlines_in_the_presentation_state_and_the_report_enclose_the_mask(export):
    scored, folder = export
    region, sources = scored.findings[0].region, source_pixels(scored.study)
    marks = pydicom.dcmread(folder / "presentation.dcm").GraphicAnnotationSequence
    drawn = np.zeros(scored.shown.array.shape, bool)
    for mark in marks:
        (source,), (line,) = mark.ReferencedImageSequence, mark.GraphicObjectSequence
        pixels = sources[source.ReferencedSOPInstanceUID, source.get("ReferencedFrameNumber", 1)]
        (z,) = [z for z, plane in enumerate(scored.shown.array) if np.array_equal(plane, pixels)]
        drawn[z] = polygon2mask(pixels.shape, np.reshape(line.GraphicData, (-1, 2))[:, ::-1] - 0.5)
        assert mark.TextObjectSequence[0].UnformattedTextValue.startswith("Finding 1")
    assert np.array_equal(drawn, region.on_grid(scored.shown))
    in_report = [
        each.value for each in pydicom.dcmread(folder / "measurements.dcm").iterall() if each.keyword == "GraphicData"
    ]
    assert in_report == [mark.GraphicObjectSequence[0].GraphicData for mark in marks]


def test_a_presentation_state_shows_a_negative_as_its_own_header_does(tmp_path):
    tags = {"PhotometricInterpretation": "MONOCHROME1", "WindowCenter": [900, 5], "WindowWidth": [1200, 7]}
    exported(mammogram(tmp_path, **tags), tmp_path / "out")
    state = pydicom.dcmread(tmp_path / "out/presentation.dcm")
    (window,) = state.SoftcopyVOILUTSequence
    assert (state.PresentationLUTShape, window.WindowCenter, window.WindowWidth) == ("INVERSE", 900, 1200)
    assert validator_errors(tmp_path / "out") == []


def test_the_report_refers_to_the_segment_and_its_sources(export):
    outlines, report = hd.seg.segread(export[1] / "segmentation.dcm"), hd.sr.srread(export[1] / "measurements.dcm")
    (group,) = report.content.get_volumetric_roi_measurement_groups()
    segment = group.referenced_segment
    assert (segment.referenced_sop_instance_uid, segment.referenced_segment_numbers) == (outlines.SOPInstanceUID, [1])
    assert group.tracking_uid == outlines.SegmentSequence[0].TrackingUID
    sources = {image.referenced_sop_instance_uid for image in segment.source_images_for_segmentation}
    assert sources == {
        groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID
        for groups in outlines.PerFrameFunctionalGroupsSequence
    }
    assert {uids[2] for uids in report.get_evidence()} == {outlines.SOPInstanceUID, *sources}


@pytest.mark.parametrize("name", ["mammo-dicom/MG1_J2KI.dcm", "mri-studies/nact-06"])
def test_real_headers(data, tmp_path, name):
    study = read_study(Source((data / name,), (0.05,) if "MG1" in name else None))
    scored = exported(study, tmp_path)
    assert_reads_back(scored, tmp_path)
    if len(study.phases) > 1:
        assert_lies_on_its_sources(scored, tmp_path)
    assert validator_errors(tmp_path) == []


@pytest.mark.parametrize("second", [block((2, 22, 12), (3, 5, 8)), block((5, 2, 2))], ids=["overlapping", "apart"])
def test_several_findings(tmp_path, second):
    scored = exported(series_each(tmp_path / "in"), tmp_path / "out", IN_VOLUME, second)
    assert_lies_on_its_sources(scored, tmp_path / "out")
    assert_reads_back(scored, tmp_path / "out")
    assert validator_errors(tmp_path / "out") == []


def test_two_slabs_with_a_finding_in_each(tmp_path):
    study = read_study(two_slabs(tmp_path / "in", PHASES[:2], lambda array: array + 1))
    scored = exported(study, tmp_path / "out", IN_VOLUME, block((13, 4, 3), (2, 5, 8)))
    assert_lies_on_its_sources(scored, tmp_path / "out")
    assert_reads_back(scored, tmp_path / "out")
    assert validator_errors(tmp_path / "out") == []


def test_a_resampled_phase_gives_way_to_the_first(tmp_path):
    moved = replace(PHASES[1], affine=PHASES[1].affine + np.eye(4, k=3) * 0.4)
    scored = exported(series_each(tmp_path / "in", [PHASES[0], moved]), tmp_path / "out")
    assert_lies_on_its_sources(replace(scored, shown=scored.study.image), tmp_path / "out")


def test_a_volume_keeps_its_headers_geometry_under_the_users_spacing(tmp_path):
    true = series_each(tmp_path / "in")
    scored = exported(read_study(Source((tmp_path / "in",), (1, 1, 5))), tmp_path / "out")
    assert_reads_back(replace(scored, shown=true.image), tmp_path / "out")


def test_two_views_of_one_lesion(tmp_path):
    views = [mammogram(tmp_path, "cc.dcm"), mammogram(tmp_path, "mlo.dcm", ViewPosition="MLO", SeriesNumber=2)]
    scored = [analysis(view, finding(IN_FLAT, level, lesion="Mass")) for level, view in enumerate(views)]
    write_result(tmp_path / "out", result(*scored, modality="mammo"))
    scores, tracking_uids = [each.findings[0].score.value for each in scored], set()
    for suffix, view, score in zip(("", "-2"), views, scores, strict=True):
        outlines = hd.seg.segread(tmp_path / f"out/segmentation{suffix}.dcm")
        assert outlines.get_source_image_uids()[0][2] == pydicom.dcmread(view.dicom_files[0][0]).SOPInstanceUID
        (region,) = outlines.SegmentSequence[0].AnatomicRegionSequence
        assert (region.CodeValue, region.AnatomicRegionModifierSequence[0].CodeValue) == ("76752008", "7771000")
        report = hd.sr.srread(tmp_path / f"out/measurements{suffix}.dcm")
        (group,) = report.content.get_volumetric_roi_measurement_groups(finding_type=codes.SCT.Mass)
        assert group.finding_sites[0].laterality == codes.SCT.Left
        values = {each.name.value: each.value for each in group.get_measurements()}
        assert values[codes.SCT.LongAxis.value] == 12.5
        assert (values["score"], values["fused_score"]) == pytest.approx((score, np.mean(scores)))
        tracking_uids.add(group.tracking_uid)
    assert len(tracking_uids) == 1
    assert validator_errors(tmp_path / "out") == []


def test_the_patient_is_kept_as_it_is_and_never_logged(tmp_path, caplog, recwarn):
    tags = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Secrétname", "PatientComments": "SECRET"}
    exported(mammogram(tmp_path, **tags), tmp_path / "out")
    for name in ("segmentation.dcm", "measurements.dcm"):
        dataset = pydicom.dcmread(tmp_path / "out" / name)
        assert (dataset.PatientName, dataset.PatientID) == ("Secrétname", sample_dicom.IDENTIFIERS["PatientID"])
        assert "PatientComments" not in dataset
    assert "Secr" not in caplog.text + "".join(str(warning.message) for warning in recwarn)


def test_any_name_makes_a_valid_label(tmp_path):
    named = finding(IN_FLAT, lesion="左乳\\a\n" + "é" * 80, measurements={"side": "R"})
    assert write_result(tmp_path / "out", result(analysis(mammogram(tmp_path), named), data="x\ty" * 500)) == ()
    segment = pydicom.dcmread(tmp_path / "out/segmentation.dcm").SegmentSequence[0]
    assert segment.SegmentLabel == "左乳/a " + "é" * 27
    assert segment.AnatomicRegionSequence[0].AnatomicRegionModifierSequence[0].CodeMeaning == "Right"
    assert validator_errors(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: edit(path, StudyInstanceUID=None), "no StudyInstanceUID"),
        (lambda path: sample_dicom.mammogram(path, FLAT[1:]), "no longer has the size"),
        (lambda path: path.unlink(), "files are gone"),
    ],
)
def test_a_failed_export_costs_nothing_else(tmp_path, spoil, reason):
    study = mammogram(tmp_path, "Secretname.dcm")
    spoil(tmp_path / "Secretname.dcm")
    (note,) = write_result(tmp_path / "out", result(analysis(study, finding(IN_FLAT))))
    assert reason in note
    assert "Secretname" not in note
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(RESULT_FILES)
    assert json.loads((tmp_path / "out/result.json").read_bytes())["notes"] == [note]
    assert reason in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_it_can_be_turned_off(tmp_path):
    write_result(tmp_path / "out", result(analysis(mammogram(tmp_path), finding(IN_FLAT))), dicom=False)
    assert not list((tmp_path / "out").glob("*.dcm"))


def test_a_malformed_birth_date_is_copied_and_never_logged(tmp_path, caplog, recwarn):
    path = sample_dicom.mammogram(tmp_path / "cc.dcm", FLAT, PatientSex="X")
    path.write_bytes(path.read_bytes().replace(b"19610203", b"3.2.1961"))
    exported(read_study(path), tmp_path / "out")
    assert "1961" not in caplog.text + "".join(str(warning.message) for warning in recwarn)
    assert b"3.2.1961" in (tmp_path / "out/segmentation.dcm").read_bytes()
