"""Trains the three mammography networks, in about two minutes on one H200.

python -m training.mammo CASES.csv BACKBONE.safetensors FOLDER
"""

import argparse
import logging
from pathlib import Path

import torch
from safetensors.torch import load_file
from training.mammo.classifier import Classifier, train_classifier
from training.mammo.detector import Detector, false_marks, train_detector
from training.mammo.export import export
from training.mammo.films import load_films, read_rows
from training.mammo.folds import trains_networks
from training.mammo.optimisation import Schedule
from training.mammo.segmenter import Segmenter, train_segmenter


def train(table: Path, backbone: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    films, pretrained = load_films(table.parent, read_rows(table, trains_networks), device), load_file(backbone)
    detector = train_detector(films, pretrained, Schedule(steps=1345, backbone_rate=3e-4))
    export(detector, Detector.OUTPUTS, folder / "mammo-detector-1.onnx", any_size=True)
    marks = false_marks(detector, films)
    segmenter = train_segmenter(films, marks, pretrained, Schedule(steps=860, backbone_rate=4e-4))
    export(segmenter, Segmenter.OUTPUTS, folder / "mammo-segmenter-1.onnx")
    classifier = train_classifier(films, marks, pretrained, Schedule(steps=962, backbone_rate=1.5e-4))
    export(classifier, Classifier.OUTPUTS, folder / "mammo-classifier-1.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "backbone", "folder"):
        parser.add_argument(name, type=Path)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
