"""Write the card of each exported network, and print the SHA-256 by which methods name it."""

import sys
from pathlib import Path

from training.mri_search.folds import NETWORKS, fold_of_study
from training.mri_search.pack import whole_studies

from breastcad import networks
from breastcad.io import read_study

PURPOSES = {
    "breast": "Outlines the breasts in a post-contrast MRI, and tells whether fat is suppressed.",
    "lesions": "Finds enhancing masses and non-mass enhancement in a breast MRI.",
}
DATA = (
    "simulated scans made from nine whole studies with model-labelled breasts, 55 label maps of real anatomy with "
    "their tumours' shapes, and the lesions of BreastDM's training and validation patients"
)
TERMS = (
    "Eight of the studies are from Calisto et al., CHI 2023, under CC BY-SA 4.0, so these weights are shared alike, "
    "under CC BY-SA 4.0. The ninth is from Breast-MRI-NACT-Pilot (Newitt and Hylton, TCIA 2016; CC BY 3.0). The label "
    "maps are from Pelicano et al., PLoS One 19(5):e0302974, 2024, offered for research with citation. BreastDM (Zhao "
    "et al., Comput Biol Med 164:107255, 2023) is published openly, with no licence text. No pretrained network "
    "is used."
)


def write_cards(folder: Path) -> None:
    digests = {case.patient: [phase.digest for phase in read_study(case.source).phases] for case in whole_studies()}
    for left_out, name in enumerate(NETWORKS):
        images = [digest for study, each in digests.items() if fold_of_study(study) != left_out for digest in each]
        for task, purpose in PURPOSES.items():
            path = folder / f"mri-{task}-{name}.onnx"
            print(path.name, networks.write_card(path, purpose, DATA, TERMS, images))


if __name__ == "__main__":
    write_cards(Path(sys.argv[1]))
