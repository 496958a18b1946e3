import re
from base64 import b64decode
from io import BytesIO
from itertools import permutations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image as Pillow
from PIL import ImageDraw

from breastcad.findings import GroupRating, LabelMap, Stroke
from breastcad.image import Image, Region
from breastcad.modalities import MODALITY_NAMES, modality_named
from breastcad.report import palette
from breastcad.report.gauges import rating_svg
from breastcad.report.lettering import anatomy_of, without_lettering
from breastcad.report.pictures import close_up, finding_pictures, projections
from breastcad.report.planes import FRAME
from breastcad.report.rows import entries
from sample_files import placed
from sample_results import analysis, finding, result

LOOKS = {name: modality_named(name).presentation for name in MODALITY_NAMES}
EVERY_ORIENTATION = ["".join(axes) for pairs in permutations(["LR", "PA", "SI"]) for axes in product(*pairs)]


def shapes(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def line(picture, colour):
    paths = [path.get("d") for path in shapes(picture.svg, "path") if path.get("stroke") == palette.to_hex(colour)]
    return np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", " ".join(paths)), dtype=float)


def middle(points):
    return (points.min(axis=0) + points.max(axis=0)) / 2


def layer(picture, index=0):
    """The colours of an embedded image, and where each of its pixels lies in the frame."""
    element = shapes(picture.svg, "image")[index]
    pixels = np.asarray(Pillow.open(BytesIO(b64decode(element.get("href").partition(",")[2]))).convert("RGB"))
    x, y, width, height = (float(element.get(name)) for name in ("x", "y", "width", "height"))
    places = (np.indices(pixels.shape[:2])[::-1].transpose(1, 2, 0) + 0.5) / pixels.shape[1::-1]
    return pixels, places * (width, height) + (x, y)


def bright_spot(picture):
    pixels, places = layer(picture)
    return places[pixels[..., 1] > 128].mean(axis=0)


def texts(picture):
    return {text.text: (float(text.get("x")), float(text.get("y"))) for text in shapes(picture.svg, "text")}


def ball(axes="LPS"):
    """A bright ball of 16 mm in a cube of 60 mm: to the patient's left, anterior and superior."""
    image = placed(np.zeros((30, 40, 60)), (1, 1.5, 2), axes)
    centre = image.to_physical((29.5, 19.5, 14.5)) + np.array([18, -12, 6])
    mask = np.linalg.norm(image.to_physical(np.indices(image.size).T) - centre, axis=-1) <= 8
    return image.with_array(mask * 100), Region.from_mask(mask)


@pytest.mark.parametrize("axes", EVERY_ORIENTATION[::3])
def test_a_volume_is_hung_as_radiologists_hang_it_however_it_is_stored(axes):
    image, region = ball(axes)
    scored = analysis(image, finding(region))
    pictures = {each.caption.split()[0]: each for each in projections(scored, entries(result(scored)), LOOKS["mri"])}
    expected = {"Axial": ((18, -12), "RLAP"), "Sagittal": ((-12, -6), "APSI"), "Coronal": ((18, -6), "RLSI")}
    for plane, (offset_mm, (left, right, top, bottom)) in expected.items():
        picture, place = pictures[plane], FRAME / 2 + np.array(offset_mm) * FRAME / 60
        assert bright_spot(picture) == pytest.approx(place, abs=2)
        assert middle(line(picture, palette.SUSPICIOUS)) == pytest.approx(place, abs=3)
        letters = texts(picture)
        assert letters[left][0] < letters[right][0]
        assert letters[top][1] < letters[bottom][1]


def test_a_ball_is_round_and_as_long_as_the_scale_bar_says_in_every_plane():
    image, region = ball("PIR")
    scored = analysis(image, finding(region))
    pictures = finding_pictures(scored, scored.findings[0], LOOKS["mri"])
    assert [picture.caption for picture in pictures[1:]] == ["Sagittal", "Axial", "Coronal"]
    for picture in pictures:
        (label,) = [text for text in texts(picture) if text.endswith("mm")]
        units_per_mm = np.ptp(line(picture, (255, 255, 255))[:, 0]) / float(label.split()[0])
        outline = line(picture, palette.SUSPICIOUS)
        assert np.ptp(outline, axis=0) / units_per_mm == pytest.approx((16, 16), abs=1.1)
        assert bright_spot(picture) == pytest.approx(middle(outline), abs=3)


def test_a_picture_with_no_orientation_claims_none():
    array = np.zeros((40, 80))
    array[5:15, 60:70] = 1
    scored = analysis(Image.from_array(array, 0.5), finding(Region.from_mask(array)))
    overview = finding_pictures(scored, scored.findings[0], LOOKS["mammo"])[0]
    assert list(texts(overview)) == ["10 mm"]
    assert bright_spot(overview) == pytest.approx(np.array([65, 30]) * FRAME / 80, abs=1)


def test_ctlm_is_green():
    image, region = ball()
    scored = analysis(image, finding(region))
    red, green, blue = layer(close_up(scored, scored.findings[0], LOOKS["ctlm"]))[0].mean(axis=(0, 1))
    assert green > 1.3 * max(red, blue)


def test_evidence_and_maps_lie_where_they_were_found():
    image, region = ball("RAS")
    x, y, z = region.centroid
    z = region.corner[0] + region.mask.shape[0] // 2
    ring = np.array([(x + 8 * np.cos(turn), y + 8 / 1.5 * np.sin(turn), z) for turn in np.linspace(0, 2 * np.pi, 41)])
    spicule = Stroke("spicule", np.array([(x, y, z), (x, y + 6, z)]), np.ones(2))
    strokes = Stroke("margin", ring, (ring[:, 0] > x) * 1.0), spicule
    washout = LabelMap("Kinetics", {"washout": region}, {"washout": (255, 0, 0)})
    scored = analysis(image, finding(region, evidence=strokes), maps=(washout,))
    *_, evidence, kinetics = finding_pictures(scored, scored.findings[0], LOOKS["mri"])
    centre = bright_spot(evidence)
    blurred, sharp = (line(evidence, palette.MARGIN_RAMP[end])[:, 0].mean() for end in (0, -1))
    assert sharp < centre[0] < blurred  # x runs to the patient's right, which is the picture's left.
    start, tip = line(evidence, palette.SPICULE)
    assert start == pytest.approx(centre, abs=2)
    assert tip[1] < start[1]
    pixels, places = layer(kinetics, 1)
    assert places[pixels[..., 0] == 255].mean(axis=0) == pytest.approx(centre, abs=1)


@pytest.mark.parametrize("background", [0, 60], ids=["digital", "film"])
def test_burnt_in_text_is_blurred_and_the_breast_is_not(background):
    page = Pillow.new("L", (600, 800), background)
    draw = ImageDraw.Draw(page)
    draw.ellipse((-350, 100, 350, 700), 140)
    draw.text((380, 30), "DOE, JANE", 255, font_size=30)
    draw.rectangle((420, 700, 590, 760), 255)
    draw.text((430, 715), "19610203", 0, font_size=30)
    levels = np.asarray(page) + np.random.default_rng(0).integers(0, 9, (800, 600), np.uint8) * (
        np.asarray(page) == 140
    )
    cleaned = without_lettering(levels, size_mm := np.array([180, 240]), anatomy_of(levels, size_mm))
    assert np.array_equal(cleaned[300:500, :330], levels[300:500, :330])
    for label in (np.s_[20:80, 370:], np.s_[690:770, 410:]):
        assert np.abs(np.diff(cleaned[label].astype(int))).max() < 10


def test_the_pointer_stands_at_the_rating():
    group = GroupRating("shape", 0.5, 80, (0, 10, 20, 30, 60), (30, 50, 70, 90, 100), ())
    svg = rating_svg(group, width=110)
    assert shapes(svg, "path")[0].get("d").startswith("M80.5 0h9")
    bars = [(float(bar.get("x")), float(bar.get("width"))) for bar in shapes(svg, "rect")]
    assert bars == [(5, 100), (5, 60), (15, 20), (35, 70), (55, 40)]


def test_evidence_from_another_plane_is_shown_in_that_plane():
    image, region = ball()
    x, y, z = region.centroid
    spicule = Stroke("spicule", np.array([(round(x), y, z), (round(x), y + 4, z + 4)]), np.ones(2))
    scored = analysis(image, finding(region, evidence=(spicule,)))
    evidence = finding_pictures(scored, scored.findings[0], LOOKS["mri"])[-1]
    assert set("APSI") < set(texts(evidence))
    assert line(evidence, palette.SPICULE)[0] == pytest.approx(bright_spot(evidence), abs=2)


def test_text_in_the_air_of_a_slice_is_in_none_of_its_pictures():
    page = Pillow.new("L", (200, 200))
    ImageDraw.Draw(page).ellipse((20, 60, 180, 260), 120)
    clean = np.stack([np.asarray(page)] * 5)
    ImageDraw.Draw(page).text((70, 42), "DOE, JANE", 255, font_size=11)
    lesion = Region(np.ones((3, 12, 12), bool), (1, 62, 94))
    scored = analysis(
        placed(np.stack([np.asarray(page)] * 5), (1, 1, 2)), finding(lesion), breast=Region.from_mask(clean)
    )
    overview, axial, *_ = finding_pictures(scored, scored.findings[0], LOOKS["mri"])
    for picture in (overview, axial):
        pixels, places = layer(picture)
        above_the_skin = (
            places[..., 1]
            < line(picture, palette.SUSPICIOUS)[:, 1].min() - np.ptp(line(picture, palette.SUSPICIOUS)[:, 1]) * 0.6
        )
        assert pixels[above_the_skin].max() < 70


def test_air_beside_a_lesion_does_not_wash_its_close_up_out():
    tissue = np.random.default_rng(0).normal(3000, 40, (200, 200))
    tissue[:, 120:] = 0
    tissue[90:110, 95:115] += 200
    scored = analysis(Image.from_array(tissue, 0.3), finding(Region(np.ones((1, 20, 20), bool), (0, 90, 95))))
    pixels, places = layer(close_up(scored, scored.findings[0], LOOKS["mammo"]))
    lesion, beside = (pixels[np.hypot(*(places - (x, 150)).T).T < 15].mean() for x in (150, 50))
    assert lesion - beside > 90


def test_tags_of_findings_in_one_line_of_sight_do_not_overprint():
    image, _ = ball()
    scored = analysis(image, *(finding(Region(np.ones((2, 4, 4), bool), (z, 20, 30))) for z in range(2, 26, 4)))
    for picture in projections(scored, entries(result(scored)), LOOKS["mri"]):
        places = np.array([texts(picture)[str(number)] for number in range(1, 7)])
        assert (np.abs(places[:, None] - places).max(axis=2) + 99 * np.eye(6)).min() > 12


def test_the_attention_map_lies_where_the_network_looked():
    field = Image.from_array(np.pad([[1.0]], ((1, 6), (5, 2))), 4)
    region = Region(np.ones((1, 20, 20), bool), (0, 20, 20))
    scored = analysis(Image.from_array(np.zeros((60, 60)), 0.5), finding(region, attention=field))
    picture = finding_pictures(scored, scored.findings[0], LOOKS["mammo"])[-1]
    pixels, places = layer(picture, 1)
    assert places[pixels[..., 0] == palette.SUSPICIOUS[0]].mean(axis=0) == pytest.approx((202, 42), abs=5)
