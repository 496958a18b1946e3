"""Finding masses with the shipped networks, and telling them from normal tissue."""

import numpy as np
import pytest

from breastcad import mammo, networks, scoring
from breastcad.findings import Request
from breastcad.image import as_point
from breastcad.io import read_cases, read_study
from breastcad.learning.statistics import overlap
from breastcad.mammo.density import density_category
from breastcad.mammo.inference import SHIPPED_NETWORKS
from breastcad.mammo.masses import Masses
from breastcad.mammo.phantom import SPACING_MM, demo_examination, phantom_case
from breastcad.mammo.tissue import is_metal
from breastcad.model_file import load_model


@pytest.fixture(scope="module")
def views():
    return demo_examination()


@pytest.fixture(scope="module")
def found(views):
    return mammo.analyse(views[0].study).findings


def test_a_search_finds_a_suspicious_mass_and_a_harmless_one(views, found):
    spiculated, smooth = (next(each for each in found if each.region.contains(click)) for click in views[0].clicks)
    assert found[0] is spiculated
    assert spiculated.confidence > 0.8
    assert [each.score.suspicious for each in found] == [True] + [False] * (len(found) - 1)
    assert "spiculated margin" in spiculated.score.descriptors
    assert "circumscribed margin" in smooth.score.descriptors
    assert max(spiculated.score.groups, key=lambda group: group.push).group == "spiculation"
    assert smooth.measurements["diameter_mm"] == pytest.approx(14.5, abs=1.5)


def test_a_normal_breast_has_nothing_suspicious(views):
    assert not any(each.score.suspicious for each in mammo.analyse(views[3].study).findings)


def test_finer_pixels_a_mirror_and_a_label_change_a_search_little(views, found):
    pixels = views[0].study.image.array[0].repeat(3, axis=0).repeat(3, axis=1)[:, ::-1].copy()
    pixels[90:240, 60:210] = pixels.max()
    first = mammo.analyse(pixels, spacing_mm=SPACING_MM / 3, view="CC").findings[0]
    x, y, _ = first.region.centroid
    assert ((pixels.shape[1] - 1 - x) / 3, y / 3) == pytest.approx(found[0].region.centroid[:2], abs=5)
    assert first.confidence == pytest.approx(found[0].confidence, abs=0.05)
    assert first.score.value == pytest.approx(found[0].score.value, abs=0.05)


@pytest.mark.parametrize("gap", [0, 60])
def test_both_breasts_of_one_picture_are_searched_and_neither_is_located(views, gap):
    pixels = views[0].study.image.array[0]
    analysis = mammo.analyse(
        np.hstack([pixels[:, ::-1], 0 * pixels[:, :gap], pixels]), spacing_mm=SPACING_MM, view="CC"
    )
    suspicious = [each for each in analysis.findings if each.score.suspicious]
    assert sorted(each.region.centroid[0] > pixels.shape[1] for each in suspicious) == [False, True]
    assert (analysis.breast, [each for each in suspicious if "depth" in each.measurements]) == (None, [])


def test_a_port_is_no_mass_but_a_mass_that_saturates_is(views):
    image, (click, other) = views[0].study.image, views[0].clicks
    y, x = np.indices(image.array.shape[1:])
    port = np.hypot(x - other[0], y - other[1]) < 11 / SPACING_MM
    with_port = mammo.analyse(image.with_array(np.where(port, 1.5 * image.array.max(), image.array))).findings
    assert [any(each.region.contains(point) for each in with_port) for point in (click, other)] == [True, False]
    mass = next(each.region for each in with_port if each.region.contains(click))
    saturated = np.minimum(image.array, np.percentile(image.array[mass.box][mass.mask], 20))
    assert not is_metal(image.with_array(saturated), mass)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_search_adds_only_what_was_not_clicked(views, model):
    clicked, other = views[0].clicks
    request = Request(clicks=(clicked,), search=True, detail=False)
    findings = scoring.analyse(mammo.MODALITY, views[0].study, request, load_model(mammo.MODALITY, model)).findings
    assert [each.origin for each in findings if each.region.contains(clicked)] == ["click"]
    assert [each.origin for each in findings if each.region.contains(other)] == ["search"]


def test_a_click_on_muscle_finds_no_mass_but_an_outline_there_is_scored(views):
    study = views[3].study
    x, y = study.image.size[0] - 100, 60
    (clicked,) = mammo.analyse(study, (x, y)).findings
    assert "no mass here" in clicked.problem
    assert (clicked.score, clicked.region.voxel_count) == (None, 0)
    rows, columns = np.indices(study.image.array.shape[1:])
    (drawn,) = mammo.analyse(study, mask=np.hypot(columns - x, rows - y) < 30).findings
    assert not drawn.score.suspicious


@pytest.mark.parametrize("diameter_mm", [9, 16, 36])
def test_the_segmenter_follows_the_edge_from_a_click_off_centre(diameter_mm):
    case = phantom_case(1, malignant=False, diameter_mm=diameter_mm)
    x, y, z = case.click
    outline = Masses(case.study.image, mammo.MODALITY.method()).segment((x + diameter_mm, y, z)).region
    assert overlap(outline, case.outline).dice > 0.88


def test_density_runs_from_a_to_d():
    assert "".join(map(density_category, [0.5, 1, 2, 3, 4, 5])) == "aabcdd"


def test_the_default_model_runs_the_shipped_networks_whose_cards_credit_their_sources():
    assert load_model(mammo.MODALITY).method.networks == SHIPPED_NETWORKS
    for card in map(networks.card, SHIPPED_NETWORKS.values()):
        assert "CBIS-DDSM" in card.terms
        assert "ConvNeXt" in card.terms


def test_real_films_give_their_cancer_first(data):
    """The networks learned from these films, so this guards the path to them and is no measure of accuracy."""
    cases = [case for case in read_cases(data / "cbis-films" / "cases.csv") if case.patient == "P_00001"]
    assert len(cases) == 2
    for case in cases:
        first = mammo.analyse(read_study(case.source)).findings[0]
        assert first.region.contains(as_point(case.source.click))
        assert first.score.suspicious
        assert "irregular shape" in first.score.descriptors
