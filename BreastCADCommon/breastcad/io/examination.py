"""The views of a mammographic examination, from its folder or its files."""

from dataclasses import replace

from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.imaging.identity import is_mask
from breastcad.io.formats import open_each
from breastcad.io.study import AnySource, as_source, load_study

MOST_VIEWS = 64


def read_examination(source: AnySource) -> list[Study]:
    """Every 2D view of both breasts. What was left out is a note on the first.

    Raw twins of processed images, tomosynthesis, reports and masks are left out, unless there is nothing else. The
    source's spacing, side, view and polarity apply to all the views.
    """
    source = as_source(source)
    opened, notes = open_each(source.images, source.series)
    if len(opened) > MOST_VIEWS:
        raise InputError(
            f"{source.images[0]} holds {len(opened)} images, too many for one examination; "
            "give one examination's folder, or list a cohort in a table."
        )
    studies = [load_study([images], replace(source, images=(path,))) for path, images in opened]
    views = [study for study in studies if len(studies) == 1 or not is_mask(study.image.array)] or studies
    if len(views) < len(studies):
        notes += (f"Left out {len(studies) - len(views)} mask(s).",)
    if len({study.examination_key for study in views} - {""}) > 1:
        notes += ("The views are of several examinations, and are compared only within each.",)
    return [replace(views[0], notes=notes + views[0].notes), *views[1:]]
