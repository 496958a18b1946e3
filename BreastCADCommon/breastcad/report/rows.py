"""A finding as a row of a table: the one definition behind findings.csv, result.json and Slicer's table node."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding
from breastcad.pipeline.modality import AnyModality
from breastcad.report.palette import Colour, segment_colour, segment_name
from breastcad.scoring import Reading, Result

Cell = str | float | bool | None
Row = dict[str, Cell]

SCORE_COLUMNS = ("rank", "score", "fused_score", "suspicious", "x", "y", "z", "error", "score_low", "score_high")


def finding_row(finding: Finding, rank: int, fused_score: float | None = None) -> Row:
    """`SCORE_COLUMNS`, with None for what is unknown, then the finding's confidence, measurements and features."""
    score = finding.score
    x, y, z = finding.region.centroid if finding.region.voxel_count else (None, None, None)
    value, suspicious, low, high = (score.value, bool(score.suspicious), score.low, score.high) if score else [None] * 4
    cells = (rank, value, fused_score, suspicious, x, y, z, finding.problem, low, high)
    measured = {"confidence": finding.confidence, **finding.measurements, **finding.features}
    return dict(zip(SCORE_COLUMNS, cells, strict=True)) | measured


def finding_columns(modality: AnyModality) -> tuple[str, ...]:
    """Every column that a finding of this modality can have, in order."""
    declared = (item.name for item in (*modality.measurements, *modality.features))
    return tuple(dict.fromkeys((*SCORE_COLUMNS, "confidence", *declared)))


def notes_of(analysis: Analysis) -> tuple[str, ...]:
    """All that the user is told of an image, each thing once."""
    of_scores = (finding.score.note for finding in analysis.findings if finding.score)
    return tuple(dict.fromkeys(filter(None, (*analysis.study.notes, *analysis.notes, *of_scores))))


def reading_cells(reading: Reading) -> dict[str, str]:
    said = {
        "case": reading.case,
        "reader": reading.reader,
        "assessment": reading.assessment,
        "comment": reading.comment,
    }
    return {**said, "date": reading.day.isoformat()}


def readings(modality: AnyModality, finding: Finding) -> list[tuple[Feature, float | str]]:
    """What a reader reports of a finding: its measurements, and its kinetics whether or not the model uses them."""
    values = {**finding.features, **finding.measurements}
    reported = (feature for feature in modality.features if feature.reported)
    return [(item, values[item.name]) for item in (*modality.measurements, *reported) if item.name in values]


@dataclass(frozen=True, eq=False)
class Entry:
    """A finding in its place in a result."""

    finding: Finding
    analysis: Analysis
    image_number: int
    """Which of the result's analyses holds it, from 1."""
    rank: int
    """1 is the most suspicious in its image."""
    fused_score: float | None

    @property
    def name(self) -> str:
        return segment_name(self.finding, self.rank)

    @property
    def tag(self) -> str:
        """Its name, short enough to stand on a picture."""
        numbered = re.fullmatch(r"(?:Finding|Lesion) (\d+)", self.name)
        return numbered[1] if numbered else self.name[:12]

    @property
    def is_suspicious(self) -> bool:
        return self.finding.score is not None and self.finding.score.suspicious

    @property
    def colour(self) -> Colour:
        return segment_colour(self.finding)

    @property
    def row(self) -> Row:
        place: Row = {"image": self.image_number, "view": self.analysis.study.view, "lesion": self.name}
        identity: Row = {"id": self.finding.id, "lesion_id": self.finding.lesion_id}
        return place | finding_row(self.finding, self.rank, self.fused_score) | identity


def entries(result: Result) -> list[Entry]:
    """Every finding of every view."""
    fuses = result.modality.link is not None
    return [
        Entry(finding, analysis, number, rank, result.fused_score(finding) if fuses else None)
        for number, analysis in enumerate(result.analyses, start=1)
        for rank, finding in enumerate(analysis.findings, start=1)
    ]


def outlined(listed: Iterable[Entry], analysis: Analysis) -> list[Entry]:
    """The entries of one analysis that have an outline, and so a segment."""
    return [entry for entry in listed if entry.analysis is analysis and entry.finding.region.voxel_count]


def result_table(result: Result, files: Sequence[Mapping[str, str]] = ()) -> tuple[tuple[str, ...], list[Row]]:
    """The columns and a row for each finding. `files` names, for each analysis, the other files written for it."""
    of_images = image_rows(result, files)
    rows = [of_images[entry.image_number - 1] | entry.row for entry in entries(result)]
    own = (*finding_columns(result.modality), "id", "lesion_id")
    columns = tuple(dict.fromkeys(("image", "view", "lesion", *own, *of_images[0])))
    return columns, [{column: row.get(column) for column in columns} for row in rows]


def image_rows(result: Result, files: Sequence[Mapping[str, str]] = ()) -> list[Row]:
    """For each image, the cells that all of its findings share."""
    return [
        {
            "image": number,
            "view": analysis.study.view,
            "side": analysis.study.side,
            **{item.name: analysis.measurements.get(item.name) for item in result.modality.image_measurements},
            "breast_mask": (names or {}).get("breast_mask"),
            "notes": " ".join(notes_of(analysis)),
            **reading_cells(result.reading),
        }
        for number, (analysis, names) in enumerate(zip_longest(result.analyses, files), start=1)
    ]


def breast_readings(result: Result) -> dict[tuple[str | None, Feature], float | str]:
    """By side and measurement, those that a breast's views share. Of several visits, the latest counts."""
    found: dict[tuple[str | None, Feature], set[float | str]] = {}
    for analysis in sorted(result.analyses, key=lambda each: each.study.side != "R"):
        side = analysis.study.side if result.modality.link else None  # A volume's measurements name their own side.
        for item in result.modality.image_measurements:
            if item.name in analysis.measurements and analysis.visit == result.analyses[0].visit:
                found.setdefault((side, item), set()).add(analysis.measurements[item.name])
    return {key: values.pop() for key, values in found.items() if len(values) == 1}
