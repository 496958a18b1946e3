"""A row of a cases table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from breastcad.image import Point, Region, Side, Study


@dataclass(frozen=True)
class Source:
    """Where a study is and what the user says of it: all that may feed a prediction."""

    images: tuple[Path, ...]
    spacing_mm: tuple[float, ...] | None = None
    axes: str | None = None
    """Where x, y and z run, for pictures that do not say: see `Image.with_axes`."""
    side: Side | None = None
    view: str | None = None
    times_s: tuple[float, ...] | None = None
    """Each phase's time since the injection."""
    series: str | None = None
    """Which DICOM series to take from a folder that offers a choice."""
    click: tuple[float, ...] | None = None
    """`(x, y)` or `(x, y, z)`. A stack needs its z."""
    mask: Path | None = None
    segment: str | None = None
    """Which segment of `mask`, when it holds several."""
    phases: tuple[int, ...] | None = None
    correct_motion: bool = True
    """These two pass into the `Request`."""
    polarity: Literal["positive", "negative"] | None = None
    """Whether dense tissue is bright or dark, for a mammogram whose pixels cannot tell."""
    priors: tuple["Source", ...] = ()
    """The patient's earlier visits, oldest first."""


@dataclass(frozen=True)
class Truth:
    """What is known of a case. Only training and evaluation read it."""

    malignant: bool | None = None
    reference_mask: Path | None = None
    position: Point | None = None
    box: tuple[float, float, float, float] | None = None
    """x0, y0, x1, y1 of the true outline."""
    descriptors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The reader's terms in lower case, under "margin" and "shape": `{"margin": ("ill defined", "spiculated")}`."""


@dataclass(frozen=True)
class Case:
    row: int
    """Its place among the table's data rows, from 1."""
    source: Source
    patient: str = ""
    lesion: str = ""
    truth: Truth = Truth()
    columns: Mapping[str, str] = field(default_factory=dict)
    """Every cell of the row as text, under its lower-case header."""
    problem: str = ""
    """Why the row cannot be analysed, such as a cell that is no number."""

    @property
    def simulated(self) -> bool:
        """Whether the row says that it is a phantom, as those of `breastcad simulate` do."""
        return self.columns.get("simulated", "").lower() == "true"

    @property
    def lesion_key(self) -> tuple[str, ...]:
        """Equal for the views of one lesion."""
        return (self.patient, self.source.side or "", self.lesion) if self.lesion else (str(self.row),)


@dataclass(frozen=True, eq=False)
class SimulatedCase:
    """A phantom with its truth, from which a row is written. A modality's `phantom.labelled_cases` yields these."""

    patient: int
    """Counted from 1. A patient's several cases are views of one lesion."""
    study: Study
    malignant: bool
    click: Point | None = None
    """None leaves the lesion to be found."""
    reference: Region | None = None
