import subprocess
import sys

import pytest

from breastcad.errors import InputError
from breastcad.io import read_study
from sample_files import REFUSED, TOO_LARGE, picture, placed, save, texture


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_gets_one_sentence_that_names_it_and_nothing_else_is_printed(kind, tmp_path, capfd):
    write, cause = REFUSED[kind]
    path = write(tmp_path)
    with pytest.raises(InputError) as refusal:
        read_study(path)
    before, name, message = str(refusal.value).partition(str(path))
    assert (before, name) == ("", str(path))
    assert cause in message
    assert message.endswith(".")
    assert not any(text in message.lower() for text in (". ", "\n", "secret"))
    assert capfd.readouterr().err == "" or "MetaImage" in kind  # Its library prints two lines that we cannot stop.


def test_no_image_and_folders_with_no_study(tmp_path):
    with pytest.raises(InputError, match="No image is given"):
        read_study([])
    with pytest.raises(InputError, match="no DICOM files and no pictures"):
        read_study(tmp_path)
    for name, axes in [("one patient.nrrd", "LPS"), ("another.nrrd", "PIR")]:
        save(tmp_path / name, placed(texture((2, 3, 4)), axes=axes))
    with pytest.raises(InputError, match="each phase in time order"):
        read_study(tmp_path)


def run(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True).stdout


CAPPED = """
import os, resource, sys
import PIL.Image, pydicom, SimpleITK
from breastcad.errors import InputError
from breastcad.io import read_study

used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_study(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory in Linux's way")
def test_input_past_the_limits_is_refused_within_100_mb(tmp_path_factory):
    paths = [write(tmp_path_factory.mktemp("large")) for write, _ in TOO_LARGE.values()]
    allowed = tmp_path_factory.mktemp("large") / "allowed.nrrd"
    allowed.write_bytes(paths[0].read_bytes().replace(b"2000 2000 2000", b"512 512 4800"))
    *refusals, last = run(CAPPED, *paths, allowed).splitlines()
    assert ["the limit of" in refusal for refusal in refusals] == [True] * len(paths)
    assert "does not fit in the free memory" in last


def test_a_picture_imports_no_slow_library(tmp_path):
    code = "import sys, breastcad.io; breastcad.io.read_study(sys.argv[1]); print(*sys.modules)"
    imported = set(run(code, picture(tmp_path / "a.png", texture((4, 5)))).split())
    assert "PIL" in imported
    assert not imported & {"pydicom", "highdicom", "openpyxl", "SimpleITK", "scipy"}
