"""Analysing every case of a table."""

import shutil
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from breastcad.cases import Case, Source
from breastcad.cohort.files import files_in_table, named_paths, path_remover
from breastcad.cohort.journal import Journal, definitions_digest, saving, source_digest, write_entry
from breastcad.cohort.opening import describe_failure, open_case
from breastcad.cohort.sharing import grouped, is_searched
from breastcad.cohort.workers import CRASHED, Workers
from breastcad.findings import Analysis
from breastcad.image import Image, Region
from breastcad.io import Layout, claim_folder, read_examination, read_request, write_mask, write_table
from breastcad.model import AnyModel, Model
from breastcad.pipeline.method import S
from breastcad.pipeline.modality import AnyModality, Modality
from breastcad.report.rows import Row, finding_columns, finding_row, notes_of
from breastcad.scoring import Fusion, Result, analyse, analyse_visits, fuse

FINDINGS_FILE = "findings.csv"
MASK_FOLDER = "masks"
MASK_COLUMNS = ("mask", "breast_mask")
_MESSAGE_COLUMNS = ("error", "notes")
_LAYOUT = Layout([FINDINGS_FILE], partial(files_in_table, columns=MASK_COLUMNS))


@dataclass(frozen=True)
class _Done:
    """What the parent keeps of a case. Its lines and masks wait in the journal, so that memory stays flat."""

    entry: Path | None = None
    score: float | None = None
    """Of the lesion that the row points at."""
    problem: str = ""


