"""The card beside each trained network."""

import json
import logging
import os
from collections.abc import Collection
from pathlib import Path

from training.mammo.folds import fold_of

from breastcad.io import read_cases, read_study
from breastcad.networks import cards, write_card

PURPOSES = {
    "detector": "Finds masses on a mammogram, but not calcifications, and estimates the breast's density."
    " No mark does not mean no cancer.",
    "segmenter": "Outlines the mammographic mass at a click.",
    "classifier": "Describes a mammographic mass in BI-RADS terms, and rates how malignant it looks.",
}
DATA_TERMS = "CBIS-DDSM (Lee et al., Sci Data 4:170177, 2017), CC BY 3.0"
TERMS = (
    f"{DATA_TERMS}. Tuned from ConvNeXt-Tiny (Liu et al., CVPR 2022): timm's convnext_tiny.fb_in22k_ft_in1k,"
    " Apache-2.0."
)


def write_cards(table: Path, folds: Collection[int], folder: Path) -> None:
    """Logs the SHA-256 by which a method names each network."""
    cases = [case for case in read_cases(table) if fold_of(case.patient) in folds]
    digests = {read_study(case.source).image.digest for case in cases}
    patients = {case.patient for case in cases}
    data = f"{len(digests):,} scanned films of {len(patients)} patients with masses, from CBIS-DDSM's training split"
    for role, purpose in PURPOSES.items():
        sha256 = write_card(folder / f"mammo-{role}-1.onnx", purpose, data, TERMS, digests, patients)
        logging.info("%s %s", role, sha256)


def networks_in(folder: Path) -> dict[str, str]:
    """By role, as a method names them. They are at hand from now on, to this process and its workers."""
    os.environ["BREASTCAD_WEIGHTS"] = str(folder)
    cards.cache_clear()
    return {role: json.loads((folder / f"mammo-{role}-1.json").read_bytes())["sha256"] for role in PURPOSES}
