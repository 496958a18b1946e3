"""Train the shipped network and those of the folds side by side, on one stream of simulated studies, for a set time."""

import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from training.mri_search.fields import DEVICE, SHAPE, blurred, chance, places
from training.mri_search.folds import FOLDS, NETWORKS
from training.mri_search.lesions import add_lesions
from training.mri_search.network import BreastNetwork, LesionNetwork
from training.mri_search.scanner import Scan, scan
from training.mri_search.scenes import Volume, anatomy_volume, from_anatomy, from_study, study_volume

LEARNING_RATE = 5e-3
FIXED_NORMS_FROM = 0.9
"""Batches are small, so the end of training uses the fixed statistics that the exported network will."""
PATCH_VOXELS = 64
PATCHES_PER_SCAN = 10


@dataclass
class Fold:
    """The cases of one fold, and the latest examples that were made from them alone."""

    studies: list[Volume] = field(default_factory=list)
    anatomies: list[Volume] = field(default_factory=list)
    stamps: list[Tensor] = field(default_factory=list)
    examples: list[Tensor] = field(default_factory=list)
    """Each has two channels, then the targets, then their weights."""


@dataclass(frozen=True)
class Task:
    network: Callable[[], BreastNetwork | LesionNetwork]
    examples: Callable[[Scan], list[Tensor]]
    real_share: float
    most_lesions: int
    batch: int
    remembered: int
    """Examples for each fold."""
    entropy_weight: float
    """Against the Dice loss. Lesions are rare, so their mean cross-entropy is small."""


def breast_examples(scanned: Scan) -> list[Tensor]:
    layers = torch.stack([blurred(scanned.post, (0.3, 0.3, 0.3)), scanned.breast, (scanned.post > 0).float()])
    post, breast, seen = functional.interpolate(layers[None], [2 * count // 3 for count in SHAPE], mode="trilinear")[0]
    return [
        torch.stack(
            [*BreastNetwork.channels(post), breast, torch.full_like(breast, scanned.bright_fat), seen, breast / 3]
        ).half()
    ]


def lesion_examples(scanned: Scan) -> list[Tensor]:
    channels = LesionNetwork.channels(scanned.post, scanned.pre, scanned.breast)
    layers = torch.stack([*channels, scanned.lesion, scanned.weight]).half()
    patches = []
    for place in places(scanned.breast + 15 * scanned.lesion, PATCHES_PER_SCAN):
        starts = (at - random.randint(16, PATCH_VOXELS - 16) for at in place)
        z, y, x = (min(max(start, 0), count - PATCH_VOXELS) for start, count in zip(starts, SHAPE, strict=True))
        patches.append(layers[:, z : z + PATCH_VOXELS, y : y + PATCH_VOXELS, x : x + PATCH_VOXELS].clone())
    return patches


TASKS = {
    "breast": Task(BreastNetwork, breast_examples, 0.4, 3, batch=4, remembered=200, entropy_weight=10),
    "lesions": Task(LesionNetwork, lesion_examples, 0.55, 9, batch=18, remembered=1500, entropy_weight=40),
}


def read_folds(path: Path) -> list[Fold]:
    cases: dict[tuple[str, int, str], dict[str, Tensor]] = defaultdict(dict)
    with np.load(path) as pack:
        for key, array in pack.items():
            kind, fold, name, part = key.split("/")
            cases[kind, int(fold), name][part] = torch.from_numpy(np.ascontiguousarray(array)).to(DEVICE)
    folds = [Fold() for _ in range(FOLDS)]
    for (kind, number, _), arrays in cases.items():
        if kind == "study":
            folds[number].studies.append(study_volume(arrays["labels"], arrays["post"], arrays.get("pre")))
        elif kind == "anatomy":
            folds[number].anatomies.append(anatomy_volume(arrays["labels"]))
        else:
            folds[number].stamps.append(arrays["layers"] / 255)
    return folds


def simulate(fold: Fold, task: Task) -> Scan:
    real, has_pre = chance(task.real_share), chance(0.45)
    scene = from_study(random.choice(fold.studies)) if real else from_anatomy(random.choice(fold.anatomies))
    add_lesions(scene, fold.stamps, task.most_lesions, has_pre)
    return scan(scene, has_pre)


def loss_of(logits: Tensor, target: Tensor, weight: Tensor, task: Task) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight)
    found = logits.sigmoid()
    dice = (2 * (weight * found * target).sum() + 1) / ((weight * (found**2 + target**2)).sum() + 1)
    return task.entropy_weight * entropy + (1 - dice) / 2


class Learner:
    """One network, with the folds that it may learn from."""

    def __init__(self, task: Task, folds: list[Fold]) -> None:
        self.task, self.folds, self.steps = task, folds, 0
        self.network = task.network().to(DEVICE, memory_format=torch.channels_last_3d)
        self.optimiser = torch.optim.AdamW(self.network.parameters(), betas=(0.9, 0.98), weight_decay=0.05)
        self.norms = [each for each in self.network.modules() if isinstance(each, torch.nn.BatchNorm3d)]
        self.recent_loss = torch.ones((), device=DEVICE)

    def step(self, progress: float) -> None:
        self.steps += 1
        for norm in self.norms:
            norm.train(progress < FIXED_NORMS_FROM)
        batch = torch.stack([random.choice(random.choice(self.folds).examples) for _ in range(self.task.batch)])
        batch = batch.flip(-1) if chance(0.5) else batch
        with torch.autocast(DEVICE.type, torch.bfloat16):
            logits = self.network.unet(batch[:, :2].bfloat16())
        target, weight = batch[:, 2:].float().chunk(2, dim=1)
        loss = loss_of(logits.float(), target, weight, self.task)
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        rate = min(self.steps / 60, math.cos(progress * math.pi / 2) ** 1.5)
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
        self.optimiser.step()
        self.recent_loss.lerp_(loss.detach(), 0.01)


def train(folds: list[Fold], task: Task, seconds: float, path: Path) -> None:
    """The shipped network takes as many steps as those of the folds together."""
    learners = [Learner(task, folds[:number] + folds[number + 1 :]) for number in range(len(NETWORKS))]
    start, rounds = time.monotonic(), 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        for fold in folds if rounds < 4 else [folds[rounds % FOLDS]]:
            fresh = [each.nan_to_num(0, 0, 0) for each in task.examples(simulate(fold, task))]
            fold.examples = [*fold.examples, *fresh][-task.remembered :]
        for turn in (2 * rounds, 2 * rounds + 1):
            learners[turn % FOLDS].step(progress)
            learners[-1].step(progress)
        rounds += 1
        if rounds % 300 == 0:
            print(f"{progress:.0%}:", *(f"{each.steps} steps, loss {each.recent_loss:.3f};" for each in learners))
            _save(learners, path)
    _save(learners, path)


def _save(learners: list[Learner], path: Path) -> None:
    torch.save({name: each.network.state_dict() for name, each in zip(NETWORKS, learners, strict=True)}, path)


def main(pack: str, name: str, out: str, seconds: str) -> None:
    random.seed(name)
    torch.manual_seed(random.getrandbits(32))
    torch.backends.cudnn.benchmark = True
    train(read_folds(Path(pack)), TASKS[name], float(seconds), Path(out) / f"{name}.pt")


if __name__ == "__main__":
    main(*sys.argv[1:])
