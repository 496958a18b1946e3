"""Writes features.md from the features' own declarations."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from breastcad.features.declaration import Feature
from breastcad.modalities import MODALITY_NAMES, modality_named

PAGE = Path(__file__).parent / "reference" / "features.md"
INTRODUCTION = """\
# Features and measurements

Models learn from features, and measurements are for the reader. The names are the columns of `findings.csv`, and the
default model uses those in bold. `python docs/write_features.py` writes this page from the code.
"""


def listing(features: Sequence[Feature], bold: Sequence[str] = ()) -> str:
    """By group. Features that differ only in a final number, their distance, share a line."""
    lines = []
    for group in dict.fromkeys(feature.group for feature in features):
        lines.append(f"- {group.capitalize()}")
        members = (feature for feature in features if feature.group == group)
        for stem, alike in groupby(members, key=lambda feature: re.sub(r"_\d+$", "", feature.name)):
            first, *others = alike
            name = f"`{stem}_D`" if others else f"`{first.name}`"
            lines.append(f"  - {f'**{name}**' if first.name in bold else name}: {first.meaning}")
    return "\n".join(lines) + "\n"


def page() -> str:
    parts = [INTRODUCTION]
    for modality in map(modality_named, MODALITY_NAMES):
        measurements = [each for each in modality.measurements if each not in modality.features]
        parts += [f"## {modality.title}\n", listing(modality.features, modality.method().recipe.features)]
        parts += ["Measurements:\n", listing([*measurements, *modality.image_measurements])]
    return "\n".join([*parts, "`D` is the distance in voxels: 1, 2, 4 or 8.\n"])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
