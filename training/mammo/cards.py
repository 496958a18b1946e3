"""Writes the card beside each trained network, and prints the SHA-256 by which a method names it.

python -m training.mammo.cards CASES.csv FOLDER
"""

import sys
from pathlib import Path

from training.mammo.folds import trains_networks

from breastcad.io import read_cases, read_study
from breastcad.networks import write_card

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


def main(table: str, folder: str) -> None:
    cases = [case for case in read_cases(table) if trains_networks(case.patient)]
    digests = {read_study(case.source).image.digest for case in cases}
    patients = len({case.patient for case in cases})
    data = f"{len(digests):,} scanned films of {patients} patients with masses, from CBIS-DDSM's training split"
    for role, purpose in PURPOSES.items():
        print(role, write_card(Path(folder) / f"mammo-{role}-1.onnx", purpose, data, TERMS, digests))


if __name__ == "__main__":
    main(*sys.argv[1:])
