"""CPU time and peak memory of a process that reads a study, against one that reads its pixels with SimpleITK alone.

    python benchmarks/reading_speed.py

The DICOM files come from the folder that BREASTCAD_DATA names. Needs Linux or macOS, for their resource accounting.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPEATS = 5
RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3

OURS = "import sys; from breastcad.io import read_study; study = read_study(sys.argv[1:])"
FILES = "import sys, numpy, SimpleITK as sitk; images = [sitk.ReadImage(path) for path in sys.argv[1:]]"
SERIES = (
    "import sys, numpy, SimpleITK as sitk; "
    "image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(sys.argv[1]))"
)
MAKE = """
import sys, numpy, SimpleITK as sitk
for seed, path in enumerate(sys.argv[1:]):
    image = sitk.GetImageFromArray(numpy.random.default_rng(seed).integers(0, 200, (160, 448, 448), numpy.uint16))
    image.SetSpacing((0.8, 0.8, 1.1))
    sitk.WriteImage(image, path, useCompression=True, compressionLevel=1)
"""


def cost(code: str, paths: list[Path]) -> tuple[float, float]:
    """Seconds of CPU and megabytes at the peak."""
    process = subprocess.Popen([sys.executable, "-c", code, *paths], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Could not read {paths[0]}.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_PER_MB


def main() -> None:
    data = Path(os.environ["BREASTCAD_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        phases = [Path(folder, f"{phase}.nrrd") for phase in range(3)]
        cost(MAKE, phases)
        print("| input | BreastCAD | SimpleITK alone |\n| --- | --- | --- |")
        for title, paths, alone in [
            ("448 x 448 x 160, three compressed NRRD files", phases, FILES),
            ("3064 x 4664 JPEG 2000 mammogram", [data / "mammo-dicom" / "MG1_J2KI.dcm"], FILES),
            ("256 x 256 x 60, three phases in 180 DICOM files", [data / "mri-studies" / "nact-06"], SERIES),
        ]:
            best = [min(cost(code, paths) for _ in range(REPEATS)) for code in (OURS, alone)]
            print(f"| {title} |", *(f"{seconds:.2f} s, {megabytes:.0f} MB |" for seconds, megabytes in best))


if __name__ == "__main__":
    main()
