"""Which files a run may replace or remove.

Even with `overwrite` it replaces only files that carry BreastCAD's signature, removes only those that the earlier
output also lists, and touches none of its own inputs.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from breastcad.errors import InputError
from breastcad.io.atomic import AnyPath, require_free_file, require_writable

_SIGNATURE_BYTES = 4096
_SIGNATURES = (
    rb"\nBreastCAD_spacing_known:=",  # NRRD. Slicer drops the key when it saves a corrected outline.
    rb"title>BreastCAD:",  # Pages and plots.
    rb'"format": ?"breastcad-|"breastcad_version":',
    rb"(?s:\A.{128}DICM.*BreastCAD)",
    rb"\A.*,(rank,score,fused_score|score,fused_score,threshold),",  # The header of findings and of scores.
    rb"\A.*,reference_mask,simulated\r\n",
    rb"\A\Z",  # An empty file holds nothing to lose.
)


@dataclass(frozen=True)
class Layout:
    """What one kind of output folder holds."""

    names: Sequence[str]
    """The files that it always has. The first is its index, which leaves first and arrives last."""
    listed: Callable[[Path], Iterable[str]] = lambda index: ()
    """The other files that an earlier index names."""


def replaceable(folder: Path, layout: Layout, overwrite: bool, inputs: Iterable[AnyPath]) -> list[str]:
    """The files of an earlier output that make way for these, with the index first. Any other in the way is refused."""
    require_writable(folder)
    taken = [name for name in layout.names if (folder / name).exists()]
    index = folder / layout.names[0]
    listed = layout.listed(index) if overwrite and _is_ours(index) else ()
    stale = [name for name in listed if folder.resolve() in (folder / name).resolve().parents]
    names = list(dict.fromkeys([*taken, *(name for name in stale if _is_ours(folder / name))]))
    read = set(map(_identity, inputs)) if names else set()
    for file in (folder / name for name in names):
        if _identity(file) in read:
            raise InputError(f"{file} is an input of this run, and would be lost; choose another place for the output.")
        if file.is_file() and not _is_ours(file):
            raise InputError(
                f"{file} exists already, and is not as BreastCAD wrote it; move it, or choose another place for the"
                " output."
            )
        require_free_file(file, overwrite)
    return names


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        head = stream.read(_SIGNATURE_BYTES)
    return any(re.search(signature, head) for signature in _SIGNATURES)


def _identity(path: AnyPath) -> tuple[int, int] | None:
    """Equal for one file under any of its names."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
