"""Where a volume file keeps its pixels, and whether they are intact. ITK does not read on to a stream's checksum."""

import gzip
import re
import zlib
from pathlib import Path
from typing import BinaryIO

from breastcad.io.checks import damaged, decoding

_CHUNK_BYTES = 1 << 20
_LONGEST_LINE = 1 << 20
_NRRD_SUFFIXES, _METAIMAGE_SUFFIXES = (".nrrd", ".nhdr"), (".mha", ".mhd")
_MOST_FILES = 100_000


def detached_files(path: Path) -> list[Path]:
    """The data files that a NRRD or MetaImage header names: one, a list, or a numbered sequence."""
    if path.suffix.lower() not in _NRRD_SUFFIXES + _METAIMAGE_SUFFIXES:
        return []
    with decoding(path), path.open("rb") as file:
        return [path.parent / name for name in _data_names(_text_header(file), file)]


def require_checksums(path: Path) -> None:
    """Unpack whatever is compressed to its end, where gzip and zlib check their sums."""
    with decoding(path), path.open("rb") as file:
        if path.suffix.lower() == ".gz":
            _unpack_gzip(file)
        elif path.suffix.lower() in _NRRD_SUFFIXES + _METAIMAGE_SUFFIXES:
            fields = _text_header(file)
            if fields.get("encoding", "").lower() in ("gzip", "gz"):
                unpack = _unpack_gzip
            elif fields.get("compresseddata", "").lower() == "true":
                unpack = _unpack_zlib
            else:
                return
            if not (names := _data_names(fields, file)):
                unpack(file)
            for name in names:
                with (path.parent / name).open("rb") as data:
                    unpack(data)


def _text_header(file: BinaryIO) -> dict[str, str]:
    """By names in lower case with no spaces. The file is left where its data, or its list of files, start."""
    fields = {}
    while line := file.readline(_LONGEST_LINE).decode(errors="surrogateescape").strip():
        if field := re.match(r"([\w ]+?)\s*(?::(?!=)|=)\s*(.*)", line):
            name = field[1].lower().replace(" ", "").removeprefix("element")
            fields[name] = field[2]
            if field[1] == "ElementDataFile" or (name == "datafile" and field[2].startswith("LIST")):
                break
    return fields


def _data_names(fields: dict[str, str], file: BinaryIO) -> list[str]:
    named = fields.get("datafile", "LOCAL")
    if named.upper() == "LOCAL":
        return []
    if named.split()[0] == "LIST":
        return [line.strip() for line in file.read().decode(errors="surrogateescape").splitlines() if line.strip()]
    if numbered := re.fullmatch(r"(.*%\d*d\S*)\s+(-?\d+)\s+(-?\d+)\s+(-?\d+)(\s+\d+)?", named):
        first, last, step = map(int, numbered.groups()[1:4])
        return [numbered[1] % number for number in range(first, last + (1 if step > 0 else -1), step)[:_MOST_FILES]]
    return [named]


def _unpack_gzip(file: BinaryIO) -> None:
    with gzip.GzipFile(fileobj=file) as stream:
        while stream.read(_CHUNK_BYTES):
            pass


def _unpack_zlib(file: BinaryIO) -> None:
    stream = zlib.decompressobj(zlib.MAX_WBITS + 32)  # With either a zlib or a gzip header, as ITK takes it.
    while not stream.eof:
        packed = stream.unconsumed_tail or file.read(_CHUNK_BYTES)
        if not (stream.decompress(packed, _CHUNK_BYTES) or packed):
            raise damaged(Path(file.name))
