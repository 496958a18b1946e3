"""Trains the three mammography networks in three rounds, each of which adds patients and goes on from the one before.

python -m training.mammo CASES.csv FOLDER [ROUND ...]

The first takes about two minutes on an H200, and each of the others about half an hour on one core.
"""

import argparse
import logging
import random
from pathlib import Path

import torch
from training.mammo.backbone import pretrained
from training.mammo.cards import write_cards
from training.mammo.classifier import Classifier, refine_classifier, train_classifier
from training.mammo.detector import Detector, false_marks, train_detector
from training.mammo.export import export
from training.mammo.films import Films, load_films
from training.mammo.folds import ROUNDS
from training.mammo.optimisation import Schedule
from training.mammo.segmenter import Segmenter, train_segmenter


def start(films: Films, detector: Detector, segmenter: Segmenter, classifier: Classifier) -> None:
    train_detector(detector, films, Schedule(steps=1345, masses=16, backbone_rate=3e-4))
    marks = false_marks(detector, films, side=608, angles=2)
    train_segmenter(segmenter, films, marks, Schedule(steps=860, masses=40, backbone_rate=4e-4))
    train_classifier(classifier, films, marks, Schedule(steps=962, masses=32, backbone_rate=1.5e-4))


def refine(films: Films, detector: Detector, segmenter: Segmenter, classifier: Classifier) -> None:
    """Only the last layers learn, and slowly, so that thresholds that were set after the first round still hold."""
    marks = false_marks(detector, films, side=384, angles=1)
    for network, blocks in ((detector, 2), (segmenter, 0), (classifier, 3)):
        network.backbone.freeze(but_blocks=blocks)
    refine_classifier(classifier, films, marks, Schedule(steps=260, masses=11, backbone_rate=1e-4, head_rate=2e-4))
    train_detector(detector, films, Schedule(steps=200, masses=8, backbone_rate=6e-5, head_rate=1.5e-4))
    train_segmenter(segmenter, films, marks, Schedule(steps=80, masses=10, backbone_rate=0, head_rate=1.5e-4))


def train(table: Path, folder: Path, name: str) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    networks: dict[str, torch.nn.Module] = {
        "detector": Detector(),
        "segmenter": Segmenter(),
        "classifier": Classifier(),
    }
    earlier = list(ROUNDS)[: list(ROUNDS).index(name)]
    for role, network in networks.items():
        if earlier:
            network.load_state_dict(torch.load(folder / earlier[-1] / f"{role}.pt", map_location=device))
        else:
            network.backbone.start_from(pretrained())
        network.to(device, memory_format=torch.channels_last).eval()
    known = [fold for each in earlier for fold in ROUNDS[each]]
    (refine if earlier else start)(load_films(table, known, ROUNDS[name], device), **networks)
    (folder / name).mkdir(parents=True, exist_ok=True)
    for role, network in networks.items():
        torch.save(network.state_dict(), folder / name / f"{role}.pt")
    for role, network in networks.items():
        export(network, network.OUTPUTS, folder / name / f"mammo-{role}-1.onnx", any_size=role == "detector")
    write_cards(table, (*known, *ROUNDS[name]), folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rounds", nargs="*", default=list(ROUNDS), help=f"of {', '.join(ROUNDS)}")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger().addFilter(lambda record: "onnxruntime" not in record.pathname)
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    for name in options.rounds:
        random.seed(0)
        torch.manual_seed(0)
        train(options.table, options.folder, name)


if __name__ == "__main__":
    main()
