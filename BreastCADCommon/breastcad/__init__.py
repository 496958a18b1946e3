"""Research computer-aided diagnosis of breast lesions. Start at `breastcad.mammo`, `.mri` or `.ctlm`."""

__version__ = "0.3.0"

DISCLAIMER = "For research only. BreastCAD is not a medical device."
