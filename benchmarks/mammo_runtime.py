"""The shipped mammography networks beside the same architectures in float32 PyTorch, on one thread.

OMP_NUM_THREADS=1 python -m benchmarks.mammo_runtime
"""

import time
import timeit
from collections.abc import Callable
from functools import partial

import torch
from training.mammo.classifier import Classifier
from training.mammo.detector import Detector
from training.mammo.segmenter import Segmenter

from breastcad import networks
from breastcad.mammo.inference import SHIPPED_NETWORKS
from breastcad.mammo.network_layout import PATCH_SIDE

PATCH, BREAST = (PATCH_SIDE, PATCH_SIDE), (416, 256)
PEERS = {"detector": (Detector, BREAST), "segmenter": (Segmenter, PATCH), "classifier": (Classifier, PATCH)}


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=10))


@torch.inference_mode()
def main() -> None:
    for role, (network, shape) in PEERS.items():
        image = torch.rand(1, 1, *shape)
        ours = milliseconds(partial(networks.run, SHIPPED_NETWORKS[role], image=image.numpy()))
        theirs = milliseconds(partial(network().eval().to(memory_format=torch.channels_last), image))
        print(f"{role}: {ours:.0f} ms against {theirs:.0f} ms, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
