"""Work on many cases: `batch.run_batch`, `training.train` and `evaluation.evaluate`."""
