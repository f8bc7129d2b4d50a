"""Runs native ONNX Runtime once: run.py MODEL INPUTS.json OUTPUTS.json."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def decode(tensor: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(base64.b64decode(tensor["data"]), tensor["dtype"]).reshape(tensor["shape"])


def encode(array: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


if __name__ == "__main__":
    model, inputs, outputs = sys.argv[1:]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feeds = {name: decode(each) for name, each in json.loads(Path(inputs).read_text()).items()}
    names = [output.name for output in session.get_outputs()]
    results = zip(names, session.run(names, feeds), strict=True)
    Path(outputs).write_text(json.dumps({name: encode(array) for name, array in results}))
