import gc

from breastcad.cli import main

COLLECTOR_THRESHOLD = 50_000


def run() -> int:
    """The command as a process of its own. Collecting among imported modules would take a sixth of a short run."""
    gc.set_threshold(COLLECTOR_THRESHOLD)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
