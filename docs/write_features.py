"""Writes features.md from the features' own declarations."""

from collections.abc import Sequence
from pathlib import Path

from breastcad.features.declaration import Feature
from breastcad.modalities import MODALITY_NAMES, modality_named

PAGE = Path(__file__).parent / "reference" / "features.md"
INTRODUCTION = """\
# Features and measurements

Models learn from features; measurements are for the reader. The names are the columns of `findings.csv`. A feature in
bold is one that the default model uses. `python docs/write_features.py` writes this page from the code.
"""


def table(features: Sequence[Feature], bold: Sequence[str] = ()) -> str:
    lines = ["| name | title | group | unit | meaning |", "| --- | --- | --- | --- | --- |"]
    for feature in features:
        title = f"**{feature.title}**" if feature.name in bold else feature.title
        cells = (f"`{feature.name}`", title, feature.group, feature.unit, feature.meaning.replace("|", r"\|"))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    parts = [INTRODUCTION]
    for modality in map(modality_named, MODALITY_NAMES):
        features = table(modality.features, modality.method().recipe.features)
        parts += [f"## {modality.title}\n", features, "Measurements:\n", table(modality.measurements)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
