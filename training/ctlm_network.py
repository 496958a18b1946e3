"""Train the CTLM network on simulated studies. It needs PyTorch.

uv run --with torch,onnxslim python training/ctlm_network.py OUT.onnx [STUDIES]
"""

import sys
from collections import deque
from pathlib import Path

import numpy as np
import onnxslim
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from breastcad.cohort.workers import Workers
from breastcad.ctlm import network
from breastcad.ctlm.phantom import IRREGULAR, TRAINING, simulate
from breastcad.ctlm.simulator.lesions import FORMS
from breastcad.ctlm.volume import Volume
from breastcad.image import Array
from breastcad.io import require_free_file
from breastcad.networks import write_card

SEED = 2  # The shipped models learn from seed 1, and are judged on seeds from 1000.
STUDIES = 15_000
IRREGULAR_SHARE = 0.6
MOST_LESIONS = 4
REMEMBERED_STUDIES = 3000
REPLAYS = 2
"""Each step learns from one new study and this many earlier ones, since simulating costs more than learning."""
WARM_UP, COOL_DOWN = 0.005, 0.7
"""The shares of the steps over which the learning rate rises from 0, and falls back to it."""
VOXELS_PER_LESION = 400
"""So many voxels' errors weigh as much as missing a lesion."""
FALSE_PEAKS = 8


_FINE, _COARSE = 32, 48
LAYERS = {
    "stem": (_FINE, 3, 16),
    "fine_1": (_FINE, 3, _FINE),
    "fine_2": (_FINE, 3, _FINE),
    "down": (_COARSE, 1, 8 * _FINE),
    "coarse_1": (_COARSE, 3, _COARSE),
    "coarse_2": (_COARSE, 3, _COARSE),
    "context": (_COARSE, 1, _COARSE),
    "coarse_3": (_COARSE, 3, _COARSE),
    "coarse_4": (_COARSE, 3, _COARSE),
    "up": (8 * _FINE, 1, _COARSE),
    "fine_3": (_FINE, 3, _FINE),
    "head": (8, 1, _FINE),
}
"""Each convolution's output channels, width and input channels."""


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict()
        for name, (outputs, width, inputs) in LAYERS.items():
            self.weights[name] = torch.randn(outputs, width**3 * inputs) / (width**3 * inputs) ** 0.5
            self.weights[f"{name}_bias"] = torch.full((outputs,), -5.0 if name == "head" else 0.0)

    def forward(self, volume: Tensor) -> Tensor:
        """From `[z, y, x, channel]` to `[z, y, x]`, by way of voxels twice and four times as wide."""
        fine = self._refine(self._convolve("stem", fold(volume)).relu(), "fine_1", "fine_2")
        coarse = self._refine(self._convolve("down", fold(fine)).relu(), "coarse_1", "coarse_2")
        # A mean over the blood tells each place how wide and how sharp this study's vessels are.
        blood = fold(fold(volume[..., :1])).mean(-1)[..., None]
        usual = (coarse * blood).sum((0, 1, 2)) / (blood.sum() + 1e-6)
        coarse = self._refine(coarse + self._convolve("context", usual[None, None, None]), "coarse_3", "coarse_4")
        fine = self._refine((fine + unfold(self._convolve("up", coarse))).relu(), "fine_3")
        return unfold(self._convolve("head", fine))[..., 0]

    def _refine(self, array: Tensor, *names: str) -> Tensor:
        for name in names:
            array = array + self._convolve(name, array).relu()
        return array

    def _convolve(self, name: str, array: Tensor) -> Tensor:
        result = functional.conv3d(array[None].permute(0, 4, 1, 2, 3), *self._parameters_of(name), padding="same")
        return result.permute(0, 2, 3, 4, 1)[0]

    def _parameters_of(self, name: str) -> tuple[Tensor, Tensor]:
        """A layer's kernel, `[output, input, z, y, x]`, and its bias."""
        outputs, width, inputs = LAYERS[name]
        kernel = self.weights[name].view(outputs, width, width, width, inputs).permute(0, 4, 1, 2, 3)
        return kernel.float(), self.weights[f"{name}_bias"].float()


class PlanarNetwork(Network):
    """The same sums as 2D convolutions of a stack of planes, since ONNX Runtime has fast kernels only for those."""

    def _convolve(self, name: str, array: Tensor) -> Tensor:
        kernel, bias = self._parameters_of(name)
        if LAYERS[name][1] == 1:
            return functional.linear(array, kernel.flatten(1), bias)
        return winograd_along_z(array.permute(0, 3, 1, 2), kernel).permute(0, 2, 3, 1) + bias


