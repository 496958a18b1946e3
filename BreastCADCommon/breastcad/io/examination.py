"""The views of a mammographic examination, from its folder or its files."""

from dataclasses import replace

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.image import Study
from breastcad.imaging.identity import is_mask
from breastcad.io.formats import open_each
from breastcad.io.header import FileHeader
from breastcad.io.study import AnySource, as_source, load_study
from breastcad.threads import side_by_side

MOST_VIEWS = 64


def read_examination(source: AnySource) -> list[Study]:
    """Every 2D view of both breasts. What was left out is a note on the first.

    Raw twins of processed images, tomosynthesis, reports and masks are left out, unless there is nothing else. Of
    several views, the source's side and view leave out those whose headers say otherwise.
    """
    source = as_source(source)
    opened, notes = open_each(source.images, source.series)
    if len(opened) > MOST_VIEWS:
        raise InputError(
            f"{source.images[0]} holds {len(opened)} images, too many for one examination; "
            "give one examination's folder, or list a cohort in a table."
        )
    if len(opened) > 1:
        opened = [(path, images) for path, images in opened if _is_wanted(images.header, source)]
    if not opened:
        wanted = " ".join(filter(None, (source.side, source.view)))
        raise InputError(f"{source.images[0]} holds no {wanted} view; give another side or view, or none.")
    studies = side_by_side(lambda each: load_study([each[1]], replace(source, images=(each[0],))), opened)
    views = [study for study in studies if len(studies) == 1 or not is_mask(study.image.array)] or studies
    if len(views) < len(studies):
        notes += (f"Left out {len(studies) - len(views)} mask(s).",)
    if len({study.examination_key for study in views} - {""}) > 1:
        notes += ("The views are of several examinations, and are compared only within each.",)
    return [replace(views[0], notes=notes + views[0].notes), *views[1:]]


def _is_wanted(header: FileHeader, source: Source) -> bool:
    pairs = (header.side, source.side), (header.view, source.view)
    return all(not (stated and wanted) or stated == wanted.upper() for stated, wanted in pairs)
