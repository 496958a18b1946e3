"""Segmentation algorithms on plain arrays. None knows a modality."""
