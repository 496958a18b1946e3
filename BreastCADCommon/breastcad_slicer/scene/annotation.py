"""What is marked on an image, as frozen values. A thread can work on them, and undo need only keep them."""

import hashlib
import itertools
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from breastcad.image import Point, Region
from breastcad.report.palette import BREAST_NAME


def new_id() -> str:
    return uuid.uuid4().hex


def fingerprint(region: Region) -> str:
    """Equal for equal regions. Scenes keep it, so it must never change."""
    place = repr((region.corner, region.mask.shape)).encode()
    return hashlib.blake2b(place + np.packbits(region.mask).tobytes(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Outline:
    """One segment. Its key is the segment's ID, which is also its finding's."""

    region: Region
    """The very same object for as long as the voxels stay the same, so others may cache by it."""
    name: str = ""
    """Its lesion's."""
    lesion_id: str = field(default_factory=new_id)
    paired_by_reader: bool = False
    """Whether the reader has said which other findings show this lesion, be it none."""
    automatic: str = ""
    """The fingerprint that it had when it was last outlined automatically."""
    click: Point | None = None
    confidence: float = 1.0
    dismissed: bool = False
    """It stays, hidden, so that no later search brings it back."""
    is_breast: bool = False
    remarks: Mapping[str, str] = field(default_factory=dict)
    """What the reader has said of it: its finding's `terms`. An outline with remarks is never redone."""

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.region)

    @property
    def origin(self) -> Literal["click", "outline", "search"]:
        """An outline that the reader has corrected is theirs, just as one given to the command is."""
        return "outline" if self.automatic != self.fingerprint else "click" if self.click else "search"

    @property
    def is_replaceable(self) -> bool:
        return self.origin != "outline" and not (self.dismissed or self.remarks)

    def outlined(self, region: Region) -> Self:
        """With this as its automatic outline."""
        automatic = fingerprint(region)
        return replace(self, region=self.region if automatic == self.fingerprint else region, automatic=automatic)


def breast_outline(region: Region) -> Outline:
    return Outline(region, BREAST_NAME, is_breast=True)


@dataclass(frozen=True)
class Annotation:
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    search_notes: tuple[str, ...] | None = None
    """What the last search had to say, such as why it may have missed lesions. None until there has been one."""

    @property
    def is_blank(self) -> bool:
        return not self.outlines and self.search_notes is None

    @property
    def findings(self) -> dict[str, Outline]:
        return {key: each for key, each in self.outlines.items() if not (each.is_breast or each.dismissed)}

    @property
    def dismissed(self) -> list[str]:
        return [key for key, each in self.outlines.items() if each.dismissed]

    @property
    def breast_key(self) -> str | None:
        return next((key for key, each in self.outlines.items() if each.is_breast), None)

    @property
    def breast(self) -> Outline | None:
        """None before the first analysis, and empty if the image shows no breast."""
        return self.outlines.get(self.breast_key or "")

    def changed(self, changes: Mapping[str, Outline | None]) -> Self:
        """None removes an outline."""
        return replace(self, outlines={key: each for key, each in {**self.outlines, **changes}.items() if each})

    def amended(self, keys: Iterable[str], **fields: Any) -> Self:
        return self.changed({key: replace(self.outlines[key], **fields) for key in keys if key in self.outlines})

    def changes_since(self, earlier: "Annotation") -> dict[str, Outline | None]:
        keys = {**earlier.outlines, **self.outlines}
        return {key: self.outlines.get(key) for key in keys if self.outlines.get(key) != earlier.outlines.get(key)}


def regrouped(outlines: Mapping[str, Outline], groups: Sequence[Sequence[str]]) -> dict[str, Outline]:
    """Each group of keys becomes one lesion. It takes the ID and name of a member's lesion, unless those live on."""
    grouped, result = set(itertools.chain(*groups)), dict(outlines)
    taken = {each.lesion_id for key, each in outlines.items() if key not in grouped and not each.dismissed}
    for group in ([key for key in keys if key in outlines] for keys in groups):
        heirs = (each for key in group if (each := outlines[key]).name and each.lesion_id not in taken)
        lesion_id, name = next(((each.lesion_id, each.name) for each in heirs), (new_id(), ""))
        taken.add(lesion_id)
        result |= {key: replace(outlines[key], lesion_id=lesion_id, name=name) for key in group}
    return result


def named(outlines: Mapping[str, Outline], order: Iterable[str], noun: str) -> dict[str, Outline]:
    """Lesions that have no name, or another's, are numbered in the `order` of their keys."""
    owners = {each.name: each.lesion_id for each in reversed(list(outlines.values())) if each.name}
    free = (name for number in itertools.count(1) if (name := f"{noun} {number}") not in owners)
    names: dict[str, str] = {}
    result = dict(outlines)
    for key in filter(outlines.get, dict.fromkeys((*order, *outlines))):
        each = outlines[key]
        if not each.is_breast and owners.get(each.name) != each.lesion_id:
            names[each.lesion_id] = names.get(each.lesion_id) or next(free)
            result[key] = replace(each, name=names[each.lesion_id])
    return result
