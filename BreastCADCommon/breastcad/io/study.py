"""From files, and what the user says of them, to a study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.io.checks import require_usable, require_within_limits
from breastcad.io.formats import open_scans
from breastcad.io.grids import on_one_grid
from breastcad.io.header import Header, Scan

AnyPath = str | PathLike[str]
AnySource = Source | AnyPath | Sequence[AnyPath]


def read_study(source: AnySource) -> Study:
    """Read a file, a folder, or one of either for each phase in time order.

    An image with no trustworthy spacing comes back with `UNKNOWN_SPACING`. A DICOM folder that could mean several
    things raises `SeriesChoiceError`.
    """
    source = _as_source(source)
    scans = _open(source)
    phases, names = [], []
    for path, scan in zip(source.images, scans, strict=False):  # DICOM paths make one scan between them.
        images = scan.load()
        phases += images
        names += [f"Phase {n} of {path}" for n in range(1, len(images) + 1)] if len(images) > 1 else [str(path)]
    for phase, name in zip(phases, names, strict=True):
        require_usable(phase, name)
    header = _joined(scans)
    stayed = [phase.has_grid_of(phases[0]) for phase in phases]
    moved = ", ".join(str(number) for number, same in enumerate(stayed, 1) if not same)
    study = Study(
        phases=on_one_grid(phases, names),
        times_s=header.times_s,
        timed_from_injection=header.timed_from_injection,
        side=header.side,
        view=header.view,
        # The files of a resampled phase are not the slices of the study.
        dicom_files=tuple(files if same else () for files, same in zip(header.dicom_files, stayed, strict=False)),
        notes=header.notes + ((f"Put phase {moved} on the grid of the first.",) if moved else ()),
    )
    return apply_source(study, source)


def read_header(source: AnySource) -> Header:
    """What `read_study` would learn from the files, without their pixels and before the user's overrides."""
    return _joined(_open(_as_source(source)))


def apply_source(study: Study, source: Source) -> Study:
    """The study with the user's spacing, axes, side, view and times in place of the files'."""
    phases = study.phases
    if source.spacing_mm is not None:
        phases = tuple(phase.with_spacing(source.spacing_mm) for phase in phases)
    if source.axes:
        phases = tuple(phase.with_axes(source.axes) for phase in phases)
    view = source.view.upper() if source.view else study.view
    study = replace(study, phases=phases, side=source.side or study.side, view=view)
    if source.times_s is None:
        return study
    if len(source.times_s) != len(phases) or not all(a < b for a, b in pairwise(source.times_s)):
        times = ", ".join(f"{time:g}" for time in source.times_s)
        raise InputError(f"The times {times} do not fit {len(phases)} phase(s); give one for each, in rising order.")
    return replace(study, times_s=tuple(source.times_s), timed_from_injection=True)


def _as_source(source: AnySource) -> Source:
    if isinstance(source, Source):
        return replace(source, images=tuple(map(Path, source.images)))
    return Source((Path(source),) if isinstance(source, str | PathLike) else tuple(map(Path, source)))


def _open(source: Source) -> list[Scan]:
    scans = open_scans(source.images, source.series)
    columns, rows, _ = scans[0].size
    require_within_limits(f"The study of {source.images[0]}", columns, rows, sum(scan.size[2] for scan in scans))
    return scans


def _joined(scans: Sequence[Scan]) -> Header:
    """Files of one phase each share no clock, unless they are all DICOM and so make one scan."""
    if len(scans) == 1:
        return scans[0].header
    notes = tuple(dict.fromkeys(note for scan in scans for note in scan.header.notes))
    return replace(scans[0].header, times_s=None, timed_from_injection=False, dicom_files=(), notes=notes)
