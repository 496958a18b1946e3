from dataclasses import replace

import numpy as np
import pytest

from breastcad import mammo
from breastcad.findings import Analysis, Finding, Request, Score
from breastcad.image import Image, Region, Study
from breastcad.mammo.examination import NO_SIDE, SEVERAL_EXAMINATIONS, link, link_unordered
from breastcad.mammo.phantom import demo_examination
from breastcad.model_file import load_model
from breastcad.scoring import analyse_views

IMAGE = Image.from_array(np.zeros((200, 120)), 1.0)
LANDMARKS = {"nipple": (100, 100, 0), "chest_wall": (0, 100, 0), "axilla": (0, 0, 0)}


def mass(depth, offset=0, area=150, score=0.5, origin="search", confidence=0.8):
    """So far behind the nipple and towards the armpit."""
    region = Region(np.ones((1, 1, 1), dtype=bool), (0, 100 - offset, 100 - depth))
    scored = Score(score, score, score, False, 0, ())
    return Finding(region, origin, measurements={"area_mm2": area}, score=scored, confidence=confidence)


def view(name, *findings, side="L", **header):
    study = Study((IMAGE,), side=side, view=name, **header)
    searched = any(each.origin == "search" for each in findings)
    return Analysis(study, findings, IMAGE, landmarks=LANDMARKS, searched=searched)


def lesions(analyses):
    return [[int(finding.lesion_id) for finding in analysis.findings] for analysis in analyses]


def test_masses_pair_by_depth_and_one_with_no_match_stands_alone():
    cc = view("CC", mass(30, 20, score=0.9), mass(70, -10, score=0.7))
    mlo = view("MLO", mass(74, 15, score=0.7), mass(27, 10, score=0.9), mass(98, 70, area=20, confidence=0.1))
    assert lesions(link([cc, mlo])) == [[1, 2], [2, 1, 3]]


def test_size_decides_between_masses_at_one_depth():
    cc = view("CC", mass(50, 20, area=60, score=0.51), mass(50, -20, area=500))
    mlo = view("MLO", mass(50, 20, area=450), mass(50, -20, area=70))
    assert lesions(link([cc, mlo])) == [[1, 2], [2, 1]]


def test_a_lesion_takes_one_finding_from_each_of_any_number_of_views():
    views = [view(name, mass(40), mass(43, confidence=0.3)) for name in ("CC", "MLO", "ML")]
    assert [sorted(each) for each in lesions(link(views))] == [[1, 2]] * 3


@pytest.mark.parametrize("linked", [link, link_unordered])
@pytest.mark.parametrize("origin", ["search", "click"])
@pytest.mark.parametrize("other", [{"side": "R"}, {"examination_key": "b"}, {"patient_key": "b"}])
def test_nothing_pairs_across_sides_examinations_or_patients(linked, origin, other):
    header = {"side": "L", "examination_key": "a", "patient_key": "a"}
    views = [view("CC", mass(40, origin=origin), **header), view("MLO", mass(40, origin=origin), **header | other)]
    assert lesions(linked(views)) == [[1], [2]]
    assert (SEVERAL_EXAMINATIONS in link(views)[0].notes) == ("side" not in other)


def test_found_masses_need_a_side_to_pair():
    linked = link([view("CC", mass(40), side=None), view("MLO", mass(40), side=None)])
    assert lesions(linked) == [[1], [2]]
    assert linked[0].notes == (NO_SIDE,)


@pytest.mark.parametrize("linked", [link, link_unordered])
def test_one_mark_in_each_of_two_views_is_one_lesion_wherever_they_lie(linked):
    views = [view("CC", mass(5, origin="click"), side=None), view("MLO", mass(95, origin="outline"), side=None)]
    assert lesions(linked(views)) == [[1], [1]]


@pytest.mark.parametrize(("origin", "numbers"), [("click", [1, 2]), ("outline", [2, 1])])
def test_several_clicks_pair_in_their_order_and_several_outlines_by_likeness(origin, numbers):
    near, far = ({"depth": depth, "origin": origin} for depth in (20, 80))
    views = [view("CC", mass(**near), mass(**far), side=None), view("MLO", mass(**far), mass(**near), side=None)]
    assert lesions(link(views)) == [[1, 2], numbers]


def test_one_click_in_each_of_four_views_is_one_lesion_in_each_breast():
    views = [view(name, mass(40, origin="click"), side=side) for name in ("CC", "MLO") for side in "LR"]
    assert lesions(link(views)) == [[1], [2], [1], [2]]


@pytest.mark.parametrize(
    ("side", "outwards", "upwards", "quadrant", "clock"),
    [
        ("L", 26, 15, "upper outer", 2),
        ("R", 26, 15, "upper outer", 10),
        ("L", 26, -15, "lower outer", 4),
        ("R", -15, -26, "lower inner", 5),
        ("L", -26, 15, "upper inner", 10),
        ("L", 0, 0, "central", None),
    ],
)
def test_two_views_give_the_quadrant_and_the_hour(side, outwards, upwards, quadrant, clock):
    oblique = round((outwards + upwards) / np.sqrt(2))
    for analysis in link([view("CC", mass(80, outwards), side=side), view("MLO", mass(80, oblique), side=side)]):
        place = analysis.findings[0].measurements
        assert [place.get(name) for name in ("side", "quadrant", "clock", "depth")] == [
            side,
            quadrant,
            clock,
            "posterior",
        ]
        assert place["nipple_distance_mm"] == pytest.approx((np.hypot(80, outwards) + np.hypot(80, oblique)) / 2)


@pytest.mark.parametrize(("name", "half"), [("CC", "inner half"), ("MLO", "lower half"), (None, None)])
def test_one_view_gives_only_the_half(name, half):
    place = link([view(name, mass(20, -30))])[0].findings[0].measurements
    assert (place.get("quadrant"), place.get("clock"), place["depth"]) == (half, None, "anterior")


def test_each_breast_gets_the_highest_score_of_its_views():
    views = [view("CC", mass(40, score=0.3)), view("MLO", mass(90, score=0.8)), view("CC", mass(40), side="R")]
    assert [each.measurements["breast_score"] for each in link(views)] == [0.8, 0.8, 0.5]


def test_a_breasts_density_is_the_mean_of_its_own_views():
    views = [view("CC"), view("MLO"), view("CC", side="R")]
    views = [replace(each, measurements={"view_density": it}) for each, it in zip(views, (1.2, 2.8, 4), strict=True)]
    assert [each.measurements["breast_density"] for each in link(views)] == ["b", "b", "d"]


@pytest.fixture(scope="module")
def phantom():
    return demo_examination()


def test_the_phantoms_clicked_masses_are_located(phantom):
    views = [(each.study, Request(clicks=each.clicks, detail=False)) for each in phantom[:2]]
    analysis = analyse_views(mammo.MODALITY, views, load_model(mammo.MODALITY)).analyses[0]
    places = {each.lesion: each.measurements for each in analysis.findings}
    assert (places["Lesion 1"]["quadrant"], places["Lesion 1"]["depth"]) == ("upper outer", "middle")
    assert places["Lesion 2"]["quadrant"] == "lower inner"
    assert (analysis.breast.on_grid(analysis.study.image)[0] == phantom[0].breast).mean() > 0.98