# Winograd's F(4, 3), as in Lavin and Gray, CVPR 2016.
_OF_PLANES = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_OF_KERNEL = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OF_PRODUCTS = torch.tensor([[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


def winograd_along_z(planes: Tensor, kernel: Tensor) -> Tensor:
    """A 3 x 3 x 3 convolution of `[z, channel, y, x]` that gives four planes by six 2D convolutions, not twelve."""
    z, channels, y, x = planes.shape
    padded = functional.pad(planes.flatten(1), (0, 0, 1, 4))
    tiles = padded[torch.arange(0, z, 4)[:, None] + torch.arange(6)]
    kernels = torch.einsum("tz,oizyx->toiyx", _OF_KERNEL, kernel).flatten(0, 1)
    products = functional.conv2d((_OF_PLANES @ tiles).reshape(-1, 6 * channels, y, x), kernels, padding=1, groups=6)
    return (_OF_PRODUCTS @ products.reshape(tiles.shape[0], 6, -1)).reshape(-1, kernel.shape[0], y, x)[:z]


def fold(array: Tensor) -> Tensor:
    """Make each cube of eight voxels one voxel, with eight times the channels."""
    z, y, x = (length // 2 for length in array.shape[:3])
    return array.reshape(z, 2, y, 2, x, 2, -1).permute(0, 2, 4, 3, 1, 5, 6).reshape(z, y, x, -1)


def unfold(array: Tensor) -> Tensor:
    z, y, x = array.shape[:3]
    return array.reshape(z, y, x, 2, 2, 2, -1).permute(0, 4, 1, 3, 2, 5, 6).reshape(2 * z, 2 * y, 2 * x, -1)


def example(number: int) -> Array:
    """`[z, y, x, 4]`: the network's two channels, how much of each voxel is lesion, and which lesion's it is."""
    rng = np.random.default_rng((SEED, number, 1))
    forms = [FORMS[index] for index in rng.integers(len(FORMS), size=rng.integers(MOST_LESIONS + 1))]
    phantom = simulate((SEED, number), forms, IRREGULAR if rng.random() < IRREGULAR_SHARE else TRAINING)
    scan = Volume.of(phantom.study.image, None, network.STEP_MM)
    truth = np.zeros((*scan.values.shape, 2))
    for label, lesion in enumerate(phantom.lesions, start=1):
        coverage = scan.grid.sample(scan.orientation.array(lesion.region.on_grid(phantom.study.image)))
        truth[..., 0] = np.maximum(truth[..., 0], coverage)
        truth[coverage > 0.5, 1] = label
    seen = network.channels(scan.blood.excess, scan.skin_distance_mm)
    return np.concatenate([seen, truth], axis=-1, dtype=np.float16)


def augmented(rng: Generator, volume: Array) -> Tensor:
    """Mirrored, turned, shifted against the network's blocks, and a little brighter or darker."""
    volume = np.flip(volume, tuple(np.flatnonzero(rng.random(3) < 0.5))).swapaxes(1, rng.integers(1, 3))
    volume = np.pad(volume, [*((shift, 0) for shift in rng.integers(network.BLOCK, size=3)), (0, 0)])
    result = torch.from_numpy(np.ascontiguousarray(network.whole_blocks(volume))).float()
    result[..., 0] *= np.exp(rng.normal(0, 0.12))
    return result


def loss(log_odds: Tensor, coverage: Tensor, labels: Tensor) -> Tensor:
    """Every voxel counts, for the outline. So do each lesion's peak and the highest others, which decide a study."""
    total = functional.binary_cross_entropy_with_logits(log_odds, coverage, reduction="sum") / VOXELS_PER_LESION
    inside, owners = log_odds[labels > 0], labels[labels > 0]
    for label in owners.unique():
        misses = functional.softplus(-inside[owners == label])
        total = total + misses.min() + misses.mean() / 2
    highest, holds_lesion = (fold(fold(each[..., None])).amax(-1) for each in (log_odds, coverage))
    far = highest[functional.max_pool3d(holds_lesion[None], 3, 1, 1)[0] == 0]
    return total + functional.softplus(far.topk(min(FALSE_PEAKS, len(far))).values).sum() / 2


def train(studies: int, workers: Workers) -> Network:
    torch.manual_seed(SEED)
    rng, model = np.random.default_rng(SEED), Network()
    hidden = [name for name in LAYERS if name != "head"]
    optimisers = [
        torch.optim.Muon([model.weights[name] for name in hidden], lr=0.007, weight_decay=0.03, momentum=0.9),
        torch.optim.Adam([weight for name, weight in model.weights.items() if name not in hidden], lr=0.002),
    ]

    def rate(step: int) -> float:
        return min(step / studies / WARM_UP, 1, (1 - step / studies) / COOL_DOWN)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, rate) for optimiser in optimisers]
    memory: deque[Array] = deque(maxlen=REMEMBERED_STUDIES)
    for fresh in workers.map(example, range(studies), "Training"):
        memory.append(fresh)
        for study in (fresh, *(memory[index] for index in rng.integers(len(memory), size=REPLAYS))):
            volume = augmented(rng, study)
            with torch.autocast("cpu", torch.bfloat16):
                log_odds = model(volume[..., :2])
            loss(log_odds.float(), volume[..., 2], volume[..., 3]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        model.zero_grad()
    return model


def export(model: Network, out: Path) -> None:
    """The weights are stored in half precision, and computed with in single."""
    sides, planar = dict(enumerate("zyx")), PlanarNetwork()
    planar.load_state_dict(model.state_dict())
    torch.onnx.export(
        planar.half(),
        (torch.zeros(8, 8, 8, 2),),
        out,
        input_names=["volume"],
        output_names=["log_odds"],
        dynamic_axes={"volume": sides, "log_odds": sides},
        do_constant_folding=False,
        opset_version=17,
        dynamo=False,
    )
    # The traced graph spends most of its nodes on shapes, which doubles the time that it takes to load.
    onnxslim.slim(str(out), str(out), size_threshold=1000)
    write_card(out, "A 3D U-Net that finds angiogenesis.", "simulated CTLM studies, and no patient", "")


def main(out: str, studies: str = str(STUDIES)) -> None:
    require_free_file(out)
    with Workers(1, show_progress=True) as workers:
        model = train(int(studies), workers)
    export(model, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
