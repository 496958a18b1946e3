"""Following lesions from visit to visit: alignment, tracking and response."""