def run_batch(
    modality: Modality[S],
    cases: Sequence[Case],
    out: Path | str,
    model: Model[S],
    *,
    fusion: Fusion = "mean",
    workers: Workers | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> dict[int, str]:
    """Write findings.csv and the masks into `out`. Returns, by row, why a case failed.

    `inputs` are files beside the cases' own, such as their table, that must not be replaced.
    """
    with claim_folder(out, _LAYOUT, overwrite, [*inputs, *named_paths(cases)]) as output:
        key, journal = definitions_digest(modality, model, fusion), Journal(output.workspace.progress)
        examine = _Examiner(modality, model, fusion, key, journal)
        examinations, done = _examinations(modality, cases), {}
        for each in (workers or Workers()).map(examine, examinations, "Analysing", _crashed):
            done.update(each)

        fused = _fused_scores(cases, done, fusion) if modality.link else {}
        # A search of views, or a follow-up, names its own lesions, and the table's names then stand apart.
        searches_views = modality.link is not None and any(map(is_searched, cases))
        columns = [*_columns(modality), *["view", "image_number"] * searches_views]
        names_lesions = searches_views or any(case.source.priors for case in cases)
        shown = ("patient",) if names_lesions else ("patient", "lesion")
        carried = [name for name in cases[0].columns if name not in shown] if cases else []
        header = [*columns, *(f"case_{name}" if name in columns else name for name in carried)]
        without_paths = path_remover(cases)
        with output.staging() as staging:
            lines = (
                [*(row.get(name) for name in columns), *(case.columns.get(name) for name in carried)]
                for case in cases
                for row in _lines(case, done[case.row], fused, without_paths, staging)
            )
            write_table(staging / FINDINGS_FILE, header, lines)
    return {case.row: done[case.row].problem for case in cases if done[case.row].problem}


def _examinations(modality: AnyModality, cases: Sequence[Case]) -> list[list[Case]]:
    """The rows that are analysed together: a patient's searched views, and any other row by itself."""

    def examination(case: Case) -> Hashable:
        return case.patient if modality.link and case.patient and is_searched(case) else case.row

    return list(grouped(cases, examination).values())


def _crashed(cases: Sequence[Case]) -> dict[int, _Done]:
    return {case.row: _Done(problem=CRASHED) for case in cases}


@dataclass(frozen=True)
class _Examiner:
    """The work on one examination, as it is sent to a worker."""

    modality: AnyModality
    model: AnyModel
    fusion: Fusion
    key: str
    journal: Journal

    def __call__(self, cases: Sequence[Case]) -> dict[int, _Done]:
        try:
            inputs = [(source_digest(case.source), case.problem) for case in cases]
            entries = {case.row: self.journal.entry("findings", self.key, inputs, n) for n, case in enumerate(cases)}
            problems = {} if all(map(Path.exists, entries.values())) else self._analyse(cases, entries)
            return {
                case.row: _Done(problem=problems[case.row]) if case.row in problems else _done(case, entries[case.row])
                for case in cases
            }
        except Exception as error:
            return {case.row: _Done(problem=describe_failure(error)) for case in cases}

    def _analyse(self, cases: Sequence[Case], entries: Mapping[int, Path]) -> dict[int, str]:
        """Write each row's entry, and return why any has none. Rows that share an image share its analysis."""
        images: dict[Source, Sequence[Analysis]] = {}
        problems = {}
        for case in cases:
            try:
                if case.source not in images:
                    images[case.source] = self._analyses(case)
            except Exception as error:
                problems[case.row] = describe_failure(error)
        analyses = [analysis for each in images.values() for analysis in each]
        link = self.modality.link if analyses and is_searched(cases[0]) else None
        linked = dict(zip(analyses, link(_of_one_patient(analyses)) if link else analyses, strict=True))
        result = Result(self.modality, self.model, tuple(linked.values()), self.fusion) if link else None
        for case in cases:
            if case.row not in problems:
                entry, own = entries[case.row], [linked[each] for each in images[case.source]]
                write_entry(entry, [row for n, each in enumerate(own, 1) for row in _rows(entry, n, each, result)])
        return problems

    def _analyses(self, case: Case) -> Sequence[Analysis]:
        """Of the row's image; or of each view of an examination that it names; or of each visit, latest first."""
        source = case.source
        if source.priors:
            priors = (
                replace(case, source=replace(each, correct_motion=source.correct_motion)) for each in source.priors
            )
            visits = [open_case(each, detail=True) for each in (*priors, case)]
            return analyse_visits(self.modality, visits, self.model).analyses
        if self.modality.link and is_searched(case):
            views = read_examination(source)
            return [analyse(self.modality, view, read_request(source, view), self.model) for view in views]
        return [analyse(self.modality, *open_case(case, detail=True), self.model)]


def _of_one_patient(analyses: Sequence[Analysis]) -> Sequence[Analysis]:
    """The table says so. Headers that disagree were anonymised image by image, and tell no examinations apart."""
    if len({each.study.patient_key for each in analyses} - {""}) < 2:
        return analyses
    return [replace(each, study=replace(each.study, patient_key="", examination_key="")) for each in analyses]


def _rows(entry: Path, number: int, analysis: Analysis, linked: Result | None) -> list[Row]:
    """The lines of a row's image with this number. Their masks are saved beside the entry."""
    study, prefix = analysis.study, f"image{number}-" if number > 1 else ""
    names_lesions = linked is not None or analysis.visit > 0
    of_image: Row = {
        "side": study.side,
        "view": study.view,
        "image_number": number,
        "breast_mask": _save_mask(entry, f"{prefix}breast", analysis.breast, study.image),
        "notes": " ".join(notes_of(analysis)),
        **analysis.measurements,
    }
    rows = [
        finding_row(finding, rank)
        | {"origin": finding.origin}
        | {"mask": _save_mask(entry, f"{prefix}finding{rank}", finding.region, study.image)}
        | ({"lesion": finding.lesion} if names_lesions else {})
        | ({"fused_score": linked.fused_score(finding)} if linked else {})
        for rank, finding in enumerate(analysis.findings, start=1)
    ]
    return [of_image | row for row in rows or [{"lesion": ""} if names_lesions else {}]]


def _save_mask(entry: Path, name: str, region: Region | None, image: Image) -> str | None:
    if not region or not region.voxel_count:
        return None
    with saving():
        write_mask(f"{entry}-{name}.nrrd", region, image)
    return name


def _read(entry: Path) -> list[Row]:
    return msgspec.json.decode(entry.read_bytes())


def _done(case: Case, entry: Path) -> _Done:
    """A search has given a result even if it scored nothing. A click or a mask with no score has failed."""
    marked = [row for row in _read(entry) if row.get("origin") in ("click", "outline") and row["image_number"] == 1]
    if not marked or is_searched(case):
        return _Done(entry)
    score = marked[0]["score"]
    return _Done(entry, score) if isinstance(score, float) else _Done(entry, problem=str(marked[0]["error"]))


def _fused_scores(cases: Sequence[Case], done: Mapping[int, _Done], fusion: Fusion) -> dict[Hashable, float | None]:
    return {
        lesion: fuse((score for case in views if (score := done[case.row].score) is not None), fusion)
        for lesion, views in grouped(cases, lambda case: case.lesion_key).items()
    }


def _columns(modality: AnyModality) -> list[str]:
    own = finding_columns(modality)
    split = own.index("error")
    of_image = (each.name for each in modality.image_measurements)
    return [*dict.fromkeys(("row", "patient", "lesion", *own[:split], *MASK_COLUMNS, *own[split:], *of_image, "notes"))]


def _lines(
    case: Case,
    done: _Done,
    fused: Mapping[Hashable, float | None],
    without_paths: Callable[[Case, str], str],
    folder: Path,
) -> Iterator[Row]:
    """A case's lines of findings.csv. Its masks are copied into `folder` on the way."""
    source = case.source
    rows: list[Row] = (
        _read(done.entry) if done.entry else [{"side": source.side, "view": source.view, "error": done.problem}]
    )
    for name in {row.get(column) for row in rows for column in MASK_COLUMNS} - {None}:
        (folder / MASK_FOLDER).mkdir(exist_ok=True)
        shutil.copyfile(f"{done.entry}-{name}.nrrd", folder / _mask_file(case, name))
    for row in rows:
        line: Row = {"row": case.row, "patient": case.patient, "lesion": case.lesion, **row}
        line |= {column: _mask_file(case, row[column]) for column in MASK_COLUMNS if row.get(column)}
        line |= {column: without_paths(case, str(row.get(column, ""))) for column in _MESSAGE_COLUMNS}
        yield line if is_searched(case) else line | {"fused_score": fused.get(case.lesion_key)}


def _mask_file(case: Case, name: object) -> str:
    return f"{MASK_FOLDER}/row{case.row:04}-{name}.nrrd"
