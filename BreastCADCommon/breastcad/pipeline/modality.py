"""What a modality supplies to the parts that all three share: models, cohorts, reports and panels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from breastcad import networks
from breastcad.errors import InputError
from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Request
from breastcad.image import Array, Study
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.stages import Context


@dataclass(frozen=True)
class SegmenterTraining(Generic[S]):
    """How a segmenter learns, in two steps so that cross-validation reads each image once."""

    examples: Callable[[Study, Request, Array, S], Mapping[str, Array] | None]
    """One case's training examples, given the `(x, y)` corners of its true box. They depend on nothing learned."""
    fit: Callable[[Sequence[Mapping[str, Array]], S], S]
    """The settings with their learned part fitted afresh to these cases."""
    segmenters: tuple[str, ...]
    """Those that learn."""


@dataclass(frozen=True)
class FollowUp:
    """How lesions are followed through one patient's visits, which come oldest first."""

    track: Callable[[Sequence[Context], Sequence[Analysis]], Sequence[Analysis]]
    """Gives each lesion a finding in every visit, under one `lesion_id`."""
    compare: Callable[[Sequence[Analysis]], Sequence[Analysis]]
    """Gives the changes, from the `lesion_id`s alone, so that a reader can change a match."""
    shown: tuple[str, ...]
    """The measurements and features that a report sets side by side."""


@dataclass(frozen=True)
class Presentation:
    """How a modality's readers are used to seeing it, and what DICOM calls it."""

    as_stored: bool = False
    """Mammograms are stored as they are hung, and tomosynthesis is read in its slices alone."""
    green: bool = False
    procedure: str = "ImagingProcedure"
    finding_type: str = "Lesion"
    """These two are keywords of SNOMED CT concepts in pydicom's dictionary."""


def _as_given(study: Study, request: Request) -> tuple[Study, Request]:
    return study, request


def _none(settings: object) -> Collection[str]:
    return ()


@dataclass(frozen=True, eq=False)
class Modality(Generic[S]):
    """It is sent to a cohort's workers, so it holds no lambda."""

    name: str
    title: str
    settings_type: type[S]
    features: tuple[Feature, ...]
    measurements: tuple[Feature, ...]
    segmenters: Mapping[str, int]
    """The newest version of each, by name. As with features, every earlier version stays beside it."""
    methods: tuple[Method[S], ...]
    """The default first. Each has a shipped model of the same name in `model_folder`."""
    model_folder: Path
    prepare: Callable[[Study, Request, Method[S]], Context]
    confirm: Callable[[Study, Request], tuple[Study, Request]] = _as_given
    """Checks the headers against the pixels, and mends or refuses the study, before it is prepared."""
    link: Callable[[Sequence[Analysis]], Sequence[Analysis]] | None = None
    """Gives the views of one lesion the same `lesion_id`. A modality without it has no views to fuse."""
    follow_up: FollowUp | None = None
    image_measurements: tuple[Feature, ...] = ()
    """What is measured of a whole image or breast."""
    unmeasured: Callable[[S], Collection[str]] = _none
    """The features that these settings switch off."""
    presentation: Presentation = Presentation()
    comparisons: Mapping[str, Sequence[Method[S]]] = field(default_factory=dict)
    """The paper's tables by title, each a list of methods for `evaluate` to cross-validate side by side."""
    segmenter_training: SegmenterTraining[S] | None = None

    @property
    def method_names(self) -> list[str]:
        return [method.name for method in self.methods]

    def method(self, name: str | None = None) -> Method[S]:
        """The method of that name, or the default."""
        for method in self.methods:
            if name in (None, method.name):
                return method
        raise InputError(f'{self.title} has no method "{name}"; choose from {", ".join(self.method_names)}.')

    def missing_definitions(self, method: Method[S]) -> list[str]:
        """What a method, perhaps of a later release, names and this one lacks."""
        newest = {feature.name: feature.version for feature in self.features} | dict(self.segmenters)
        named = (method.settings.outliner, *method.recipe.columns, *method.versions)
        return [
            *(f"version {method.version(n)} of {n}" for n in named if not 0 < method.version(n) <= newest.get(n, 0)),
            *(f"the {role} {sha[:12]}" for role, sha in method.networks.items() if sha not in networks.cards()),
        ]

    def require_measured(self, method: Method[S]) -> None:
        switched_off = self.unmeasured(method.settings)
        for name in method.recipe.columns:
            if name in switched_off:
                raise InputError(f"The score needs {name}, which these settings do not measure; change one of them.")


AnyModality = Modality[Any]
