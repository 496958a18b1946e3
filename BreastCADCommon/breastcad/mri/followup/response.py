"""How each lesion, and the disease as a whole, has changed since the first visit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from breastcad.features.declaration import Feature
from breastcad.findings import Analysis, Finding
from breastcad.image import EMPTY_REGION
from breastcad.mri.overview import LEAST_CONFIDENCE, PREFIXES

_CHANGING = {
    "ftv": ("ftv_mm3", "functional tumour volume"),
    "volume": ("volume_mm3", "volume"),
    "diameter": ("diameter_mm", "longest diameter"),
    "sphericity": ("ftv_sphericity", "sphericity"),
    "pe": ("pe_percent", "PE"),
    "ser": ("ser", "SER"),
}
_SIZES = ("ftv_mm3", "volume_mm3", "diameter_mm")

MEASUREMENTS = (
    Feature("status", "Status", "follow-up", "", "Baseline, persisting, gone or new.", dictated=True),
    *(
        Feature(
            f"{name}_change_percent",
            f"Change in {words}",
            "follow-up",
            "%",
            "Since its first visit.",
            dictated=of in _SIZES,
        )
        for name, (of, words) in _CHANGING.items()
    ),
)
VISIT_MEASUREMENTS = (
    Feature("visit", "Visit", "follow-up", "", "From 1, the oldest."),
    Feature("recist", "RECIST 1.1", "follow-up", "", "The response, by the sum of the longest diameters."),
    Feature(
        "bpe_change_percent",
        "Change in the other breast's background enhancement",
        "follow-up",
        "%",
        "Since the first visit, in the breast without the main lesion.",
    ),
)

SHOWN = tuple(of for of, _ in _CHANGING.values())

PARTIAL_RESPONSE, PROGRESSION, PROGRESSION_MM = 0.7, 1.2, 5.0
_GONE = "Nothing enhances any longer where this lesion was."


def gone(lesion: Finding) -> Finding:
    """The finding of a visit in which this lesion has vanished, so that it still has a line."""
    sizes = {name: 0.0 for name in _SIZES if name in _values(lesion)}
    place = {
        name: value for name, value in lesion.measurements.items() if name in ("side", "clock", "quadrant", "depth")
    }
    return Finding(
        EMPTY_REGION,
        "search",
        lesion_id=lesion.lesion_id,
        measurements={**place, **sizes},
        confidence=lesion.confidence,
        problem=_GONE,
    )


def compare(analyses: Sequence[Analysis]) -> list[Analysis]:
    """The visits, oldest first, with each lesion named and its changes given. They follow from `lesion_id` alone."""
    firsts: dict[str, Finding] = {}
    compared: list[Analysis] = []
    for number, analysis in enumerate(analyses, start=1):
        present = {each.lesion_id for each in analysis.findings}
        findings = [*analysis.findings, *(gone(first) for key, first in firsts.items() if key not in present)]
        findings = [_changed(each, firsts, number) if each.lesion_id else each for each in findings]
        firsts |= {each.lesion_id: each for each in findings if each.lesion_id and each.lesion_id not in firsts}
        names = {key: f"Lesion {index}" for index, key in enumerate(firsts, start=1)}
        named = (replace(each, lesion=each.lesion or names.get(each.lesion_id, "")) for each in findings)
        compared.append(replace(analysis, findings=tuple(named), visit=number))
    return [replace(each, measurements={**each.measurements, **_of_visit(compared[: each.visit])}) for each in compared]


def recist(sums_mm: Sequence[float], *, has_new_lesion: bool) -> str:
    """Of the last visit, from each visit's sum of the target lesions' longest diameters."""
    *earlier, latest = sums_mm
    if (
        has_new_lesion
        or latest >= max(PROGRESSION * min(earlier), min(earlier) + PROGRESSION_MM)
        or latest > min(earlier) == 0
    ):
        return "progressive disease"
    if latest == 0:
        return "complete response"
    return "partial response" if latest <= PARTIAL_RESPONSE * earlier[0] else "stable disease"


def _values(finding: Finding) -> Mapping[str, float | str]:
    return {**finding.features, **finding.measurements}


def _percent(now: float | str | None, then: float | str | None) -> float | None:
    return None if now is None or not then else 100 * (float(now) / float(then) - 1)


def _changed(finding: Finding, firsts: Mapping[str, Finding], visit: int) -> Finding:
    if finding.lesion_id not in firsts:
        return replace(finding, measurements={**finding.measurements, "status": "new" if visit > 1 else "baseline"})
    now, then = _values(finding), _values(firsts[finding.lesion_id])
    if "volume_mm3" not in now:
        return finding
    changes = {f"{name}_change_percent": _percent(now.get(of), then.get(of)) for name, (of, _) in _CHANGING.items()}
    known = {name: change for name, change in changes.items() if change is not None}
    return replace(
        finding, measurements={**finding.measurements, "status": "persisting" if now["volume_mm3"] else "gone", **known}
    )


def _of_visit(visits: Sequence[Analysis]) -> dict[str, float | str]:
    """For the last of them. A found lesion that scores as benign is no target, unless there are no others."""
    found: dict[str, float | str] = {"visit": len(visits)}
    likely = [each for each in visits[0].findings if each.lesion_id and each.confidence >= LEAST_CONFIDENCE]
    targets = [each for each in likely if each.origin != "search" or not each.score or each.score.suspicious] or likely
    if len(visits) == 1:
        return found
    later = (each for visit in visits[1:] for each in visit.findings)
    is_new = any(each.measurements.get("status") == "new" and each.confidence >= LEAST_CONFIDENCE for each in later)
    keys = {each.lesion_id for each in targets}
    diameters = [
        [each.measurements.get("diameter_mm") for each in v.findings if each.lesion_id in keys] for v in visits
    ]
    if is_new or (targets and not any(None in own for own in diameters)):
        found["recist"] = recist([sum(float(mm or 0) for mm in own) for own in diameters], has_new_lesion=is_new)
    main = max(targets, key=lambda each: each.region.voxel_count, default=None)
    if main and "side" in main.measurements:
        name = f"{PREFIXES['L' if main.measurements['side'] == 'R' else 'R']}_bpe_percent"
        if (change := _percent(visits[-1].measurements.get(name), visits[0].measurements.get(name))) is not None:
            found["bpe_change_percent"] = change
    return found
