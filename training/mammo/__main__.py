"""Trains the three mammography networks, in about four minutes on one H200.

python -m training.mammo.backbone BACKBONE.safetensors
python -m training.mammo CASES.csv BACKBONE.safetensors FOLDER [--hold-out]
python -m training.mammo.cards CASES.csv FOLDER [--hold-out]
"""

import argparse
import logging
import math
import random
from pathlib import Path

import torch
from safetensors.torch import load_file
from training.mammo.classifier import Classifier, train_classifier
from training.mammo.detector import Detector, false_marks, train_detector
from training.mammo.export import export
from training.mammo.films import load_films, read_rows
from training.mammo.folds import HELD_OUT, fold_of
from training.mammo.optimisation import Schedule
from training.mammo.segmenter import Segmenter, train_segmenter

SEED = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("backbone", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="leave out the patients that the benchmark uses")
    parser.add_argument("--seconds", type=float, default=math.inf, help="shorten the schedules to fit this time")
    arguments = parser.parse_args()
    folder, seconds = arguments.folder, arguments.seconds
    folder.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True

    rows = read_rows(arguments.table, lambda patient: not arguments.hold_out or fold_of(patient) != HELD_OUT)
    films = load_films(arguments.table.parent, rows, torch.device("cuda" if torch.cuda.is_available() else "cpu"))

    detector = train_detector(films, load_file(arguments.backbone), Schedule(3300, 1.6e-4, 0.43 * seconds))
    export(detector, Detector.OUTPUTS, folder / "mammo-detector-1.onnx", any_size=True)
    # Having seen whole films, the detector is a better start for the others than ImageNet is.
    start = detector.backbone.state_dict()
    classifier = train_classifier(films, false_marks(detector, films), start, Schedule(1900, 1.4e-4, 0.29 * seconds))
    export(classifier, Classifier.OUTPUTS, folder / "mammo-classifier-1.onnx")
    segmenter = train_segmenter(films, start, Schedule(2600, 4e-4, 0.28 * seconds))
    export(segmenter, Segmenter.OUTPUTS, folder / "mammo-segmenter-1.onnx")


if __name__ == "__main__":
    main()
