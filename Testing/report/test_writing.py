import csv
import errno
import json
import subprocess
import sys
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.special import expit

import sample_dicom
from breastcad import DISCLAIMER
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.image import Region, Study
from breastcad.io import read_mask, read_study
from breastcad.report.writing import RESULT_FILES, write_result
from breastcad.scoring import Reading
from sample_files import placed, texture
from sample_results import analysis, block, finding, result

VOLUME = placed(texture((9, 40, 32), 4095))
FLAT = placed(texture((40, 32), 4095))
LESION, OTHER = block((1, 20, 9), (3, 5, 8)), block((5, 3, 20), (2, 4, 4))
MISS = Finding(Region.from_mask(np.zeros((1, 1))), "click", (2.0, 3.0, 4.0), problem="Nothing enhances here.")


def study_result():
    """A suspicious finding, a harmless one and a click that found nothing, in a study of two phases."""
    findings = MISS, finding(OTHER, -1, "search", confidence=0.5), finding(LESION, curve=(0.0, 120.0))
    study = Study((VOLUME, VOLUME), (0.0, 90.0), notes=("Read series 5.",))
    return result(analysis(study, *findings, breast=block((0, 0, 0), (9, 30, 30))))


def two_views(name="Mass"):
    views = [(Study((FLAT,), side="L", view=view), level) for view, level in (("CC", 2), ("MLO", 0))]
    scored = [analysis(study, finding(block((0, 9, 9 + level)), level, lesion=name)) for study, level in views]
    return result(*scored, modality="mammo")


def record(folder):
    return json.loads((folder / "result.json").read_bytes())


