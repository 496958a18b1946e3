"""Classifiers, their training and their validation, on plain tables of numbers."""
