"""The CTLM figures of docs/measured-results.md. Every study is simulated, so none says how they do on patients.

python benchmarks/ctlm_accuracy.py [detection] [transfer] [windows] [segmenters] [invariance]

METHODS may name the methods to run, parted by spaces, and STUDIES the number for each setting.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from scipy import ndimage

import ctlm_second_simulator
from breastcad import scoring
from breastcad.cohort.observation import is_the_lesion
from breastcad.cohort.workers import Workers
from breastcad.ctlm import MODALITY
from breastcad.ctlm.objects import SEGMENTERS, blood_rich_volume
from breastcad.ctlm.phantom import IRREGULAR, CtlmPhantom, cohort
from breastcad.ctlm.simulator.lesions import FORMS
from breastcad.ctlm.simulator.variation import Variation
from breastcad.ctlm.volume import Volume
from breastcad.findings import Finding, Request
from breastcad.image import EMPTY_REGION, Image, Region, Study
from breastcad.learning.statistics import overlap
from breastcad.model_file import load_model

MODELS = {
    name: load_model(MODALITY, name) for name in os.environ.get("METHODS", " ".join(MODALITY.method_names)).split()
}
SEED = 1000  # The shipped models learned from seed 1, and the network from seed 2.
STUDIES_PER_SETTING = int(os.environ.get("STUDIES", 384))
HELD_OUT = {
    "pixels of 0.55 to 0.68 mm": Variation(pixel_mm=(0.55, 0.68)),
    "pixels of 1.55 to 1.9 mm, slices of 4.1 to 4.5 mm": Variation(pixel_mm=(1.55, 1.9), slice_mm=(4.1, 4.5)),
    "larger breasts, more tortuous vessels": Variation(
        breast_radius_mm=(79, 88), breast_length_mm=(116, 130), tortuosity_mm=(6.1, 7.5)
    ),
    "13 to 15 trunks, 7 to 9 veins": Variation(trunk_count=(13, 15), vein_count=(7, 9)),
    "blur of 2.9 to 3.3 mm": Variation(blur_mm=(2.9, 3.3)),
    "more noise, brighter tissue": Variation(noise=(0.071, 0.09), tissue_brightness=(0.61, 0.75)),
}
"""What each names lies wholly outside the training ranges; all else varies as in training."""
TRANSFER_STUDIES = STUDIES_PER_SETTING * 5 // 4
SEGMENTED_STUDIES = 96
WINDOWED_STUDIES = 192


@dataclass(frozen=True)
class Trial:
    """A study with one lesion, or with none and so no form."""

    setting: str
    image: Image
    form: str | None = None
    truth: Region = EMPTY_REGION
    attached: bool = False


@dataclass(frozen=True)
class Verdict:
    setting: str
    form: str | None
    attached: bool
    volume_mm3: float
    right: bool
    """A lesion was flagged, or a normal study was clear."""
    dice: float
    """Of the lesion with the object most like it."""
    pieces: int = 0
    """How many suspicious objects lie on the lesion."""


Verdicts = Sequence[Verdict]


def own_trials(settings: dict[str, Variation], seed: int, count: int) -> Iterator[Trial]:
    for number, (setting, variation) in enumerate(settings.items()):
        for phantom in cohort(count, seed + number, variation):
            lesion = [field for each in phantom.lesions for field in (each.form, each.region, each.attached)]
            yield Trial(setting, phantom.study.image, *lesion)


def second_simulator_trials() -> Iterator[Trial]:
    for index in range(TRANSFER_STUDIES):
        form = None if index % 2 else FORMS[index // 2 % len(FORMS)]
        pixels, spacing_mm, mask = ctlm_second_simulator.simulate(SEED + index, form)
        yield Trial("second simulator", Image.from_array(pixels, spacing_mm), form, Region.from_mask(mask))


def findings_of(image: Image, method: str = "default") -> tuple[Finding, ...]:
    return scoring.analyse(MODALITY, Study((image,)), Request(detail=False), MODELS[method]).findings


def verdict_of(trial: Trial, method: str) -> Verdict:
    findings, truth = findings_of(trial.image, method), trial.truth
    flagged = [finding.region for finding in findings if finding.score and finding.score.suspicious]
    if not trial.form:
        return Verdict(trial.setting, None, False, 0, not flagged, 0)
    hit = any(is_the_lesion(region, truth) for region in flagged)
    dice = max((overlap(finding.region, truth).dice for finding in findings), default=0)
    volume_mm3 = truth.voxel_count * trial.image.voxel_volume_mm3
    return Verdict(
        trial.setting,
        trial.form,
        trial.attached,
        volume_mm3,
        hit,
        dice,
        sum(region.overlap(truth) > 0 for region in flagged),
    )


def verdicts_of(trial: Trial) -> Verdicts:
    return [verdict_of(trial, method) for method in MODELS]


def verdicts_by_method(trials: Iterable[Trial]) -> dict[str, Verdicts]:
    with Workers(os.cpu_count()) as workers:
        by_trial = list(workers.map(verdicts_of, list(trials), "Analysing"))
    return dict(zip(MODELS, zip(*by_trial, strict=True), strict=True))


def rates(verdicts: Verdicts) -> list[str]:
    return [share(each.right for each in verdicts if bool(each.form) == abnormal) for abnormal in (True, False)]


def table_by_lesion(verdicts: Verdicts) -> None:
    kinds: dict[str, Verdicts] = {form: [each for each in verdicts if each.form == form] for form in FORMS}
    kinds["under 1 cm3"] = [each for each in verdicts if 0 < each.volume_mm3 < 1000]
    kinds["1 cm3 or more"] = [each for each in verdicts if each.volume_mm3 >= 1000]
    table(
        ["lesion (default method)", "flagged", "median Dice"],
        (
            [kind, share(each.right for each in some), f"{np.median([each.dice for each in some]):.2f}"]
            for kind, some in kinds.items()
        ),
    )


def detection() -> None:
    verdicts = verdicts_by_method(own_trials(HELD_OUT, SEED, STUDIES_PER_SETTING))
    table(
        ["method", "lesions flagged", "normal studies clear", "attached lesions freed", "flagged in pieces"],
        (
            [
                method,
                *rates(found),
                share(each.dice >= 0.5 for each in found if each.attached),
                share(each.pieces > 1 for each in found if each.form),
            ]
            for method, found in verdicts.items()
        ),
    )
    default = verdicts["default"]
    table(
        ["setting (default method)", "lesions flagged", "normal studies clear"],
        ([setting, *rates([each for each in default if each.setting == setting])] for setting in HELD_OUT),
    )
    table_by_lesion(default)


def transfer() -> None:
    irregular = own_trials({"irregularities": IRREGULAR}, SEED + len(HELD_OUT), TRANSFER_STUDIES)
    second, with_irregularities = map(verdicts_by_method, (second_simulator_trials(), irregular))
    table(
        ["method", "second simulator: flagged", "clear", "with irregularities: flagged", "clear"],
        ([method, *rates(second[method]), *rates(with_irregularities[method])] for method in MODELS),
    )


def blacked_out(trial: Trial, percentile: float) -> Trial:
    image = trial.image
    volume = Volume.of(image, None, MODALITY.method().settings.working_spacing_mm)
    black = np.percentile(image.array[volume.to_stored(volume.breast).on_grid(image)], percentile)
    return replace(trial, image=image.with_array(np.maximum(image.array, black).astype(np.uint8)))


def windows() -> None:
    """The window's black level lies between the 70th and 90th percentiles of the breast."""
    trials = own_trials({"blacked out": Variation()}, SEED + 10, WINDOWED_STUDIES)
    verdicts = verdicts_by_method(blacked_out(trial, 70 + index % 21) for index, trial in enumerate(trials))
    table(["method", "blacked out: flagged", "clear"], ([method, *rates(verdicts[method])] for method in MODELS))


