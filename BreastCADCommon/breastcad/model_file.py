"""Models as JSON files. Loading one runs no code from it, and checks that it still means what it meant."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from breastcad.errors import InputError
from breastcad.io import atomic_file
from breastcad.model import AnyModel, Model
from breastcad.model.migrations import FORMAT_VERSION, migrated
from breastcad.pipeline.method import S
from breastcad.pipeline.modality import Modality

FORMAT = "breastcad-model"
LARGEST_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class _Format:
    format: str
    format_version: int
    modality: str


def to_json(value: object) -> bytes:
    """Dataclasses, with any arrays and paths in them, as JSON."""
    return msgspec.json.encode(value, enc_hook=lambda odd: str(odd) if isinstance(odd, Path) else odd.tolist())


def save_model(model: AnyModel, path: Path | str, *, overwrite: bool = False) -> None:
    content = to_json({"format": FORMAT, "format_version": FORMAT_VERSION, **vars(model)})
    with atomic_file(Path(path), overwrite) as temporary:
        temporary.write_bytes(msgspec.json.format(content, indent=1) + b"\n")


def load_model(
    modality: Modality[S], model: Model[S] | Path | str | None = None, method: str | None = None
) -> Model[S]:
    """A shipped model by name, or a model file. With neither, the shipped model of `method`, or the default."""
    if model is None:
        model = modality.method(method).name
    if isinstance(model, str) and model in modality.method_names:
        model = _read_shipped(modality, model)
    elif not isinstance(model, Model):
        model = _read(modality, Path(model))
    if model.modality != modality.name:
        raise InputError(f'The model "{model.card.name}" is for {model.modality}, not {modality.name}.')
    if method not in (None, model.method.name):
        raise InputError(
            f'The model "{model.card.name}" was trained with the method "{model.method.name}", not "{method}";'
            " name only one of them."
        )
    return model


@cache
def _read_shipped(modality: Modality[S], name: str) -> Model[S]:
    return _read(modality, modality.model_folder / f"{name}.json")


def _read(modality: Modality[S], path: Path) -> Model[S]:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise ValueError("it is over 20 MB")
        text = path.read_text(encoding="utf-8-sig")
        _check_header(msgspec.json.decode(text, type=_Format), modality, path)
        content = migrated(msgspec.json.decode(text))
        model = msgspec.convert(content, Model[modality.settings_type], dec_hook=_to_array)  # type: ignore[name-defined]
        if missing := modality.missing_definitions(model.method):
            raise InputError(
                f"{path} uses {missing[0]}, which this BreastCAD does not have; update BreastCAD or train it again."
            )
        _try_out(model)
    except OSError as error:
        shipped = ", ".join(modality.method_names)
        raise InputError(
            f"The model {path} cannot be read ({error.strerror}); name a file or one of {shipped}."
        ) from None
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole BreastCAD model ({error}); train it again.") from None
    return model


def _to_array(kind: type, value: Any) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "bif" or not np.isfinite(array).all():
        raise ValueError("Expected an array of numbers")
    return array


def _check_header(header: _Format, modality: Modality[S], path: Path) -> None:
    if header.format != FORMAT:
        raise ValueError(f'its format is "{header.format}"')
    if header.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {header.format_version}, and this BreastCAD reads up to {FORMAT_VERSION};"
            " update BreastCAD."
        )
    if header.modality != modality.name:
        raise InputError(f"{path} is a model for {header.modality}, not {modality.name}.")


def _try_out(model: AnyModel) -> None:
    """Arrays that do not fit together fail here, and not in the middle of a study."""
    for view, fitted in {"": model.views[""], **model.views}.items():
        typical = dict(zip(fitted.classifier.features, fitted.classifier.scaling.mean, strict=True))
        with np.errstate(all="ignore"):
            score = model.score(dict.fromkeys(model.features, 0.0) | typical, view)
        if not (0 <= score.value <= 1 and 0 <= model.threshold <= 1):
            raise ValueError("its scores or its threshold do not lie between 0 and 1")