def table(folder):
    with (folder / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    write_result(folder, study_result())
    return folder


def test_findings_are_listed_by_rank_with_their_place(written):
    assert set(contents(written)) == {*RESULT_FILES, "breast.nrrd"}
    first, second, missed = record(written)["findings"]
    assert [(each["rank"], each["suspicious"]) for each in (first, second, missed)] == [
        (1, True),
        (2, False),
        (3, None),
    ]
    centre = np.argwhere(LESION.on_grid(VOLUME)).mean(axis=0)[::-1]
    assert [first[axis] for axis in "xyz"] == pytest.approx(centre)
    assert first["position_lps_mm"] == pytest.approx(centre * (0.7, 0.9, 2.0) + (-61.5, -40.25, 17.0))
    assert (missed["score"], missed["x"], missed["error"]) == (None, None, "Nothing enhances here.")


def test_the_reasons_add_up_to_the_score(written):
    first = record(written)["findings"][0]
    pushes = [part["push"] for group in first["explanation"]["groups"] for part in group["contributions"]]
    assert expit(first["explanation"]["baseline"] + sum(pushes)) == pytest.approx(first["score"])


def test_the_table_says_what_the_record_says(written):
    rows = table(written)
    assert list(rows[0])[:11] == "image view lesion rank score fused_score suspicious x y z error".split()  # noqa: SIM905
    assert [row["suspicious"] for row in rows] == ["true", "false", ""]
    for column in ("score", "score_low", "x", "diameter_mm", "f0"):
        assert float(rows[0][column]) == pytest.approx(record(written)["findings"][0][column], rel=1e-5)


def test_the_format_is_that_of_the_saved_result(written):
    """Programs read these files, so a key that goes or changes its type needs a new format version."""

    def shape(value, saved):
        if isinstance(saved, dict):
            return {key: shape(value[key], item) for key, item in saved.items()}
        return [shape(*pair) for pair in zip(value, saved, strict=True)] if isinstance(saved, list) else type(value)

    saved, new = json.loads(Path(__file__).with_name("result-1.json").read_bytes()), record(written)
    assert new["format_version"] == saved["format_version"]
    assert shape(new, saved) == shape(saved, saved)


def test_segments_are_named_coloured_and_read_back(written):
    path = written / "segmentation.seg.nrrd"
    header = sitk.ReadImage(path)
    assert [header.GetMetaData(f"Segment{n}_Name") for n in range(3)] == ["Finding 1", "Finding 2", "Breast"]
    (red, _, blue), (less_red, _, more_blue) = (
        map(float, header.GetMetaData(f"Segment{n}_Color").split()) for n in range(2)
    )
    assert red > blue
    assert less_red < more_blue
    assert np.array_equal(read_mask(path, VOLUME, "Finding 1").on_grid(VOLUME), LESION.on_grid(VOLUME))


def test_the_page_is_whole_by_itself(written):
    page, score = Page(written), record(written)["findings"][0]["score"]
    assert page.text.count(DISCLAIMER) == 1
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert not {"script", "link"} & set(page.tags)
    expected = f"{score:.2f}", "Roughness", "12.5 mm", "made-up numbers", "Nothing enhances here.", "Read series 5."
    for text in (*expected, "margin_mm = 2.0", "ranker = learned", "Seconds since the first phase", "Sagittal"):
        assert text in page.text


def test_each_view_has_its_segmentation_and_both_share_a_fused_score(tmp_path):
    write_result(tmp_path, two_views())
    findings = record(tmp_path)["findings"]
    fused = np.mean([each["score"] for each in findings])
    assert [(each["image"], each["view"]) for each in findings] == [(1, "CC"), (2, "MLO")]
    assert [each["fused_score"] for each in findings] == pytest.approx([fused, fused])
    assert f"{fused:.2f}" in Page(tmp_path).text
    files = [image["files"]["segmentation"] for image in record(tmp_path)["images"]]
    assert [read_mask(tmp_path / name, FLAT).corner for name in files] == [(0, 9, 11), (0, 9, 9)]


def test_a_study_with_no_finding_says_so(tmp_path):
    write_result(tmp_path, result(analysis(VOLUME)))
    assert record(tmp_path)["findings"] == table(tmp_path) == []
    assert "No findings" in Page(tmp_path).text


def test_of_many_objects_only_the_first_few_are_pictured(tmp_path):
    vessels = [finding(block((z, 3, 3)), -z / 4, "search") for z in range(9)]
    write_result(tmp_path, result(analysis(VOLUME, *vessels), modality="ctlm", simulated=True))
    text = Page(tmp_path).text
    assert "Finding 3" in text
    assert "Finding 4" not in text
    assert "The other 6" in text
    assert len(table(tmp_path)) == 9
    assert "Shape score (simulated training)" in text


@pytest.mark.parametrize("name", ["=1+1", "<b>x</b><script>", '"><marquee>', "{{ 6 * 7 }}", "乳房 é"])
def test_names_stay_text(tmp_path, name):
    views = two_views(name)
    card = replace(views.model.card, name=name, data=name, terms=name)
    write_result(tmp_path, replace(views, model=replace(views.model, card=card)))
    page = Page(tmp_path)
    assert page.text.count(name) >= 7
    assert not {"script", "marquee"} & set(page.tags)
    assert table(tmp_path)[0]["lesion"] == ("'=1+1" if name == "=1+1" else name)
    assert record(tmp_path)["findings"][0]["lesion"] == name


def test_the_case_and_the_readers_words_are_in_every_export_as_text(tmp_path):
    reading = Reading("=A7 <b>", "Reader 2", "Two\nlines", "BI-RADS 4", date(2027, 1, 2))
    write_result(tmp_path, replace(two_views(), reading=reading))
    for text in ("=A7 <b>", "Reader 2", "Two\nlines", "BI-RADS 4", "2027-01-02"):
        assert text in Page(tmp_path).text
    assert [record(tmp_path)[key] for key in ("case", "reader", "date")] == ["=A7 <b>", "Reader 2", "2027-01-02"]
    assert {row["case"] for row in table(tmp_path)} == {"'=A7 <b>"}


def test_the_report_leads_with_what_a_radiologist_would_dictate(tmp_path):
    place = {"side": "R", "quadrant": "upper outer", "clock": 10, "depth": "middle", "nipple_distance_mm": 41.6}
    measurements = place | {"diameter_mm": 14.2, "second_diameter_mm": 9}
    write_result(tmp_path, result(analysis(VOLUME, finding(LESION, measurements=measurements))))
    text = Page(tmp_path).text
    dictated = "Right breast, upper outer quadrant, 10 o'clock, middle third, 42 mm from the nipple. 14 \u00d7 9 mm."
    assert text.index(dictated) < text.index("Depth, from the side") < text.index("Reasons for the scores")


def test_no_identifier_and_no_path_gets_out(tmp_path):
    study = read_study(sample_dicom.mammogram(tmp_path / "Secretname/Secretname.dcm", FLAT.array[0]))
    write_result(tmp_path / "Secretname-result", result(analysis(study, finding(block((0, 9, 9))))))
    files = contents(tmp_path / "Secretname-result")
    for name in RESULT_FILES:
        for secret in (*sample_dicom.IDENTIFIERS.values(), "Secret", "SECRET", tmp_path.name):
            assert secret.encode() not in files[name]
    assert tmp_path.name.encode() not in files["segmentation.dcm"] + files["measurements.dcm"]


def test_an_earlier_result_is_replaced_only_on_request_and_then_wholly(tmp_path):
    write_result(tmp_path, two_views())
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="exists already"):
        write_result(tmp_path, study_result())
    assert contents(tmp_path) == before
    write_result(tmp_path, study_result(), overwrite=True)
    assert set(contents(tmp_path)) == {*RESULT_FILES, "breast.nrrd", "notes.txt"}


def test_a_full_disk_leaves_the_earlier_result(tmp_path, monkeypatch):
    def fill_disk(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_result(tmp_path, two_views())
    before = contents(tmp_path)
    monkeypatch.setattr("pathlib.Path.write_text", fill_disk)
    with pytest.raises(InputError, match="No space left"):
        write_result(tmp_path, study_result(), overwrite=True)
    assert contents(tmp_path) == before


def test_a_run_that_dies_leaves_no_result(tmp_path):
    script = f"""
import os, sys
sys.path[:0] = {[str(folder) for folder in Path(__file__).parents[:2]]}
from breastcad.report import writing
from test_writing import study_result
writing.study_html = lambda *arguments: os._exit(9)
writing.write_result({str(tmp_path / "out")!r}, study_result())
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert not (tmp_path / "out").exists()
    write_result(tmp_path / "out", study_result())
    assert set(contents(tmp_path / "out")) == {*RESULT_FILES, "breast.nrrd"}
