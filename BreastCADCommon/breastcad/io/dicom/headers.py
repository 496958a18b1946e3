"""What the DICOM headers of one phase say of its grid, its grey levels and whose it is."""

import hashlib
import re

from breastcad.image import UNKNOWN_SPACING
from breastcad.io.dicom import mammography
from breastcad.io.dicom.display import display_curve
from breastcad.io.dicom.slabs import Slabs, affine_of, positions, slice_spacing_mm
from breastcad.io.header import FileHeader


def header_of(slabs: Slabs) -> FileHeader:
    frames = slabs[0]
    first, tags = frames[0], frames[0].tags
    placed = positions(frames) is not None
    known = placed or len(frames) == 1 or slice_spacing_mm(first)
    raw, curve = mammography.raw_mammogram(tags, first.path), display_curve(first)
    notes = {
        "Converted a FOR PROCESSING (raw) mammogram to the logarithm of its attenuation.": raw,
        "Read the grey levels as they are displayed, by the file's table, sigmoid window or padding value.": curve,
        "Joined two slabs, one for each breast, with empty slices between them.": len(slabs) > 1,
    }
    return FileHeader(
        affine_of(frames),
        mammography.pixel_spacing(tags)[1] if known else UNKNOWN_SPACING,
        oriented=placed,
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
