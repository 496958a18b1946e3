"""Each lesion as a radiologist would dictate it: side, place, size, terms and kinetics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from breastcad.imaging.anatomy import SECTORS
from breastcad.report.rows import Entry, readings
from breastcad.report.wording import SIDES, capitalised, value_text
from breastcad.scoring import Result, priority

_DIAMETERS = ("diameter_mm", "short_diameter_mm", "second_diameter_mm", "third_diameter_mm")


@dataclass(frozen=True, eq=False)
class Impression:
    """One lesion, over all the views that show it."""

    views: Sequence[Entry]
    """The latest visit's first, or else the most suspicious."""
    place: Mapping[str, float | str]
    """Its measurements, with the side of its image where it has none of its own."""
    text: str

    @property
    def lead(self) -> Entry:
        return self.views[0]


def impressions(result: Result, listed: Sequence[Entry]) -> list[Impression]:
    """The suspicious lesions first, and the highest ranked of those."""
    by_lesion: dict[object, list[Entry]] = {}
    for entry in sorted(listed, key=lambda each: (not each.is_suspicious, -priority(each.finding))):
        by_lesion.setdefault(entry.finding.lesion_id or entry, []).append(entry)
    return [_impression(result, sorted(views, key=lambda each: -each.analysis.visit)) for views in by_lesion.values()]


def _impression(result: Result, views: Sequence[Entry]) -> Impression:
    finding, side = views[0].finding, views[0].analysis.study.side
    place = ({"side": side} if side else {}) | {
        k: v for each in views[::-1] for k, v in each.finding.measurements.items()
    }
    dictated = [(item, value) for item, value in readings(result.modality, finding) if item.dictated]
    sentences = [
        _where(place),
        ", ".join(filter(None, [_size(finding.measurements), *(finding.score.descriptors if finding.score else ())])),
        *(f"{item.title}: {value_text(value, item.unit)}" for item, value in dictated),
    ]
    return Impression(views, place, " ".join(f"{capitalised(sentence)}." for sentence in sentences if sentence))


def _where(place: Mapping[str, float | str]) -> str:
    forms = {
        "side": lambda side: f"{SIDES.get(side, side)} breast",
        "quadrant": lambda name: f"{name} quadrant" if all(SECTORS[name]) else name,
        "clock": lambda hour: value_text(hour, "o'clock"),
        "depth": lambda third: f"{third} third",
        "nipple_distance_mm": lambda length: f"{length:.0f} mm from the nipple",
    }
    return ", ".join(form(place[name]) for name, form in forms.items() if name in place)


def _size(measurements: Mapping[str, float | str]) -> str:
    if lengths := [f"{float(measurements[name]):.0f}" for name in _DIAMETERS if measurements.get(name)]:
        return " \N{MULTIPLICATION SIGN} ".join(lengths) + " mm"
    return value_text(measurements["volume_mm3"], "mm3") if measurements.get("volume_mm3") else ""
