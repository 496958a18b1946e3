"""The weights at hand: those that ship, and any in the folder that BREASTCAD_WEIGHTS names."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from breastcad.errors import InputError

SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class NetworkCard:
    """NAME.json, beside NAME.onnx."""

    sha256: str
    purpose: str
    data: str
    """What it was trained on, as a phrase."""
    terms: str
    """The credit and licence of that data, and of any pretrained backbone."""
    images: frozenset[str] = frozenset()
    """The `Image.digest` of each training image."""
    patients: frozenset[str] = frozenset()
    """Their IDs, if these are public. A copy that was cropped or resampled has another digest, but keeps its ID."""

    @property
    def summary(self) -> str:
        return f"{self.purpose} Trained on {self.data}. {self.terms}".strip()


@cache
def cards() -> dict[str, tuple[NetworkCard, Path]]:
    """Each card with its weights' file, by SHA-256."""
    folders = [SHIPPED, *map(Path, filter(None, [os.environ.get("BREASTCAD_WEIGHTS")]))]
    paths = [path for folder in folders for path in sorted(folder.glob("*.onnx"))]
    found = [msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=NetworkCard) for path in paths]
    return {each.sha256: (each, path) for each, path in zip(found, paths, strict=True)}


def card(sha256: str) -> NetworkCard:
    return cards()[sha256][0]


def read_weights(sha256: str) -> bytes:
    path = cards()[sha256][1]
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"The weights {path.name} are damaged or were replaced; install BreastCAD again.")
    return content


def write_card(
    weights: Path, purpose: str, data: str, terms: str, images: Iterable[str] = (), patients: Iterable[str] = ()
) -> str:
    """For the scripts that train networks. Returns the SHA-256 by which methods name the weights."""
    sha256 = hashlib.sha256(weights.read_bytes()).hexdigest()
    card = NetworkCard(sha256, purpose, data, terms, frozenset(images), frozenset(patients))
    content = msgspec.json.encode(card, order="deterministic")
    weights.with_suffix(".json").write_bytes(msgspec.json.format(content, indent=1) + b"\n")
    return sha256
