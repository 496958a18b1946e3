"""The commands that analyse one study."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from breastcad.cases import Source
from breastcad.cli.choices import chosen_model
from breastcad.cli.printing import print_result
from breastcad.errors import InputError, naming
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_examination, read_mask, read_request, read_study, require_free_folder
from breastcad.modalities import modality_named
from breastcad.model import AnyModel
from breastcad.pipeline.modality import AnyModality
from breastcad.report.rows import notes_of
from breastcad.report.writing import RESULT_LAYOUT, write_result
from breastcad.scoring import Reading, Result, analyse_views, analyse_visits

Mark = Path | tuple[float, ...]
"""What follows a --mask or an --at."""
View = tuple[Study, Request]


def mammo_command(options: Namespace) -> list[str]:
    return _run(options, partial(_open_views, options), partial(analyse_views, fusion=options.fusion))


def mri_command(options: Namespace) -> list[str]:
    source = replace(
        _source(options),
        side=options.side,
        axes=options.axes,
        times_s=options.times,
        phases=options.phases,
        correct_motion=options.correct_motion,
    )
    priors = [
        replace(source, images=tuple(images), series=series, times_s=times_s or source.times_s)
        for images, series, times_s in zip_longest(options.prior, options.prior_series, options.prior_times)
        if images
    ]

    def open_visits() -> list[View]:
        visits = []
        for number, prior in enumerate(priors, start=1):
            with naming(f"Prior {number}, for which --prior-series and --prior-times serve"):
                visits.append(_open(prior, [], search=True))
        return [*visits, _open(source, options.marks, options.search, options.breast)]

    return _run(
        options, open_visits, analyse_visits if priors else analyse_views, [p for each in options.prior for p in each]
    )


def ctlm_command(options: Namespace) -> list[str]:
    from breastcad.ctlm import coronal_axes

    if options.mirrored and not options.first_slice:
        raise InputError("--mirrored needs --first-slice too, to say which way the slices run.")
    axes = coronal_axes(options.first_slice, options.mirrored) if options.first_slice else options.axes
    source = replace(_source(options), side=options.side, axes=axes)
    return _run(options, lambda: [_open(source, options.marks, options.search, options.breast)])


def _source(options: Namespace) -> Source:
    return Source(tuple(options.images), options.spacing, series=options.series, segment=options.segment)


def _run(
    options: Namespace,
    open_views: Callable[[], Sequence[View]],
    analyse: Callable[[AnyModality, Sequence[View], AnyModel], Result] = analyse_views,
    more_inputs: Sequence[Path] = (),
) -> list[str]:
    named = [
        *more_inputs,
        *options.images,
        *options.marks,
        vars(options).get("breast"),
        options.model and Path(options.model),
    ]
    read = [path for path in named if isinstance(path, Path)]
    require_free_folder(options.out, RESULT_LAYOUT, options.overwrite, read)
    if options.jobs:
        # ONNX Runtime and ITK read these as they load.
        os.environ["OMP_NUM_THREADS"] = os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = str(options.jobs)
    modality = modality_named(options.command)
    model = chosen_model(modality, options)
    reading = Reading(options.case, options.reader, options.comment, options.assessment)
    result = replace(analyse(modality, open_views(), model), reading=reading)

    findings = [finding for analysis in result.analyses for finding in analysis.findings]
    problems = [finding.problem for finding in findings if finding.origin != "search" and not finding.score]
    if problems and len(problems) == len(findings):
        raise InputError(problems[0])
    notes = write_result(options.out, result, overwrite=options.overwrite, dicom=not options.no_dicom, inputs=read)
    for note in dict.fromkeys((*(note for analysis in result.analyses for note in notes_of(analysis)), *notes)):
        print(note)
    print_result(result, options.out)
    return problems


def _open_views(options: Namespace) -> list[View]:
    images, marks = options.images, options.marks
    source = replace(_source(options), polarity=options.polarity)
    sides, views = options.side or [None], options.view or [None] * len(images)
    sides = sides * len(images) if len(sides) == 1 else sides
    for option, given in (("--view", views), ("--side", sides)):
        if len(given) != len(images):
            raise InputError(f"Give a {option} for each image or for none, not {len(given)} for {len(images)}.")
    each = [replace(source, images=(i,), side=s, view=v) for i, s, v in zip(images, sides, views, strict=True)]
    if not marks:
        sources = each if options.view or options.side else [source]
        studies = [study for one in sources for study in read_examination(one)]
        for study in studies:
            study.image.require_spacing(next(iter(study.phase_names), "The image"))
        return [(study, Request()) for study in studies]
    if len(images) == 1:
        return [_open(each[0], marks, options.search)]
    if len(marks) != len(images):
        raise InputError(f"Each image needs an --at or a --mask, and {len(marks)} came with {len(images)} images.")
    opened = [_open(one, [mark], options.search) for one, mark in zip(each, marks, strict=True)]
    if len({study.side for study, _ in opened} - {None}) > 1:
        raise InputError("The images show different breasts, and so not one mass; analyse each by itself.")
    return opened


def _open(source: Source, marks: Sequence[Mark], search: bool, breast: Path | None = None) -> View:
    study = read_study(source)
    if study.image.size[2] == 1:
        # Of two views, say which. A stack is left to its modality, which may not need the slices' spacing.
        study.image.require_spacing(str(source.images[0]))
    marked = [replace(source, mask=mark) if isinstance(mark, Path) else replace(source, click=mark) for mark in marks]
    requests = [read_request(each, study) for each in marked]
    return study, replace(
        read_request(source, study),
        clicks=tuple(click for request in requests for click in request.clicks),
        outlines=tuple(outline for request in requests for outline in request.outlines),
        search=search,
        breast=read_mask(breast, study.image, source=source, any_label=True) if breast else None,
    )
