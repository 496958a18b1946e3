"""Geometry that knows no modality: orientation, resampling, morphology and anatomical terms."""
