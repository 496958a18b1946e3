"""result.json: the result as data, for other programs. It holds no path and no identifier from a header."""

import platform
import sys
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from breastcad import __version__
from breastcad.findings import Analysis
from breastcad.model_file import to_json
from breastcad.report.rows import Entry, Row, entries, notes_of, reading_cells, result_table
from breastcad.scoring import Result

FORMAT = "breastcad-result"
FORMAT_VERSION = 1

_LEARNED = "learned"
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "skimage": "scikit-image", "SimpleITK": "SimpleITK"}


def result_json(result: Result, files: Sequence[Mapping[str, str]], notes: Sequence[str] = ()) -> bytes:
    """`files` names, for each analysis, the other files written for it."""
    model = result.model
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "modality": result.modality.name,
        **reading_cells(result.reading),
        "findings": [_finding(*pair) for pair in zip(entries(result), result_table(result, files)[1], strict=True)],
        "fusion": result.fusion,
        "images": [_image(*pair) for pair in zip(result.analyses, files, strict=True)],
        "model": {"score_name": model.card.score_name, "threshold": model.threshold, "card": model.card},
        "method": model.method.name,
        "settings": settings_of(result),
        "notes": notes,
        "versions": versions(),
    }
    return msgspec.json.format(to_json(record), indent=1) + b"\n"


def settings_of(result: Result) -> dict[str, object]:
    """The method's settings by dotted name. What was learned is only named so: the model file holds it."""

    def flattened(prefix: str, values: Mapping[str, object]) -> dict[str, object]:
        flat: dict[str, object] = {}
        for name, value in values.items():
            if isinstance(value, dict) and not any(item is _LEARNED for item in value.values()):
                flat |= flattened(f"{prefix}{name}.", value)
            else:
                flat[prefix + name] = _LEARNED if isinstance(value, dict) else value
        return flat

    settings = result.model.method.settings
    return flattened("", msgspec.to_builtins(settings, enc_hook=lambda odd: _LEARNED if np.ndim(odd) else odd.item()))


def versions() -> dict[str, str]:
    """Of the code that made the result."""
    loaded = {title: sys.modules[name].__version__ for name, title in _LIBRARIES.items() if name in sys.modules}
    return {"BreastCAD": __version__, "Python": platform.python_version(), **loaded}


def _finding(entry: Entry, row: Row) -> dict[str, object]:
    finding, score = entry.finding, entry.finding.score
    outlined = finding.region.voxel_count > 0
    return {
        **row,
        "position_lps_mm": entry.analysis.study.image.to_physical(finding.region.centroid) if outlined else None,
        "origin": finding.origin,
        "click": finding.click,
        "enhancement_percent": finding.curve,
        "explanation": score and {"baseline": score.baseline, "descriptors": score.descriptors, "groups": score.groups},
    }


def _image(analysis: Analysis, files: Mapping[str, str]) -> dict[str, object]:
    study, image = analysis.study, analysis.study.image
    return {
        "side": study.side,
        "view": study.view,
        "size": image.size,
        "spacing_mm": image.spacing_mm,
        "spacing_source": image.spacing_source,
        "oriented": image.oriented,
        "index_to_lps_mm": image.affine,
        "phases": len(study.phases),
        "times_s": study.times_s,
        "timed_from_injection": study.timed_from_injection,
        "searched": analysis.searched,
        **analysis.measurements,
        "breast_mask": files.get("breast_mask"),
        "landmarks": analysis.landmarks,
        "notes": notes_of(analysis),
        "files": files,
    }
