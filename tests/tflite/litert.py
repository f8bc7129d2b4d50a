"""Writes TFLite files with LiteRT's own schema, and runs them on its interpreter.

Each line of standard input is a JSON list of a command and its arguments, and gets one line in reply.
"""

import base64
import json
import math
import sys
from typing import Any

import flatbuffers
import ml_dtypes  # noqa: F401  It gives NumPy the name "bfloat16".
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

type Json = dict[str, Any]

RESOLVERS = {
    "reference": OpResolverType.BUILTIN_REF,
    "builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.BUILTIN,
}


def revive(node: Json) -> Any:
    """Turns the marked objects of a request into bytes, constants and tables."""
    if "$bytes" in node:
        return base64.b64decode(node["$bytes"])
    if "$flexbuffer" in node:
        return bytes(flexbuffers.Dumps(node["$flexbuffer"]))
    if "$enum" in node:
        return getattr(getattr(schema, node["$enum"][0]), node["$enum"][1])
    if "$table" not in node:
        return node
    table = getattr(schema, node.pop("$table") + "T")()
    for field, value in node.items():
        if not hasattr(table, field):
            raise KeyError(f"{type(table).__name__} has no field {field}")
        is_bytes = isinstance(value, bytes)
        setattr(table, field, np.frombuffer(value, np.uint8) if is_bytes else value)
    return table


def pack(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def pack_with_buffers_after(model: schema.ModelT) -> bytes:
    """The layout of files over 2 GB: each buffer is an offset past the FlatBuffer."""
    moved = [(each, each.data.tobytes()) for each in model.buffers if each.data is not None]
    for buffer, data in moved:
        buffer.data, buffer.offset, buffer.size = None, 1, len(data)
    length = len(pack(model))
    tail = b""
    for buffer, data in moved:
        tail += bytes(-(length + len(tail)) % 16)
        buffer.offset = length + len(tail)
        tail += data
    return pack(model) + tail


def write(model: schema.ModelT, buffers_after: bool) -> str:
    for code in model.operatorCodes:
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    content = pack_with_buffers_after(model) if buffers_after else pack(model)
    return base64.b64encode(content).decode()


def to_array(tensor: Json) -> np.ndarray:
    if tensor["dtype"] == "string":
        texts = [text.encode() for text in tensor["data"]]
        return np.array(texts, np.bytes_).reshape(tensor["shape"])
    return np.frombuffer(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])


def to_tensor(array: np.ndarray) -> Json:
    if array.dtype.kind in "OS":
        texts = [text.decode() for text in array.flat]
        return {"dtype": "string", "shape": array.shape, "data": texts}
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


def output_of(interpreter: Interpreter, port: Json) -> np.ndarray:
    if math.prod(port["shape"]) == 0:
        return np.zeros(port["shape"], port["dtype"])
    return np.asarray(interpreter.get_tensor(port["index"]))


def run_once(interpreter: Interpreter, inputs: Json) -> Json:
    ports = interpreter.get_input_details()
    for port in ports:
        if list(port["shape"]) != inputs[port["name"]]["shape"]:
            interpreter.resize_tensor_input(port["index"], inputs[port["name"]]["shape"])
            interpreter.allocate_tensors()
    for port in ports:
        if math.prod(inputs[port["name"]]["shape"]) > 0:
            interpreter.set_tensor(port["index"], to_array(inputs[port["name"]]))
    interpreter.invoke()
    return {
        port["name"]: to_tensor(output_of(interpreter, port))
        for port in interpreter.get_output_details()
    }


def run(file: bytes, runs: list[Json], kernels: str) -> list[Json]:
    interpreter = Interpreter(
        model_content=file,
        experimental_op_resolver_type=RESOLVERS[kernels],
        num_threads=1,
    )
    interpreter.allocate_tensors()
    return [run_once(interpreter, inputs) for inputs in runs]


def cut_out_custom(file: bytes) -> Json:
    """Removes the custom operators: what they take becomes outputs, and what they give inputs."""
    model = schema.ModelT.InitFromPackedBuf(file, 0)
    graph = model.subgraphs[0]
    cut = []
    for op in list(graph.operators):
        if name := model.operatorCodes[op.opcodeIndex].customCode:
            graph.operators.remove(op)
            graph.inputs = [*graph.inputs, *op.outputs]
            graph.outputs = list(dict.fromkeys([*graph.outputs, *op.inputs]))
            has_options = op.customOptions is not None and len(op.customOptions) > 0
            result = graph.tensors[op.outputs[0]]
            cut.append(
                {
                    "op": name.decode(),
                    "options": flexbuffers.Loads(bytes(op.customOptions)) if has_options else {},
                    "inputs": [graph.tensors[i].name.decode() for i in op.inputs],
                    "output": result.name.decode(),
                    "shape": result.shape.tolist(),
                }
            )
    for code in model.operatorCodes:
        if code.customCode:
            code.__init__()
    return {"file": base64.b64encode(pack(model)).decode(), "cut": cut}


def builtins() -> list[str]:
    return [name for name in vars(schema.BuiltinOperator) if name.isupper()]


COMMANDS = {command.__name__: command for command in (write, run, cut_out_custom, builtins)}


def main() -> None:
    for line in sys.stdin:
        try:
            command, *arguments = json.loads(line, object_hook=revive)
            reply = {"result": COMMANDS[command](*arguments)}
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            reply = {"error": repr(error)}
        print(json.dumps(reply), flush=True)


main()
