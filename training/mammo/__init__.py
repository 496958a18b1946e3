"""Trains the mammography networks: a detector, a click-guided segmenter and a classifier."""
