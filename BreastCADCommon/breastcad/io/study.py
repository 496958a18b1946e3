"""From files, and what the user says of them, to a study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.imaging.identity import inverted
from breastcad.io.atomic import AnyPath
from breastcad.io.checks import require_usable, require_within_limits
from breastcad.io.formats import files_of, in_numeric_order, open_images
from breastcad.io.grids import on_one_grid
from breastcad.io.header import FileHeader, OpenedImages
from breastcad.threads import side_by_side

AnySource = Source | AnyPath | Sequence[AnyPath]


def read_study(source: AnySource) -> Study:
    """Read a file, a folder, or one of either for each phase in time order.

    An image with no trustworthy spacing comes back with `UNKNOWN_SPACING`. A DICOM folder that could mean several
    things raises `SeriesChoiceError`.
    """
    source = as_source(source)
    if source.phases is None and list(map(str, source.images)) == sorted(map(str, source.images)):
        source = replace(source, images=tuple(in_numeric_order(source.images)))
    return load_study(_open(source), source)


def read_header(source: AnySource) -> FileHeader:
    """What `read_study` would learn from the files, without their pixels and before the user's overrides."""
    return _joined(_open(as_source(source)))


def input_files(source: AnySource) -> tuple[Path, ...]:
    """Every file that a source may read: its images with their detached data, its mask, and its earlier visits'.

    No pixels are opened, and a file that is missing is listed all the same.
    """
    source = as_source(source)
    own = [file for path in (*source.images, source.mask) if path for file in files_of(Path(path))]
    return tuple(dict.fromkeys([*own, *(file for prior in source.priors for file in input_files(prior))]))


def load_study(opened: Sequence[OpenedImages], source: Source) -> Study:
    phases, names, titles = [], [], list[str]()
    loaded = side_by_side(lambda files: files.load(), opened)
    for path, files, images in zip(source.images, opened, loaded, strict=False):  # DICOM paths are opened as one.
        phases += images
        numbers = range(len(images))
        names += [f"Phase {n + 1} of {path}" for n in numbers] if len(images) > 1 else [str(path)]
        titles += files.names if len(files.names) == len(images) else [path.name for _ in numbers]
    for phase, name in zip(phases, names, strict=True):
        require_usable(phase, name)
    header = _joined(opened)
    stayed = [phase.has_grid_of(phases[0]) for phase in phases]
    moved = ", ".join(str(number) for number, same in enumerate(stayed, 1) if not same)
    study = Study(
        phases=on_one_grid(phases, names),
        times_s=header.times_s,
        timed_from_injection=header.timed_from_injection,
        times_are_starts=bool(header.dicom_files),
        side=header.side,
        view=header.view,
        # The files of a resampled phase are not the slices of the study.
        dicom_files=tuple(files if same else () for files, same in zip(header.dicom_files, stayed, strict=False)),
        notes=header.notes + ((f"Put phase {moved} on the grid of the first.",) if moved else ()),
        phase_names=tuple(titles),
        polarity="disputed" if header.polarity_disputed else "assumed",
        patient_orientation=header.patient_orientation,
        modality=header.modality,
        body_part=header.body_part,
        study_date=header.study_date,
        patient_key=header.patient_key,
        examination_key=header.examination_key,
    )
    return apply_source(study, source)


def apply_source(study: Study, source: Source) -> Study:
    """The study with the user's spacing, axes, side, view, polarity and times in place of the files'."""
    phases = study.phases
    if source.spacing_mm is not None:
        phases = tuple(phase.with_spacing(source.spacing_mm) for phase in phases)
    if source.polarity == "negative":
        phases = tuple(map(inverted, phases))
    if source.axes:
        phases = tuple(phase.with_axes(source.axes) for phase in phases)
    view = source.view.upper() if source.view else study.view
    study = replace(study, phases=phases, side=source.side or study.side, view=view)
    if source.polarity:
        study = replace(study, polarity="known")
    if source.times_s is None:
        return study
    if len(source.times_s) != len(phases) or not all(a < b for a, b in pairwise(source.times_s)):
        times = ", ".join(f"{time:g}" for time in source.times_s)
        raise InputError(f"The times {times} do not fit {len(phases)} phase(s); give one for each, in rising order.")
    return replace(study, times_s=tuple(source.times_s), timed_from_injection=True, times_are_starts=False)


def as_source(source: AnySource) -> Source:
    if isinstance(source, Source):
        return replace(source, images=tuple(map(Path, source.images)))
    return Source((Path(source),) if isinstance(source, str | PathLike) else tuple(map(Path, source)))


def _open(source: Source) -> list[OpenedImages]:
    opened = open_images(source.images, source.series)
    columns, rows, _ = opened[0].size
    require_within_limits(f"The study of {source.images[0]}", columns, rows, sum(files.size[2] for files in opened))
    return opened


def _joined(opened: Sequence[OpenedImages]) -> FileHeader:
    """Files of one phase each share no clock, unless they are all DICOM and so are opened as one."""
    if len(opened) == 1:
        return opened[0].header
    notes = tuple(dict.fromkeys(note for files in opened for note in files.header.notes))
    return replace(opened[0].header, times_s=None, timed_from_injection=False, dicom_files=(), notes=notes)
