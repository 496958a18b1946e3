import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.special import expit

from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.image import EMPTY_REGION
from breastcad.model import Card, UnscorableError
from breastcad.model.training import fit_model
from breastcad.model_file import load_model, save_model
from breastcad.scoring import ranked, score_finding
from synthetic_samples import shifted_classes
from toy_modality import METHOD, TOY

BRIGHT = {"brightness": 2.5, "grain": 0.1}


def fit(count=200, terms=(), **recipe):
    samples = replace(shifted_classes([2, 0], count), names=("brightness", "grain"), groups=("contrast", "texture"))
    method = replace(METHOD, recipe=replace(METHOD.recipe, **recipe))
    return fit_model(TOY, method, samples, Card("toy", "numbers"), terms)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_a_score_is_its_baseline_plus_its_groups_and_is_rated_among_the_training_cases(model):
    score = model.score(BRIGHT)
    contrast, texture = score.groups
    assert expit(score.baseline + contrast.push + texture.push) == pytest.approx(score.value)
    assert score.suspicious
    assert contrast.rating == pytest.approx(84, abs=5)
    assert (contrast.benign[2], contrast.malignant[2]) == pytest.approx((26, 74), abs=4)


def test_the_range_widens_with_fewer_training_cases_and_with_an_uncertain_outline(model):
    def width(score):
        assert score.low < score.value < score.high
        return score.high - score.low

    middling = {"brightness": 1.0, "grain": 0.0}
    assert width(fit(2000).score(middling)) < width(model.score(middling)) / 2
    assert width(model.score(middling, variants=[{"brightness": 0.0}])) > 2 * width(model.score(middling))


def test_an_unfamiliar_or_unmeasured_finding_gets_its_reason(model):
    with pytest.raises(UnscorableError, match=r"unlike anything.*brightness is 99"):
        model.score(BRIGHT | {"brightness": 99})
    with pytest.raises(UnscorableError, match="needs grain"):
        model.score({"brightness": 1})


def test_an_unfamiliar_shape_counts_as_the_most_extreme_one_in_training(model):
    view = model.views[""]
    shaped = replace(
        model, views={"": structs.replace(view, classifier=replace(view.classifier, unguarded=("grain",)))}
    )
    highest = model.views[""].classifier.scaling.highest[1]
    assert shaped.score(BRIGHT | {"grain": 99}).value == model.score(BRIGHT | {"grain": highest}).value


def test_a_measured_finding_with_no_score_ranks_as_even_odds_however_sure_its_detector(model):
    def found(name, confidence=1.0, **features):
        return score_finding(Finding(EMPTY_REGION, "search", id=name, confidence=confidence, features=features), model)

    unfamiliar = BRIGHT | {"brightness": 99}
    findings = [
        found("unmeasured"),
        found("benign", brightness=-1, grain=0),
        found("doubtful", 0.9, **unfamiliar),
        found("certain", **unfamiliar),
        found("malignant", **BRIGHT),
    ]
    assert ranked(findings) == tuple(findings[::-1])


def test_readers_terms_are_learned_as_descriptors():
    model = fit(terms=[{"margin": ("spiculated" if row < 100 else "circumscribed",)} for row in range(200)])
    assert model.score(BRIGHT).descriptors == ("spiculated margin",)
    assert model.score(BRIGHT | {"brightness": -1}).descriptors == ("circumscribed margin",)


@pytest.mark.parametrize("classifier", ["logistic", "additive", "svm", "perceptron"])
def test_a_saved_model_scores_as_before(tmp_path, classifier):
    model = fit(40, classifier=classifier)
    save_model(model, tmp_path / "model.json")
    assert load_model(TOY, tmp_path / "model.json").score(BRIGHT) == model.score(BRIGHT)


def in_format_1(content):
    content.update(format_version=1, outliner_version=0)
    for record in content["features"].values():
        record["version"] = 1


def decision(content):
    return content["views"][""]["classifier"]["decision"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.update(format_version=99), "model format 99.*update BreastCAD"),
        (lambda content: content.update(modality="mri"), "for mri, not mammo"),
        (lambda content: content.update(format="other"), "not a whole BreastCAD model"),
        (lambda content: content.update(views={}), "not a whole BreastCAD model"),
        (lambda content: content.update(threshold=7), "not a whole BreastCAD model"),
        (lambda content: content.pop("card"), "missing required field `card`"),
        (in_format_1, "version 0 of threshold"),
        (lambda content: content["method"].update(versions={"grain": 2}), "version 2 of grain"),
        (lambda content: decision(content).update(weights=[1, 2, 3]), "not a whole BreastCAD model"),
        (lambda content: decision(content).update(weights=[1, None]), "array of numbers"),
        (lambda content: decision(content).update(intercept=np.nan), "not a whole BreastCAD model"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused_by_name(tmp_path, model, damage, message):
    path = tmp_path / "damaged.json"
    save_model(model, path)
    content = json.loads(path.read_text())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"damaged.json.*{message}"):
        load_model(TOY, path)


@pytest.mark.parametrize("content", [b"", b"\x80\x04pickle", b"[1]", b'{"format": "breastcad-mo'])
def test_other_files_are_refused_by_name(tmp_path, content):
    (tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.json is not a whole BreastCAD model"):
        load_model(TOY, tmp_path / "odd.json")


def test_a_method_at_odds_with_the_model_is_refused(model):
    with pytest.raises(InputError, match='trained with the method "default", not "learning"'):
        load_model(TOY, model, "learning")
