"""Follow each tutorial in the real Slicer, and retake its screenshots. Further arguments go to pytest."""

import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    os.environ["BREASTCAD_SCREENSHOTS"] = str(HERE.parents[1] / "Resources" / "Screenshots")
    sys.exit(pytest.main([str(HERE / "tutorials"), *sys.argv[1:]]))
