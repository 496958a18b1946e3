"""The commands that analyse one study."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import SimpleITK

from breastcad.cases import Source
from breastcad.cli.choices import chosen_model
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Study
from breastcad.io import read_mask, read_request, read_study, require_free_folder
from breastcad.modalities import modality_named
from breastcad.report import wording
from breastcad.report.rows import entries
from breastcad.report.writing import RESULT_LAYOUT, write_result
from breastcad.scoring import Fusion, Result, analyse_views, model_summary

MOST_FINDINGS_PRINTED = 5

Mark = Path | tuple[float, ...]
"""What follows a --mask or an --at."""


def mammo_command(options: Namespace) -> list[str]:
    images, marks, views = options.images, options.marks, options.view or [None] * len(options.images)
    if not marks or (len(images) > 1 and len(marks) != len(images)):
        raise InputError(f"Each image needs an --at or a --mask, and {len(marks)} came with {len(images)} image(s).")
    if len(views) != len(images):
        raise InputError(f"Give a --view for each image or for none, not {len(views)} for {len(images)}.")
    sources = [replace(_source(options), images=(image,), view=view) for image, view in zip(images, views, strict=True)]
    marked = [marks] if len(images) == 1 else [[mark] for mark in marks]
    return _run(options, list(zip(sources, marked, strict=True)), fusion=options.fusion)


def mri_command(options: Namespace) -> list[str]:
    source = replace(
        _source(options),
        axes=options.axes,
        times_s=options.times,
        phases=options.phases,
        correct_motion=options.correct_motion,
    )
    return _run(options, [(source, options.marks)], search=options.search, breast=options.breast)


def ctlm_command(options: Namespace) -> list[str]:
    from breastcad.ctlm import coronal_axes

    if options.mirrored and not options.first_slice:
        raise InputError("--mirrored needs --first-slice too, to say which way the slices run.")
    axes = coronal_axes(options.first_slice, options.mirrored) if options.first_slice else options.axes
    source = replace(_source(options), axes=axes)
    return _run(options, [(source, options.marks)], search=options.search, breast=options.breast)


def print_result(result: Result, folder: Path) -> None:
    listed = entries(result)
    for entry in listed:
        finding, view = entry.finding, wording.view_text(entry.analysis.study) if len(result.analyses) > 1 else ""
        if entry.rank > MOST_FINDINGS_PRINTED and finding.origin == "search":
            continue
        line = f"{entry.name}{f', {view}' if view else ''}: {wording.verdict(finding.score).lower()}"
        if finding.score:
            line += f", {result.model.card.score_name} {wording.score_text(finding.score)}"
        if view and entry.fused_score is not None:
            line += f", fused {entry.fused_score:.2f}"
        print(line)
    print(f"{len(listed)} finding(s) in all. {model_summary(result.modality, result.model)}")
    print(f"Report: {folder / 'report.html'}")


def _source(options: Namespace) -> Source:
    return Source(
        tuple(options.images), options.spacing, side=options.side, series=options.series, segment=options.segment
    )


def _run(
    options: Namespace,
    inputs: Sequence[tuple[Source, Sequence[Mark]]],
    *,
    fusion: Fusion = "mean",
    search: bool = False,
    breast: Path | None = None,
) -> list[str]:
    named = [*options.images, *options.marks, breast, options.model and Path(options.model)]
    read = [path for path in named if isinstance(path, Path)]
    require_free_folder(options.out, RESULT_LAYOUT, options.overwrite, read)
    if options.jobs:
        SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(max(options.jobs, 1))
    modality = modality_named(options.command)
    model = chosen_model(modality, options)
    views = [_open(source, marks, search, breast) for source, marks in inputs]
    if len({study.side for study, _ in views} - {None}) > 1:
        raise InputError("The images show different breasts, and so not one mass; analyse each by itself.")
    result = analyse_views(modality, views, model, fusion)

    findings = [finding for analysis in result.analyses for finding in analysis.findings]
    problems = [finding.problem for finding in findings if finding.origin != "search" and not finding.score]
    if problems and len(problems) == len(findings):
        raise InputError(problems[0])
    notes = write_result(options.out, result, overwrite=options.overwrite, dicom=not options.no_dicom, inputs=read)
    for note in (*(note for each in result.analyses for note in (*each.study.notes, *each.notes)), *notes):
        print(note)
    print_result(result, options.out)
    return problems


def _open(source: Source, marks: Sequence[Mark], search: bool, breast: Path | None) -> tuple[Study, Request]:
    study = read_study(source)
    if study.image.size[2] == 1:
        # Of two views, say which. A stack is left to its pipeline, which may not need the slices' spacing.
        study.image.require_spacing(str(source.images[0]))
    marked = [replace(source, mask=mark) if isinstance(mark, Path) else replace(source, click=mark) for mark in marks]
    requests = [read_request(each, study) for each in marked]
    return study, replace(
        read_request(source, study),
        clicks=tuple(click for request in requests for click in request.clicks),
        outlines=tuple(outline for request in requests for outline in request.outlines),
        search=search,
        breast=read_mask(breast, study.image, source=source) if breast else None,
    )
