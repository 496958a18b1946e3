"""Measurements of shape and texture on plain arrays. None knows a modality."""
