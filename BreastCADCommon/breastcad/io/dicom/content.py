"""What a header says its pixels show. Each maker says it in other places, some of them private."""

import re
from collections.abc import Iterable
from enum import StrEnum

from breastcad.io.dicom.mammography import is_projection, is_raw
from breastcad.io.dicom.tags import Tags

_GE_IMAGE_TYPE = 0x0043102F
_GE_NOT_MAGNITUDE = (1, 2, 3, b"\x01\x00", b"\x02\x00", b"\x03\x00")  # As bytes where the tag's type is unknown.
_HOLOGIC_CREATOR, _HOLOGIC_SLICES = 0x7E010010, (0x7E011010, 0x7E011011)
_PHILIPS_IMAGE_TYPE = 0x20051011
_SIEMENS_IMAGE_TYPE = 0x00211175
_SIEMENS_SCAN_OPTIONS = (0x00511019, 0x0021105C)


class Kind(StrEnum):
    """What an image is, if it is neither a DCE phase nor a mammogram to read."""

    SCOUT = "scout"
    SUBTRACTION = "subtraction"
    PROJECTION = "projection"
    MAP = "parametric map"
    PHASE = "phase image"
    DIFFUSION = "diffusion"
    T2 = "T2"
    DIXON = "Dixon image other than water"
    RAW = "raw"
    PRIVATE_TOMOSYNTHESIS = "tomosynthesis"
    OTHER_MODALITY = "another modality"


class Dixon(StrEnum):
    WATER = "water"
    FAT = "fat"
    IN_PHASE = "in phase"
    OPPOSED_PHASE = "opposed phase"


_DYNAMIC = r"DYN\w*|DCE|VIBRANT|THRIVE|VIBE|FL3D"
_KIND_WORDS = {  # In ImageType, and in the series' description.
    Kind.SCOUT: (r"LOCALIZER", r"LOC|LOCALI[SZ]ER|SCOUT|SURVEY|CALIBRATION"),
    Kind.SUBTRACTION: (r"SUB|SUBTRACT\w*", r"SUB\d*|SUBTRA\w*"),
    Kind.PROJECTION: (r"\w*MIP\w*|PROJECTION IMAGE|SCREEN SAVE", r"MIPT?"),
    Kind.MAP: (r"WASH.?(IN|OUT)|TTP|PEI", r"WASH(IN|OUT)?|TTP|PEI"),
    Kind.PHASE: (r"P|PHASE|PHASE MAP|REAL|IMAGINARY", None),
    Kind.DIFFUSION: (r"DIFFUSION|ADC", r"DWI|ADC|DIFF\w*"),
    Kind.T2: (r"T2", r"T2W?|STIR|TIRM"),
}
_DIXON_WORDS = {  # In ImageType or ScanOptions, and set apart in the description: "FAT SAT" marks no fat image.
    Dixon.WATER: (r"W|WATER|DIXW", r"\bWATER ?:|[_-]W$|[ _-]WATER$|DIXON.*_W_"),
    Dixon.FAT: (r"F|FAT|DIXF", r"\bFAT ?:|[_-]F$|(?<!NO)(?<!NON)[ _-]FAT$|DIXON.*_F_"),
    Dixon.IN_PHASE: (r"IP|IN.?PHASE", r"\bIN.?PHASE ?:|[_-]IN$|[ _-](IP|IN.?PHASE)$|DIXON.*_IN_"),
    Dixon.OPPOSED_PHASE: (
        r"OP|(OPP|OUT|OUT.OF).?PHASE",
        r"\b(OPP|OUT).?PHASE ?:|[_-]OUT$|[ _-](OPP?|(OPP|OUT).?PHASE)$|DIXON.*_OPP_",
    ),
}
_FAT_SUPPRESSION = r"\b(FS|SFS|WE|SPAIR|SPIR)\b"
_NO_BREAST_MODALITIES = ("US", "CT", "PT", "NM", "XA", "RF", "DOC")


def kind_of(tags: Tags) -> Kind | None:
    if has_private_tomosynthesis(tags):
        return Kind.PRIVATE_TOMOSYNTHESIS
    if "TOMO_PROJ" in image_type(tags):
        return Kind.PROJECTION
    if is_projection(tags):
        return Kind.RAW if is_raw(tags) else None
    if tags.word("Modality") in _NO_BREAST_MODALITIES:
        return Kind.OTHER_MODALITY
    types = image_type(tags)[2:]
    words = re.findall(r"[A-Z0-9]+", tags.word("SeriesDescription"))
    if _any_is(_DYNAMIC, words):  # Then "T2" is a time point.
        words = [word for word in words if word != "T2"]
    for kind, (in_type, in_description) in _KIND_WORDS.items():
        if _any_is(in_type, types) or (in_description and _any_is(in_description, words)):
            return kind
    if (tags.number("EchoTime", "EffectiveEchoTime") or 0) > 30:
        return Kind.T2
    return None if dixon_image(tags) in (None, Dixon.WATER) else Kind.DIXON


def image_type(tags: Tags) -> tuple[str, ...]:
    """ORIGINAL or DERIVED, PRIMARY or SECONDARY, and then the maker's words for what the pixels show."""
    words = (tags.words("FrameType") or tags.words("ImageType") or ("", "")) + tags.words("ComplexImageComponent")
    maker = tags.word("Manufacturer")
    if maker.startswith("GE") and any(value in _GE_NOT_MAGNITUDE for value in tags.values(_GE_IMAGE_TYPE)):
        return (*words, "PHASE")
    if maker.startswith("PHILIPS"):
        return words + tags.words(_PHILIPS_IMAGE_TYPE)
    return words + tags.words(_SIEMENS_IMAGE_TYPE) if maker.startswith("SIEMENS") else words


def dixon_image(tags: Tags) -> Dixon | None:
    marks = (*image_type(tags)[2:], *tags.words("ScanOptions"), tags.word("ImageComments"))
    description = tags.word("SeriesDescription")
    marked = (image for image, (in_type, _) in _DIXON_WORDS.items() if _any_is(in_type, marks))
    described = (image for image, (_, apart) in _DIXON_WORDS.items() if re.search(apart, description))
    return next(marked, None) or next(described, None)


def is_fat_suppressed(tags: Tags) -> bool:
    options = " ".join(word for keyword in ("ScanOptions", *_SIEMENS_SCAN_OPTIONS) for word in tags.words(keyword))
    return bool(re.search(_FAT_SUPPRESSION, options)) or "FAT" in tags.word("SpectrallySelectedSuppression")


def has_private_tomosynthesis(tags: Tags) -> bool:
    """Older Hologic systems hide the slices, in a coding of their own, behind one public frame."""
    return "HOLOGIC" in tags.word(_HOLOGIC_CREATOR) and any(map(tags.values, _HOLOGIC_SLICES))


def _any_is(pattern: str, words: Iterable[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
