"""The training loop that the three networks share."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

_HEAD_RATE = 1e-3
_WARM_UP = 0.06
_AVERAGED = 0.15
"""The weights that are kept are a moving average over about this share of the steps."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    backbone_rate: float
    most_seconds: float
    """On a slower machine the schedule is compressed to end by then."""


def optimise(network: nn.Module, loss_of_batch: Callable[[], Tensor], schedule: Schedule) -> None:
    """AdamW with a cosine decay. The network is left in evaluation mode, with its averaged weights."""
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = schedule.backbone_rate if name.startswith("backbone") else _HEAD_RATE
        groups.setdefault((rate, 0.05 if parameter.ndim > 1 else 0.0), []).append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": each, "peak": rate, "weight_decay": decay} for (rate, decay), each in groups.items()], fused=True
    )
    parameters = list(network.parameters())
    averages = [each.detach().clone() for each in parameters]
    network.train()
    start = time.monotonic()
    for step in range(1, schedule.steps + 1):
        done = max(step / schedule.steps, (time.monotonic() - start) / schedule.most_seconds)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / _WARM_UP, 0.51 + 0.49 * math.cos(math.pi * min(done, 1)))
        loss = loss_of_batch()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        get_ema_multi_avg_fn(max(1 - 1 / (_AVERAGED * step), 0))(averages, parameters, None)
        if step % 250 == 0 or done >= 1:
            logging.info(
                "%s step %d, %.0f s: %.3f", type(network).__name__, step, time.monotonic() - start, loss.item()
            )
        if done >= 1:
            break
    for parameter, average in zip(parameters, averages, strict=True):
        parameter.data.copy_(average)
    network.eval()


def mixed_precision(like: Tensor) -> torch.autocast:
    return torch.autocast("cuda", torch.bfloat16, enabled=like.is_cuda)
