"""Writes a graph of operators as an ONNX model. See onnx.proto for the numbers of the fields.

The `onnx` package would write it too, but takes longer to import than a photo takes to read.
"""

from collections.abc import Mapping, Sequence

from shape_assembly_env.internal.arrays import Array

Field = int | str | bytes
_FLOAT = 1
_INTEGERS = 7
_IR_VERSION = 8
_OPSET = 17


def node(operator: str, inputs: Sequence[str], output: str, **attributes: Sequence[int]) -> bytes:
    lists = [_message({1: [name], 8: each, 20: [_INTEGERS]}) for name, each in attributes.items()]
    return _message({1: inputs, 2: [output], 4: [operator], 5: lists})


def model(nodes: Sequence[bytes], weights: Mapping[str, Array], given: str, result: str) -> bytes:
    """`given` and `result` name its input and its output. All tensors are float32."""
    tensors = [
        _message({1: each.shape, 2: [_FLOAT], 8: [name], 9: [each.astype("<f4").tobytes()]})
        for name, each in weights.items()
    ]
    floats = _message({1: [_message({1: [_FLOAT]})]})
    first, last = (_message({1: [name], 2: [floats]}) for name in (given, result))
    graph = _message({1: nodes, 5: tensors, 11: [first], 12: [last]})
    return _message({1: [_IR_VERSION], 7: [graph], 8: [_message({2: [_OPSET]})]})


def _message(fields: Mapping[int, Sequence[Field]]) -> bytes:
    """In the wire format of Protocol Buffers."""
    return b"".join(_field(number, each) for number, values in fields.items() for each in values)


def _field(number: int, value: Field) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 | value & 127]) + _varint(value >> 7)