def window_reference(phantom: CtlmPhantom, breast: Region) -> Region:
    """What an ideal reader would window: the grey level that best shows the blood at over a third of its peak."""
    pixels, inside = phantom.study.image.array, breast.on_grid(phantom.study.image)
    blood = phantom.blood > np.percentile(phantom.blood[inside], 99.9) / 3
    shown, right = (np.bincount(pixels[mask], minlength=256)[::-1].cumsum()[::-1] for mask in (inside, inside & blood))
    return Region.from_mask(inside & (pixels >= np.argmax(right / (shown + right[0]))))


def segmenters() -> None:
    paper = MODALITY.method("paper").settings
    compared = {name: replace(paper, segmenter=name) for name in SEGMENTERS}
    compared |= {"fuzzy-c-means, background evened (default)": MODALITY.method().settings}
    overlaps = {name: [] for name in compared}
    for phantom in cohort(SEGMENTED_STUDIES, SEED):
        scan = Volume.of(phantom.study.image, None, paper.working_spacing_mm)
        reference = window_reference(phantom, scan.to_stored(scan.breast))
        for name, settings in compared.items():
            found = scan.to_stored(Region.from_mask(blood_rich_volume(scan, settings)))
            overlaps[name].append(overlap(found, reference))
    means = {"dice": ".2f", "jaccard": ".2f", "error_percent": ".0f"}
    table(
        ["segmenter", "Dice", "Jaccard", "overlap error, %"],
        (
            [name, *(format(fmean(getattr(each, field) for each in found), style) for field, style in means.items())]
            for name, found in overlaps.items()
        ),
    )


def resampled(image: Image) -> Image:
    array = ndimage.zoom(image.array.astype(np.float32), (1, 0.8, 1.15), order=1, mode="nearest", grid_mode=True)
    return Image.from_array(array, np.multiply(image.spacing_mm, image.size) / array.shape[::-1])


ALTERATIONS: dict[str, Callable[[Image], Image]] = {
    "mirrored": lambda image: image.with_array(image.array[:, :, ::-1]),
    "slices reversed": lambda image: image.with_array(image.array[::-1]),
    "stored as sagittal slices": lambda image: Image.from_array(image.array.T, image.spacing_mm[::-1]),
    "grey levels x 13.7 + 100": lambda image: image.with_array(image.array * 13.7 + 100),
    "grey levels x 0.6, rounded": lambda image: image.with_array(np.rint(image.array * 0.6)),
    "resampled to unequal pixels": resampled,
}


def invariance() -> None:
    def top_score(image: Image) -> float:
        return max(finding.score.value for finding in findings_of(image) if finding.score)

    changes = {name: [] for name in ALTERATIONS}
    for phantom in cohort(48, SEED):
        original = top_score(phantom.study.image)
        for name, alter in ALTERATIONS.items():
            changes[name].append(abs(top_score(alter(phantom.study.image)) - original))
    table(
        ["alteration", "top score within 0.05", "largest change"],
        ([name, share(change <= 0.05 for change in found), f"{max(found):.3f}"] for name, found in changes.items()),
    )


def share(flags: Iterable[bool]) -> str:
    values = list(flags)
    return f"{fmean(values):.1%} ({sum(values)}/{len(values)})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\nSimulated studies:\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (detection, transfer, windows, segmenters, invariance)}
    for name in sys.argv[1:] or parts:
        parts[name]()
