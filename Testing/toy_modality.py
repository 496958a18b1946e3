"""A tiny modality that finds bright squares, so that the cohort machinery can be tested in milliseconds.

The top left pixel can ask for trouble, and every measurement leaves a line in the file that `log` names.
"""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding
from breastcad.image import EMPTY_REGION, Image, Region, Study
from breastcad.io import read_cases, write_image, write_table
from breastcad.learning.recipe import Recipe
from breastcad.pipeline.method import Method
from breastcad.pipeline.modality import Modality, SegmenterTraining
from breastcad.pipeline.stages import Candidate

CRASH, BUG = -1, -2


@dataclass(frozen=True)
class ToySettings:
    outliner: str = "threshold"
    log: str = ""
    pause_s: float = 0.0
    trained_on: tuple[int, ...] = ()
    box: tuple[float, ...] = ()


@dataclass(frozen=True)
class ToyContext:
    study: Study
    squares: list[Region]

    def detect(self, known, progress):
        return [Candidate(each.centroid, min(each.voxel_count / 64, 1.0), each) for each in self.squares]

    def segment(self, click):
        hits = (Finding(region, "click", click) for region in self.squares if region.contains(click))
        return next(hits, Finding(EMPTY_REGION, "click", click, problem="There is nothing at the click."))

    def measure(self, finding, detail):
        pixels = self.study.image.array[finding.region.box]
        return replace(finding, features={"brightness": pixels.mean(), "grain": pixels.std()})

    def summarise(self, findings, detail, searched=False):
        measurements, notes = {"squares": len(self.squares)}, ("Looked at it.",)
        return Analysis(self.study, tuple(findings), self.study.image, measurements=measurements, notes=notes)


def prepare(study, request, method):
    array, settings = study.image.array, method.settings
    if array[0, 0, 0] == CRASH:
        os._exit(1)
    if array[0, 0, 0] == BUG:
        raise ZeroDivisionError("on purpose")
    if settings.log:
        with Path(settings.log).open("a") as log:
            log.write(f"{os.getpid()}\n")
    time.sleep(settings.pause_s)
    labels, count = ndimage.label(array > 10)
    return ToyContext(study, [Region.from_mask(labels == label) for label in range(1, count + 1)])


def link(analyses):
    """Squares in the same place of one breast are one lesion."""

    def named(finding, side):
        name = f"{side or ''} {finding.region.corner[1]}".strip()
        return replace(finding, lesion=name, lesion_id=name)

    return [replace(each, findings=tuple(named(f, each.study.side) for f in each.findings)) for each in analyses]


def examples(study, request, box, settings):
    return {"number": study.image.array[0, 0, 1], "box": box}


def fit(examples, settings):
    trained_on = tuple(sorted(round(1000 * float(each["number"])) for each in examples))
    return replace(settings, trained_on=trained_on, box=tuple(examples[0]["box"].ravel().tolist()))


METHOD = Method("default", "Bright is bad.", ToySettings(), Recipe(("brightness", "grain")))
LEARNING = replace(METHOD, name="learning", settings=ToySettings("learned"))
TOY = Modality(
    name="mammo",
    title="Toy",
    settings_type=ToySettings,
    features=(Feature("brightness", "Brightness", "contrast", "", ""), Feature("grain", "Grain", "texture", "", "")),
    measurements=(),
    segmenters={"threshold": 1, "learned": 1},
    methods=(METHOD, LEARNING),
    model_folder=Path(),
    prepare=prepare,
    image_measurements=(Feature("squares", "Squares", "image", "", ""),),
    link=link,
    comparisons={"Features": [replace(METHOD, name="grain alone", recipe=Recipe(("grain",)))]},
    segmenter_training=SegmenterTraining(examples, fit, ("learned",)),
)


def write_toy_image(path, brightness, number=0, other=None, corner=0):
    """A square around 8, 8, and perhaps another around 24, 24."""
    array = np.zeros((32, 32), np.float32)
    grain = np.random.default_rng(number).normal(size=(8, 8))
    array[0, :2] = corner, number / 1000
    array[4:12, 4:12] = brightness + grain
    if other:
        array[20:28, 20:28] = other + grain
    write_image(path, Image.from_array(array, 1))


def toy_rows(folder, patients=24, gap=20.0, level=100.0):
    """Two views of one lesion for each patient. Even patients are malignant, and brighter by `gap`."""
    random, rows = np.random.default_rng(0), []
    for patient in range(patients):
        for view in ("CC", "MLO"):
            name = f"{patient}{view}.nrrd"
            write_toy_image(folder / name, random.normal(level, 10) + gap * (patient % 2 == 0), len(rows) + 1)
            label = ("malignant", "benign")[patient % 2]
            rows.append({"patient": patient, "lesion": 1, "view": view, "image": name, "x": 8, "y": 8, "label": label})
    return rows


def as_cases(folder, rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    write_table(folder / "cases.csv", header, [[row.get(name) for name in header] for row in rows])
    return read_cases(folder / "cases.csv")
