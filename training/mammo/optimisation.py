"""The training loop that the three networks share."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

_WARM_UP = 0.06
_AVERAGED = 0.15
"""The weights that are kept are a moving average over about this share of the steps."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    masses: int
    """In a batch, beside places with none."""
    backbone_rate: float
    head_rate: float = 1e-3


def optimise(network: nn.Module, loss_of_batch: Callable[[], Tensor], schedule: Schedule) -> None:
    """AdamW with a cosine decay. The network is left in evaluation mode, with its averaged weights."""
    groups: dict[tuple[float, float], list[Tensor]] = {}
    learning = {name: each for name, each in network.named_parameters() if each.requires_grad}
    for name, parameter in learning.items():
        rate = schedule.backbone_rate if name.startswith("backbone") else schedule.head_rate
        groups.setdefault((rate, 0.05 if parameter.ndim > 1 else 0.0), []).append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": each, "peak": rate, "weight_decay": decay} for (rate, decay), each in groups.items()], fused=True
    )
    parameters = list(learning.values())
    averages = [each.detach().clone() for each in parameters]
    network.train()
    for step in range(1, schedule.steps + 1):
        done = step / schedule.steps
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / _WARM_UP, 0.51 + 0.49 * math.cos(math.pi * done))
        loss = loss_of_batch()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        get_ema_multi_avg_fn(max(1 - 1 / (_AVERAGED * step), 0))(averages, parameters, None)
        if step % (schedule.steps // 5 or 1) == 0:
            logging.info("%s step %d: loss %.3f", type(network).__name__, step, loss.item())
    for parameter, average in zip(parameters, averages, strict=True):
        parameter.data.copy_(average)
    network.eval()


def mixed_precision(like: Tensor) -> torch.autocast:
    return torch.autocast("cuda", torch.bfloat16, enabled=like.is_cuda)
