"""What the DICOM headers of one phase say of its grid, its grey levels and whose it is."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from breastcad.image import UNKNOWN_SPACING
from breastcad.io.dicom import mammography
from breastcad.io.dicom.display import display_curve
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.slabs import positions
from breastcad.io.header import FileHeader


def header_of(slabs: Sequence[Sequence[Frame]]) -> FileHeader:
    frames = slabs[0]
    first, tags = frames[0], frames[0].tags
    pixel_mm, source = mammography.pixel_spacing(tags)
    slice_mm = abs(tags.number("SpacingBetweenSlices") or tags.number("SliceThickness") or 0)
    affine = np.diag([*pixel_mm, slice_mm or 1.0, 1.0])
    points = positions(frames)
    if points is not None:
        affine[:3, :3] = first.directions @ affine[:3, :3]
        affine[:3, 3] = points[0]
        if len(points) > 1:
            affine[:3, 2] = (points[-1] - points[0]) / (len(points) - 1)
    elif len(frames) > 1 and not slice_mm:
        source = UNKNOWN_SPACING
    raw, curve = mammography.raw_mammogram(tags, first.path), display_curve(first)
    notes = {
        "Converted a FOR PROCESSING (raw) mammogram to the logarithm of its attenuation.": raw,
        "Read the grey levels as they are displayed, through the file's VOI table or sigmoid window.": curve,
        "Joined two slabs, one for each breast, with empty slices between them.": len(slabs) > 1,
    }
    return FileHeader(
        affine,
        source,
        oriented=points is not None,
        side=mammography.side(tags) if len(slabs) == 1 else None,
        view=mammography.view(tags),
        raw=raw,
        curve=curve,
        polarity_disputed=not raw and mammography.polarity_tags_disagree(tags),
        patient_orientation=mammography.patient_orientation(tags),
        modality=mammography.modality(tags),
        body_part=tags.word("BodyPartExamined"),
        study_date=date if re.fullmatch(r"\d{8}", date := tags.word("StudyDate")) else "",
        patient_key=_key(tags.word("PatientID") or tags.word("PatientName")),
        examination_key=_key(tags.word("StudyInstanceUID")),
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _key(identifier: str) -> str:
    return identifier and hashlib.sha256(identifier.encode()).hexdigest()[:32]
