"""One call from an image to scored findings, for programmers. Each modality offers it as `analyse`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Generic, Literal

import numpy as np

from breastcad.cases import Source
from breastcad.findings import Analysis
from breastcad.image import Array, Image, Region, Side, Study
from breastcad.io import apply_source, read_masks, read_request, read_study, regions_of_mask, require_usable
from breastcad.io.atomic import AnyPath
from breastcad.model import Model
from breastcad.model_file import load_model
from breastcad.pipeline.method import S
from breastcad.pipeline.modality import Modality
from breastcad.scoring import analyse


@dataclass(frozen=True)
class Analyser(Generic[S]):
    modality: Modality[S]

    def __call__(
        self,
        image: Study | Image | Array | AnyPath | Sequence[AnyPath],
        at: Sequence[float] | None = None,
        *,
        mask: Region | Array | AnyPath | None = None,
        model: Model[S] | Path | str | None = None,
        spacing_mm: float | Sequence[float] | None = None,
        axes: str | None = None,
        side: Side | None = None,
        view: str | None = None,
        times_s: Sequence[float] | None = None,
        phases: Sequence[int] | None = None,
        correct_motion: bool = True,
        polarity: Literal["positive", "negative"] | None = None,
    ) -> Analysis:
        """Score each lesion that `mask` outlines, or else the one at the pixel `at`, or else all that a search finds.

        An array is indexed `[y, x]`, `[z, y, x]` or `[phase, z, y, x]`, and `at` is `(x, y)` or `(x, y, z)`. `model` is
        a loaded model, a model file or a shipped model's name. The rest replace what the image says of itself.
        """
        source = Source(
            images=(),
            spacing_mm=None if spacing_mm is None else tuple(np.atleast_1d(spacing_mm).tolist()),
            axes=axes,
            side=side,
            view=view,
            times_s=None if times_s is None else tuple(times_s),
            click=None if at is None else tuple(at),
            phases=None if phases is None else tuple(phases),
            correct_motion=correct_motion,
            polarity=polarity,
        )
        if isinstance(image, str | PathLike | Sequence):
            paths = [image] if isinstance(image, str | PathLike) else image
            source = replace(source, images=tuple(map(Path, paths)))
            study = read_study(source)
        else:
            study = apply_source(_as_study(image), source)
        request = read_request(source, study)
        if mask is not None:
            request = replace(request, clicks=(), outlines=_outlines(mask, study.image, source))
        return analyse(self.modality, study, request, load_model(self.modality, model))


def _as_study(image: Study | Image | Array) -> Study:
    if isinstance(image, Study):
        return image
    if isinstance(image, Image):
        phases: tuple[Image, ...] = (image,)
    else:
        phases = tuple(map(Image.from_array, image if image.ndim == 4 else [image]))
    for phase in phases:
        require_usable(phase, "The image")
    return Study(phases)


def _outlines(mask: Region | Array | AnyPath, image: Image, source: Source) -> tuple[Region, ...]:
    if isinstance(mask, Region):
        return (mask,)
    return read_masks(mask, image, source=source) if isinstance(mask, str | PathLike) else regions_of_mask(mask, image)
