"""Running weights by ONNX Runtime, on the CPU, with nothing sent anywhere."""

import os
from functools import cache
from typing import Any

from breastcad.image import Array
from breastcad.networks.manifest import read_weights
from breastcad.threads import thread_limit

# ONNX Runtime reads this once, as it is first imported, and otherwise sends telemetry to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def run(sha256: str, **inputs: Array) -> dict[str, Array]:
    """The network's outputs by name."""
    session = _session(sha256)
    return {output.name: value for output, value in zip(session.get_outputs(), session.run(None, inputs), strict=True)}


@cache
def _session(sha256: str) -> Any:
    import onnxruntime  # Slow to load, and the papers' methods do without it.

    onnxruntime.disable_telemetry_events()  # Older releases know only this switch.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = thread_limit()
    # Idle threads would spin while numpy needs their cores, and the arena would keep the largest image's memory.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(read_weights(sha256), options, providers=["CPUExecutionProvider"])
