"""What a modality supplies to the parts that all three share: models, cohorts, reports and panels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from breastcad.errors import InputError
from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Request
from breastcad.image import Array, Study
from breastcad.method import Method, S


@dataclass(frozen=True)
class OutlinerTraining(Generic[S]):
    """How an outliner learns, in two steps so that cross-validation reads each image once."""

    examples: Callable[[Study, Request, Array, S], Mapping[str, Array] | None]
    """What one case teaches, given the `(x, y)` corners of its true box. It depends on nothing learned."""
    fit: Callable[[Sequence[Mapping[str, Array]], S], S]
    """The settings with their learned part fitted afresh to these cases."""
    outliners: tuple[str, ...]
    """The outliners that learn."""


@dataclass(frozen=True, eq=False)
class Modality(Generic[S]):
    name: str
    title: str
    settings_type: type[S]
    features: tuple[Feature, ...]
    measurements: tuple[Feature, ...]
    outliners: Mapping[str, int]
    """The version of each outliner, by name."""
    methods: tuple[Method[S], ...]
    """The default first. Each has a shipped model of the same name in `model_folder`."""
    model_folder: Path
    measure: Callable[[Study, Request, S], Analysis]
    """The one path from pixels to features, for training and scoring alike. Clicks, then outlines, come first."""
    comparisons: Mapping[str, Sequence[Method[S]]] = field(default_factory=dict)
    """The paper's tables by title, each a list of methods for `evaluate` to cross-validate side by side."""
    outliner_training: OutlinerTraining[S] | None = None

    @property
    def method_names(self) -> list[str]:
        return [method.name for method in self.methods]

    def method(self, name: str | None = None) -> Method[S]:
        """The method of that name, or the default."""
        for method in self.methods:
            if name in (None, method.name):
                return method
        raise InputError(f'{self.title} has no method "{name}"; choose from {", ".join(self.method_names)}.')


AnyModality = Modality[Any]
