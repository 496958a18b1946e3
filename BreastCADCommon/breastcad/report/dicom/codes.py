"""The coded terms of the exports. What no standard scheme names is coded in a private one, by its column's name."""

from typing import Any

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from breastcad import __version__
from breastcad.features.declaration import Feature
from breastcad.report.rows import Entry

PRIVATE_SCHEME = "99BREASTCAD"

BREAST = codes.SCT.Breast
CATEGORY = codes.SCT.MorphologicallyAbnormalStructure

_SIDES = {"L": codes.SCT.Left, "R": codes.SCT.Right}
_QUANTITIES = {
    "diameter_mm": codes.SCT.LongAxis,
    "short_diameter_mm": codes.SCT.ShortAxis,
    "second_diameter_mm": codes.SCT.PerpendicularAxis,
    "area_mm2": codes.SCT.Area,
    "volume_mm3": codes.SCT.Volume,
}
_UCUM_SPELLING = str.maketrans({"²": "2", "³": "3", "°": "deg", "^": ""})


def concept(keyword: str) -> Code:
    return getattr(codes.SCT, keyword)


def private(value: str, meaning: str) -> Code:
    return Code(short_text(value), PRIVATE_SCHEME, short_text(meaning))


def quantity(feature: Feature) -> Code:
    return _QUANTITIES.get(feature.name) or private(feature.name, feature.title)


def unit(name: str) -> Code:
    """In UCUM, where a unit that it lacks is a plain number with a remark in braces."""
    spelt = name.translate(_UCUM_SPELLING)
    if not spelt:
        return codes.UCUM.NoUnits
    return Code(spelt if spelt in ("mm", "mm2", "mm3", "mL", "%", "s", "deg") else f"{{{spelt}}}", "UCUM", spelt)


def laterality(entry: Entry) -> Code | None:
    """A finding in a study of both breasts has a side of its own."""
    side = str(entry.finding.measurements.get("side") or entry.analysis.study.side or "")
    return _SIDES.get(side[:1].upper())


def one_line(text: str) -> str:
    """Without the control characters and backslashes that DICOM forbids."""
    return "".join(letter if letter.isprintable() else " " for letter in text.replace("\\", "/"))


def short_text(text: str) -> str:
    """Cut to the 64 bytes of a DICOM long string."""
    return one_line(text).encode()[:64].decode(errors="ignore").strip() or "-"


def new_series(number: int, description: str, case: str) -> dict[str, Any]:
    """The arguments that start a series of one instance."""
    return {
        "series_instance_uid": generate_uid(None),
        "series_number": number,
        "series_description": short_text(f"BreastCAD {description} (research use only) {case}"),
        "sop_instance_uid": generate_uid(None),
        "instance_number": 1,
        "manufacturer": "BreastCAD",
        "manufacturer_model_name": "BreastCAD",
        "software_versions": __version__,
        "device_serial_number": "0",
    }
