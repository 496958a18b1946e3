"""What an analysis is asked for, and what it returns: image -> outline -> features -> score -> explanation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from breastcad.image import Array, Image, Point, Region, Study

Progress = Callable[[float, str], None]
"""Told the share done and the step under way. It may raise to cancel the work."""


def no_progress(share: float, step: str) -> None:
    """The progress callback for callers that do not watch."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a step that takes the work from one share to another."""
    return lambda share, step: progress(start + share * (stop - start), step)


@dataclass(frozen=True)
class Request:
    """All that the user says about a study. It holds no label, so no label can reach a prediction."""

    clicks: tuple[Point, ...] = ()
    """Each is outlined and becomes a finding."""
    outlines: tuple[Region, ...] = ()
    """Each becomes a finding as it is. A corrected outline comes back in here."""
    search: bool = False
    """Look for lesions beside the clicks and outlines too. With neither, there is always a search."""
    breast: Region | None = None
    """A known or corrected breast mask, used instead of finding one."""
    phases: tuple[int, ...] | None = None
    """MRI: the pre-contrast, early and late phases, counted from 0, instead of the detected ones."""
    correct_motion: bool = True
    boxes: tuple[Region, ...] = ()
    """MRI: the reader's boxes for the functional tumour volume. A finding uses the first that holds its centre."""
    omitted: tuple[Region, ...] = ()
    """MRI: voxels, such as vessels, that this volume leaves out."""
    detail: bool = True
    """Whether to work out `variants`, `evidence` and `maps`, which cohorts skip. The score is the same without."""
    progress: Progress = no_progress

    @property
    def searches(self) -> bool:
        return self.search or not (self.clicks or self.outlines)


@dataclass(frozen=True)
class Contribution:
    """One feature's part in a score."""

    feature: str
    value: float
    push: float
    """The contribution in log-odds; positive is towards malignant."""


@dataclass(frozen=True)
class GroupRating:
    """One group of features, set against the model's training cases."""

    group: str
    push: float
    """The group's contribution: the sum of its features'."""
    rating: float
    """0 to 100: the percentage of training cases to which this group contributes less."""
    benign: tuple[float, ...]
    """The 5th, 25th, 50th, 75th and 95th percentiles of the benign training cases' ratings."""
    malignant: tuple[float, ...]
    contributions: tuple[Contribution, ...]


@dataclass(frozen=True)
class Score:
    """A model's output from 0 to 1. Its log-odds are `baseline` plus every group's contribution."""

    value: float
    low: float
    high: float
    """`low` to `high` is how far the score moves with another plausible outline and another training sample."""
    suspicious: bool
    baseline: float
    groups: tuple[GroupRating, ...]
    descriptors: tuple[str, ...] = ()
    """The finding in a radiologist's words, such as "spiculated margin", if the model has learned any."""
    note: str = ""
    """What to know of this score alone, such as that it had to do without some features."""


@dataclass(frozen=True, eq=False)
class Stroke:
    """A line of evidence to draw on the image."""

    kind: Literal["spicule", "margin"]
    points: Array
    """`(x, y, z)` rows on the image's grid."""
    strength: Array
    """0 to 1 at each point: how clear the spicule, or how sharp the margin."""


@dataclass(frozen=True, eq=False)
class Finding:
    region: Region
    """Empty when nothing could be outlined; `problem` then says why."""
    origin: Literal["click", "outline", "search"]
    click: Point | None = None
    id: str = ""
    """Tells it from the examination's other findings, whatever its name or rank."""
    lesion_id: str = ""
    """Shared by the findings, in several views or visits, that show one lesion."""
    lesion: str = ""
    """The name under which it is shown."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """The descriptors that the reader has corrected, by measurement."""
    features: Mapping[str, float] = field(default_factory=dict)
    """What a model may learn from. All are finite; one that cannot be measured is absent."""
    measurements: Mapping[str, float | str] = field(default_factory=dict)
    """What a reader reports: diameters, side, clock position. One that is unknown is absent."""
    confidence: float = 1.0
    """0 to 1: how sure a search is that this is a lesion at all. Findings rank by confidence times score."""
    variants: tuple[Mapping[str, float], ...] = ()
    """The features under other plausible outlines, for the score's range."""
    evidence: tuple[Stroke, ...] = ()
    attention: Image | None = None
    """Where a network looked: its part in the log-odds, on a small grid of its own in the same physical space."""
    curve: tuple[float, ...] = ()
    """MRI: the mean enhancement in each phase, in percent."""
    score: Score | None = None
    problem: str = ""
    """Why there is no score, as a sentence for the user."""


@dataclass(frozen=True, eq=False)
class LabelMap:
    """Classes of voxels to show over the image, such as persistent, plateau and washout."""

    title: str
    classes: Mapping[str, Region]
    colours: Mapping[str, tuple[int, int, int]]


@dataclass(frozen=True, eq=False)
class Analysis:
    study: Study
    findings: tuple[Finding, ...]
    """Once scored, the most suspicious comes first."""
    shown: Image
    """The image that the findings are best seen on, on the study's grid: for MRI, the scored phase."""
    shown_phase: int = 0
    """Which of the study's phases that is."""
    breast: Region | None = None
    maps: tuple[LabelMap, ...] = ()
    notes: tuple[str, ...] = ()
    """Choices that the user should see, such as the phases used or the slice clicked."""
    search_notes: tuple[str, ...] = ()
    """What a search of this image may miss, and why. They join the `notes` if it is `searched`."""
    searched: bool = False
    measurements: Mapping[str, float | str] = field(default_factory=dict)
    """Of the whole image or breast, such as its density."""
    landmarks: Mapping[str, Point] = field(default_factory=dict)
    """Pixels by name, such as "nipple"."""
    visit: int = 0
    """In a follow-up, its place among the visits, from 1 for the oldest."""
