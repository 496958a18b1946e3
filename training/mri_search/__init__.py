"""Train the networks that find the breast and its lesions in an MRI. Only `train` and `export` need PyTorch.

From the repository's root, with BREASTCAD_DATA set:

    python -m training.mri_search.pack pack.npz
    python -m training.mri_search.train pack.npz breast OUT 255    # seconds, side by side with the next on one H200
    python -m training.mri_search.train pack.npz lesions OUT 255
    python -m training.mri_search.export OUT
    python -m training.mri_search.cards OUT

Each run trains the shipped network, and one for each fold that never sees that fold's studies, anatomies or lesions.
benchmarks/mri_search.py measures the latter, and fits the search's confidence to them.
"""
