"""What a DICOM header says of pixel size, side, view and raw values. Mammograms say each in several ways."""

import re
from pathlib import Path

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Side
from breastcad.io.dicom.tags import Tags
from breastcad.io.header import RawMammogram

MIN_PIXEL_MM = 0.01
MAX_MAMMOGRAM_PIXEL_MM = 0.99
"""A mammogram that claims 1 mm has a converter's placeholder."""
MAX_SLICE_PIXEL_MM = 20.0
MAX_MAGNIFICATION = 2.5

_FOR_PROCESSING_CLASSES = ("1.2.840.10008.5.1.4.1.1.1.1.1", "1.2.840.10008.5.1.4.1.1.1.2.1")
_STORAGE_CLASSES = "1.2.840.10008.5.1.4.1.1."
_MODALITY_OF_CLASS = {
    **dict.fromkeys(("1.2", "1.2.1", "13.1.3", "13.1.4", "13.1.5"), "MG"),
    **dict.fromkeys(("2", "2.1"), "CT"),
    **dict.fromkeys(("4", "4.1"), "MR"),
    **dict.fromkeys(("3.1", "6.1"), "US"),
}
_UNSPECIFIC = ("", "OT", "SC")
_VIEWS = ("CC", "MLO", "ML", "LM", "LMO", "FB", "SIO", "ISO", "XCC", "XCCL", "XCCM")


def modality(tags: Tags) -> str:
    """Anonymisers may strip the Modality, which the class of the file also tells."""
    stated = tags.word("Modality")
    return stated or _MODALITY_OF_CLASS.get(tags.word("SOPClassUID").removeprefix(_STORAGE_CLASSES), "")


def is_projection(tags: Tags) -> bool:
    stated = modality(tags)
    if stated in _UNSPECIFIC and tags.word("ViewPosition") in _VIEWS:
        return True
    return stated in ("MG", "DX", "CR", "RG") or bool(tags.values("ImagerPixelSpacing"))


def could_be_mammogram(tags: Tags) -> bool:
    return is_projection(tags) or (modality(tags) in _UNSPECIFIC and not tags.values("ImagePositionPatient"))


def pixel_spacing(tags: Tags) -> tuple[tuple[float, float], str]:
    """The size of a pixel in the patient as `(x, y)` millimetres, and where it came from."""
    largest = MAX_MAMMOGRAM_PIXEL_MM if is_projection(tags) else MAX_SLICE_PIXEL_MM
    pixel, imager = (_plausible(tags, keyword, largest) for keyword in ("PixelSpacing", "ImagerPixelSpacing"))
    if pixel == (1, 1) and not tags.values("ImagePositionPatient"):
        pixel = None
    if pixel and (
        not imager
        or tags.word("PixelSpacingCalibrationType")
        or all(
            1.001 < at_imager / at_patient <= MAX_MAGNIFICATION
            for at_imager, at_patient in zip(imager, pixel, strict=True)
        )
    ):
        return pixel, "DICOM PixelSpacing"
    if not imager:
        return (1.0, 1.0), UNKNOWN_SPACING
    if (factor := _magnification(tags)) > 1:
        return (imager[0] / factor, imager[1] / factor), f"DICOM ImagerPixelSpacing / magnification {factor:.4g}"
    return imager, "DICOM ImagerPixelSpacing"


def _magnification(tags: Tags) -> float:
    """The stated factor, or else the ratio of the source's distances to the detector and to the breast."""
    to_detector, to_breast = tags.number("DistanceSourceToDetector"), tags.number("DistanceSourceToPatient")
    factors = (tags.number("EstimatedRadiographicMagnificationFactor"), to_breast and (to_detector or 0) / to_breast)
    return next((factor for factor in factors if factor and 1 <= factor <= MAX_MAGNIFICATION), 1.0)


def _plausible(tags: Tags, keyword: str, largest_mm: float) -> tuple[float, float] | None:
    spacing = tags.numbers(keyword, 2)
    if spacing and all(MIN_PIXEL_MM <= value <= largest_mm for value in spacing):
        return spacing[1], spacing[0]  # DICOM gives the distance between rows first.
    return None


def side(tags: Tags) -> Side | None:
    stated = tags.word("ImageLaterality", "FrameLaterality", "Laterality")
    return "L" if stated in ("L", "LEFT") else "R" if stated in ("R", "RIGHT") else None


def view(tags: Tags) -> str | None:
    """From the view's name or code; failing those, from where converted films keep it."""
    if (stated := tags.word("ViewPosition")) in _VIEWS:
        return stated
    if coded := _VIEW_CODES.get(tags.item("ViewCodeSequence").word("CodeValue")):
        return coded
    text = f"{tags.word('PatientOrientation')} {stated} {tags.word('SeriesDescription')}"
    named = re.search(r"(?<![A-Z])[LR]?(CC|MLO)(?![A-Z])", text)
    return named[1] if named and is_projection(tags) else None


# Context group 4014, in SNOMED CT and in the SNOMED RT that older devices write.
_VIEW_CODES = {
    code: name
    for name, codes in {
        "CC": ("399162004", "R-10242"),
        "MLO": ("399368009", "R-10226"),
        "ML": ("399260004", "R-10224"),
        "LM": ("399352003", "R-10228"),
        "LMO": ("399099002", "R-10230"),
        "FB": ("399196006", "R-10244"),
        "SIO": ("399188001", "R-102D0"),
        "XCCL": ("399192008", "R-1024A"),
        "XCCM": ("399101009", "R-1024B"),
    }.items()
    for code in codes
}


def patient_orientation(tags: Tags) -> tuple[str, str] | None:
    """Where the rows and the columns run in the patient, such as ("A", "R")."""
    words = tags.words("PatientOrientation")
    valid = len(words) == 2 and all(re.fullmatch("[APLRHF]{1,3}", word) for word in words)
    return (words[0], words[1]) if valid else None


def polarity_tags_disagree(tags: Tags) -> bool:
    stated = tags.word("PhotometricInterpretation"), tags.word("PresentationLUTShape")
    return stated in (("MONOCHROME1", "IDENTITY"), ("MONOCHROME2", "INVERSE"))


def is_raw(tags: Tags) -> bool:
    return (
        tags.word("PresentationIntentType") == "FOR PROCESSING" or tags.word("SOPClassUID") in _FOR_PROCESSING_CLASSES
    )


def raw_mammogram(tags: Tags, path: Path) -> RawMammogram | None:
    if not is_raw(tags):
        return None
    relationship, bits = tags.word("PixelIntensityRelationship"), tags.number("BitsStored")
    rescaled = tags.number("RescaleSlope") not in (None, 1) or tags.number("RescaleIntercept")
    if relationship not in ("LIN", "LOG") or not bits or rescaled or tags.number("PixelRepresentation"):
        raise InputError(
            f"{path} is a FOR PROCESSING (raw) mammogram that does not say how its values relate to the exposure; "
            "give the FOR PRESENTATION image."
        )
    inverted = tags.word("PhotometricInterpretation") == "MONOCHROME1"
    falls_with_exposure = tags.number("PixelIntensityRelationshipSign") == -1
    return RawMammogram(2 ** int(bits) - 1, inverted != falls_with_exposure, linear=relationship == "LIN")
