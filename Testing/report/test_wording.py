import pytest

from breastcad.report import wording


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [(12.345, "mm", "12.3 mm"), (44930.4, "mm3", "44,930 mm³"), (111.5, "%", "112%"), ("upper", "", "upper")],
)
def test_values(value, unit, text):
    assert wording.value_text(value, unit) == text


def test_a_figure_stands_with_its_interval():
    figures = {"auc": 0.851, "box_iou": 0.7, "auc_low": 0.82, "auc_high": 0.88}
    assert wording.figure_texts(figures) == {"AUC": "0.85 (0.82 to 0.88)", "Box IoU": "0.70"}
