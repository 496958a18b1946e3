"""One simulated patient before and during treatment."""

from dataclasses import replace

import numpy as np

from breastcad.image import Study
from breastcad.mri.phantom import MASSES, make_phantom


def demo_visits() -> list[Study]:
    """In the second, on another grid, the left breast's mass has shrunk and faded, and the right's is as it was."""
    tumour, other = MASSES
    treated = replace(tumour, radius_mm=0.6 * tumour.radius_mm, early_percent=130, late_percent=140, core=0)
    later = make_phantom((treated, other), spacing_mm=(1.1, 1.1, 2.2), seed=1).study
    affine = later.image.affine + np.outer((6, -14, 35, 0), (0, 0, 0, 1))
    return [make_phantom().study, replace(later, phases=tuple(replace(each, affine=affine) for each in later.phases))]
