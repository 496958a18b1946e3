"""Analysing every case of a table."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from breastcad.cases import Case
from breastcad.cohort.failure import describe_failure
from breastcad.cohort.journal import Journal, JournalError, definitions_digest, saving, source_digest, write_entry
from breastcad.cohort.workers import CRASHED, Workers
from breastcad.image import Image, Region
from breastcad.io import atomic_folder, read_request, read_study, require_free_folder, write_mask, write_table
from breastcad.model import AnyModel, Model
from breastcad.pipeline.method import S
from breastcad.pipeline.modality import AnyModality, Modality
from breastcad.report.rows import Row, finding_columns, finding_row
from breastcad.scoring import Fusion, analyse, fuse

FINDINGS_FILE = "findings.csv"
MASK_FOLDER = "masks"
MASK_COLUMNS = ("mask", "breast_mask")
_MASKS = rf"{MASK_FOLDER}/row\d+-(breast|finding\d+)\.nrrd"


@dataclass(frozen=True)
class _Done:
    """What the parent keeps of a case. Its rows and masks wait in the journal, so that memory stays flat."""

    entry: Path | None = None
    score: float | None = None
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
) -> dict[int, str]:
    """Write findings.csv and the masks into `out`. Returns, by row, why a case failed."""
    out, workers = Path(out), workers or Workers()
    require_free_folder(out, [FINDINGS_FILE], overwrite)
    journal, key = Journal.inside(out), definitions_digest(modality, model)
    work = partial(_analyse, modality, model, key, journal)
    done = list(workers.map(work, cases, "Analysing", lambda case: _Done(problem=CRASHED)))

    fused = _fused_scores(cases, done, fusion) if modality.link else {}
    columns = _columns(modality)
    carried = [name for name in cases[0].columns if name not in ("patient", "lesion")] if cases else []
    header = [*columns, *(f"case_{name}" if name in columns else name for name in carried)]
    with atomic_folder(out, overwrite, leftovers=_MASKS) as staging:
        lines = (
            [*(row.get(name) for name in columns), *(case.columns.get(name) for name in carried)]
            for case, each in zip(cases, done, strict=True)
            for row in _rows(case, each, fused, staging)
        )
        write_table(staging / FINDINGS_FILE, header, lines)
    journal.discard()
    return {case.row: each.problem for case, each in zip(cases, done, strict=True) if each.problem}


def _analyse(modality: AnyModality, model: AnyModel, key: str, journal: Journal, case: Case) -> _Done:
    try:
        entry = journal.entry("findings", key, source_digest(case.source))
        if not entry.exists():
            study = read_study(case.source)
            analysis = analyse(modality, study, read_request(case.source, study), model)
            breast = _save_mask(entry, "breast", analysis.breast, study.image)
            rows = [
                finding_row(finding, rank) | {"mask": _save_mask(entry, f"finding{rank}", finding.region, study.image)}
                for rank, finding in enumerate(analysis.findings, start=1)
            ]
            write_entry(entry, [row | {"breast_mask": breast} for row in rows or [{}]])
        best = _read_rows(entry)[0]
    except JournalError:
        raise
    except Exception as error:
        return _Done(problem=describe_failure(error))
    score = best.get("score")
    return _Done(entry, score) if isinstance(score, float) else _Done(entry, problem=str(best.get("error", "")))


def _save_mask(entry: Path, name: str, region: Region | None, image: Image) -> str | None:
    if not region or not region.voxel_count:
        return None
    with saving():
        write_mask(f"{entry}-{name}.nrrd", region, image)
    return name


def _read_rows(entry: Path) -> list[Row]:
    return msgspec.json.decode(entry.read_bytes())


def _fused_scores(cases: Sequence[Case], done: Sequence[_Done], fusion: Fusion) -> dict[tuple[str, ...], float | None]:
    views = defaultdict(list)
    for case, each in zip(cases, done, strict=True):
        if each.score is not None:
            views[case.lesion_key].append(each.score)
    return {lesion: fuse(scores, fusion) for lesion, scores in views.items()}


def _columns(modality: AnyModality) -> list[str]:
    own = finding_columns(modality)
    split = own.index("error")
    return ["row", "patient", "lesion", *own[:split], *MASK_COLUMNS, *own[split:]]


def _rows(case: Case, done: _Done, fused: Mapping[tuple[str, ...], float | None], folder: Path) -> Iterator[Row]:
    """A case's lines of findings.csv. Its masks are copied into `folder` on the way."""
    rows: list[Row] = _read_rows(done.entry) if done.entry else [{"error": done.problem}]
    for row in rows:
        for column in MASK_COLUMNS:
            if name := row.get(column):
                row[column] = relative = f"{MASK_FOLDER}/row{case.row:04}-{name}.nrrd"
                (folder / MASK_FOLDER).mkdir(exist_ok=True)
                shutil.copyfile(f"{done.entry}-{name}.nrrd", folder / relative)
        identity: Row = {"row": case.row, "patient": case.patient, "lesion": case.lesion}
        yield row | identity | {"fused_score": fused.get(case.lesion_key)}
