"""A file, however it was saved, gives the findings of the clean one; a bad one gives one sentence and nothing else.

The readers' own tests show that each way of saving gives the same pixels, so a few stand for the rest here.
"""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid
from scipy.spatial.transform import Rotation

from breastcad.cli import main
from breastcad.ctlm import phantom as ctlm_phantom
from breastcad.image import Image
from breastcad.mammo.phantom import SPACING_MM, phantom_case
from breastcad.mri.phantom import MASSES, make_phantom
from sample_dicom import compress, mammogram, raw_mammogram, tomosynthesis
from sample_files import DCE, MAMMOGRAMS, PICTURES, REFUSED, STACKS, itk_image, picture, save


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a command, check that no output names the patient, and give the findings."""

    def findings(command, paths, *options):
        out = tmp_path_factory.mktemp("out")
        images = [paths] if isinstance(paths, Path) else paths
        assert main([command, *map(str, images), *map(str, options), "--no-dicom", "--out", str(out)]) == 0
        assert not any(b"secret" in path.read_bytes().lower() for path in out.glob("*.[jc]s*"))
        assert "Secretname" not in (out / "report.html").read_text(encoding="utf-8")
        return json.loads((out / "result.json").read_bytes())["findings"]

    return findings


def listed(values):
    return ",".join(f"{value:g}" for value in values)


def assert_same(findings, expected, fields=("score", "x", "y", "z"), **tolerance):
    assert len(findings) == len(expected) > 0
    for found, wanted in zip(findings, expected, strict=True):
        for name in fields:
            is_number = isinstance(wanted[name], float)
            assert found[name] == (
                pytest.approx(wanted[name], **tolerance or {"abs": 1e-3}) if is_number else wanted[name]
            )


CASE = phantom_case(seed=1, malignant=True, diameter_mm=12)
GREY = (CASE.study.image.array[0, 20:-20, :] >> 4).astype(np.uint8)
CLICK = (CASE.click[0], CASE.click[1] - 20)
AT = ("--at", listed(CLICK), "--view", "CC")


@pytest.fixture(scope="module")
def clean_mammo(run, tmp_path_factory):
    return run("mammo", picture(tmp_path_factory.mktemp("clean") / "a.png", GREY), *AT, "--spacing", SPACING_MM)


@pytest.mark.parametrize("kind", ["magnified", "MONOCHROME1, JPEG Lossless", "accents and Chinese"])
def test_mammo_dicom(kind, run, clean_mammo, tmp_path):
    assert_same(run("mammo", MAMMOGRAMS[kind](tmp_path, GREY, SPACING_MM), *AT), clean_mammo)


@pytest.mark.parametrize("kind", ["PNG with a dpi", "DICOM with no spacing"])
def test_mammo_pictures_ask_for_their_spacing(kind, run, clean_mammo, tmp_path, capsys):
    path = PICTURES[kind](tmp_path, GREY)
    assert main(["mammo", str(path), *AT, "--out", str(tmp_path / "out")]) == 2
    assert "--spacing" in capsys.readouterr().err
    assert_same(run("mammo", path, *AT, "--spacing", SPACING_MM), clean_mammo)


def test_mammo_raw(run, clean_mammo, tmp_path):
    path = raw_mammogram(tmp_path / "a.dcm", GREY / 100, SPACING_MM)
    findings = run("mammo", path, *AT)
    assert_same(findings, clean_mammo, ("score",), abs=0.02)
    assert_same(findings, clean_mammo, ("x", "y"), abs=0.5)


@pytest.mark.parametrize("signed", [False, True], ids=["in a 16-bit JPEG 2000 stream", "signed"])
def test_mammo_monochrome1_that_is_inverted_with_an_offset(signed, run, clean_mammo, tmp_path):
    tags = {"PixelRepresentation": 1, "BitsStored": 16, "HighBit": 15} if signed else {}
    path = mammogram(tmp_path / "a.dcm", 4095 - GREY.astype(int), SPACING_MM, inverted=True, **tags)
    assert_same(run("mammo", path if signed else compress(path, uid.JPEG2000Lossless), *AT), clean_mammo, abs=0.01)


def test_mammo_unequal_spacing_is_not_swapped(run, clean_mammo, tmp_path):
    tall = np.repeat(GREY, 2, axis=0)
    path = mammogram(tmp_path / "a.dcm", tall, None, ImagerPixelSpacing=[SPACING_MM / 2, SPACING_MM])
    findings = run("mammo", path, "--at", listed((CLICK[0], 2 * CLICK[1] + 0.5)))
    assert_same(findings, clean_mammo, ["score", "diameter_mm"], rel=0.05, abs=0.05)


def test_mammo_tomosynthesis_scores_the_clicked_slice(run, clean_mammo, tmp_path):
    path = tomosynthesis(tmp_path / "a.dcm", np.stack([GREY[::-1] // 2, GREY]), SPACING_MM)
    assert main(["mammo", str(path), *AT, "--out", str(tmp_path / "out")]) == 2
    findings = run("mammo", path, "--at", listed((*CLICK, 1)), "--view", "CC")
    assert_same(findings, [clean_mammo[0] | {"z": 1}])


def test_mammo_a_table_from_a_european_excel(clean_mammo, tmp_path):
    picture(tmp_path / "é 1.png", GREY)
    row = f"007;É 1.PNG;cc;{CLICK[0]};{CLICK[1]};{SPACING_MM}".replace(".", ",").replace(",PNG", ".PNG")
    text = f"Our cases\r\n\r\nPatient;Image;View;X;Y;Spacing (mm)\r\n{row}\r\n"
    (tmp_path / "cases.csv").write_bytes(text.encode("utf-8-sig"))
    assert main(["batch", "mammo", str(tmp_path / "cases.csv"), "--jobs", "1", "--out", str(tmp_path / "out")]) == 0
    (line,) = csv.DictReader((tmp_path / "out" / "findings.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (line["patient"], float(line["score"])) == ("007", pytest.approx(clean_mammo[0]["score"], abs=1e-3))


KINETICS = ("score", "x", "y", "z", "volume_mm3")
ANATOMY = ("score", "side", "clock", "volume_mm3", "diameter_mm")


@pytest.fixture(scope="module")
def whole():
    return [
        phase.with_array(phase.array.astype(np.uint16)) for phase in make_phantom(spacing_mm=(2, 2, 3)).study.phases
    ]


@pytest.fixture(scope="module")
def crop(whole):
    x, y, z = np.round(whole[0].to_index(MASSES[0].centre_mm)).astype(int)
    return [phase.crop(np.s_[z - 6 : z + 7, y - 12 : y + 13, x - 13 : x + 14]) for phase in whole]


@pytest.fixture(scope="module")
def clean_mri(run, crop, tmp_path_factory):
    return run("mri", DCE["a file each"](tmp_path_factory.mktemp("clean"), crop), "--at", "16,12,6")


@pytest.mark.parametrize("kind", ["whole examination", "enhanced multi-frame", "MultiVolume NRRD"])
def test_mri_phases(kind, run, crop, clean_mri, tmp_path):
    findings = run("mri", DCE[kind](tmp_path, crop), "--at", "16,12,6")
    assert_same(findings, clean_mri, KINETICS)
    assert findings[0]["worst_curve"] == "washout"


def test_mri_phase_files_in_the_order_of_their_names(run, crop, clean_mri, tmp_path):
    paths = sorted(save(tmp_path / f"{name}.nii", x) for name, x in zip(("pre", "post1", "post2"), crop, strict=True))
    for options in [(), ("--phases", "2,0,1")]:
        assert_same(run("mri", paths, "--at", "16,12,6", *options), clean_mri, (*KINETICS, "pe_percent", "worst_curve"))


@pytest.fixture(scope="module")
def axial(run, whole, tmp_path_factory):
    return run("mri", DCE["4D NIfTI"](tmp_path_factory.mktemp("axial"), whole))


def test_mri_sagittal_and_left_handed(run, whole, axial, tmp_path):
    paths = [save(tmp_path / f"{n}.nrrd", sitk.DICOMOrient(itk_image(phase), "PIL")) for n, phase in enumerate(whole)]
    assert_same(run("mri", paths), axial, ANATOMY, rel=0.03)


def test_mri_oblique_and_sheared(run, whole, axial, tmp_path):
    tilt = np.eye(4)
    tilt[:3, :3] = Rotation.from_euler("xz", (5, -4), degrees=True).as_matrix() + np.diag([0.01], 2)
    tilted = [replace(phase, affine=tilt @ phase.affine) for phase in whole]
    assert_same(run("mri", DCE["vector NRRD"](tmp_path, tilted)), axial, ("score", "side", "volume_mm3"), rel=0.05)


def test_mri_a_mask_on_another_grid(run, crop, tmp_path):
    paths = DCE["a file each"](tmp_path, crop)
    z, y, x = np.indices(crop[0].array.shape)
    ball = itk_image(crop[0].with_array(255 * (np.hypot(np.hypot(x - 13, y - 12), 1.5 * (z - 6)) < 5).astype("u1")))
    expected = run("mri", paths, "--mask", save(tmp_path / "same.nrrd", ball))
    other = save(tmp_path / "other.nii.gz", sitk.DICOMOrient(ball[2:, 3:, 1:], "PIR"))
    assert_same(run("mri", paths, "--mask", other), expected)


@pytest.fixture(scope="module")
def volume():
    whole = ctlm_phantom.demo_studies()[0][0].image
    return Image.from_array(whole.array[::2, ::2, ::2], np.multiply(whole.spacing_mm, 2))


@pytest.fixture(scope="module")
def clean_ctlm(run, volume, tmp_path_factory):
    return run("ctlm", save(tmp_path_factory.mktemp("clean") / "a.nrrd", volume))


def test_ctlm_pictures_are_scored_with_no_clock_position(run, volume, clean_ctlm, tmp_path):
    findings = run("ctlm", STACKS["stray files"](tmp_path, volume.array), "--spacing", listed(volume.spacing_mm))
    assert_same(findings, clean_ctlm)
    assert not any(finding.get("clock") for finding in findings)


def test_ctlm_with_side_and_axes_they_have_one(run, volume, clean_ctlm, tmp_path):
    path = STACKS["green slices"](tmp_path, volume.array)
    findings = run("ctlm", path, "--spacing", listed(volume.spacing_mm), "--side", "R", "--axes", "LIA")
    assert_same(findings, clean_ctlm)
    assert findings[0]["clock"] in range(1, 13)


@pytest.mark.parametrize(("command", "kind"), [("mammo", "truncated PNG"), ("mri", "huge NRRD"), ("ctlm", "missing")])
def test_a_bad_file_is_refused_in_one_sentence_with_no_output(command, kind, tmp_path, capsys):
    write, cause = REFUSED[kind]
    path = write(tmp_path)
    before = set(tmp_path.iterdir())
    assert main([command, str(path), "--at", "5,5,0", "--out", str(tmp_path / "out")]) == 2
    printed = capsys.readouterr()
    (sentence,) = printed.err.splitlines()
    assert sentence.startswith(f"breastcad: {path}")
    assert cause in sentence.replace(str(path), "")
    assert (printed.out, set(tmp_path.iterdir())) == ("", before)
