"""Out-of-sample scores, with the cases that they come from and those that are left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from breastcad.cases import Case
from breastcad.cohort.observation import Observation, Observed
from breastcad.pipeline.method import AnyMethod


@dataclass(frozen=True, slots=True)
class Prediction:
    """A finding with its out-of-sample score, which is NaN for a missed lesion or an unscored finding."""

    case: Case
    person: str
    """The case's patient, under one ID for all who share an image."""
    finding: Observed
    view: str
    malignant: bool
    score: float
    threshold: float
    confident: bool
    """Whether a search is sure enough of it to call it suspicious."""
    problem: str
    failed: bool
    """Whether the problem is a fault of the case, and not a miss or an unfamiliar finding."""
    repeat: int
    chosen: tuple[str, ...]
    """The features of the classifier that scored it."""

    @property
    def suspicious(self) -> bool:
        return self.confident and self.score >= self.threshold


@dataclass(frozen=True)
class LeftOut:
    """Rows that count in no figure, and those that may flatter one but must count."""

    trained_on: list[int] = field(default_factory=list)
    copies: list[int] = field(default_factory=list)
    training_is_unknown: bool = False
    """A model that keeps no digests may have been trained on other rows than `trained_on`."""
    seen_by_networks: list[int] = field(default_factory=list)
    """These count, since too few would be left without them."""
    with_training_ids: list[int] = field(default_factory=list)
    """These count, since only their IDs are those of a network's training patients."""

    def notes(self, name: str) -> Iterator[str]:
        if self.trained_on:
            yield f'"{name}" was trained on these patients: {len(self.trained_on)} case(s) are left out of its figures.'
        if self.training_is_unknown:
            yield f'"{name}" keeps no record of its training images; its figures hold only if these are not among them.'
        if self.seen_by_networks:
            yield (
                f'The figures of "{name}" are optimistic: its networks were trained on the patients of'
                f" {len(self.seen_by_networks)} case(s), and too few others are left to test it on."
            )
        if self.with_training_ids:
            yield (
                f'The figures of "{name}" are optimistic unless its networks were trained on other people: '
                f"{len(self.with_training_ids)} case(s) have the ID of one of their training patients."
            )
        if self.copies:
            yield f"{len(self.copies)} case(s) are copies of another patient's, and are left out."


@dataclass(frozen=True, eq=False)
class Validation:
    method: AnyMethod
    description: str
    retrained: bool
    training_images: frozenset[str]
    """The digests of the images behind the parts that were not fitted afresh in each fold, apart from networks."""
    people: dict[int, str]
    cases: Sequence[Case]
    predictions: list[Prediction] = field(default_factory=list)
    observations: dict[int, Observation] = field(default_factory=dict)
    """By row, as the case was measured when it was tested."""
    methods: dict[int, AnyMethod] = field(default_factory=dict)
    """By row, the method with the segmenter that measured it."""
    left_out: LeftOut = field(default_factory=LeftOut)
