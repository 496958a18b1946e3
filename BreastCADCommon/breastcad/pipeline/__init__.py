"""The stages from pixels to measured findings, what a modality supplies to them, and the one driver."""
