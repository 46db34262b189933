"""The model file's envelope: version, checksum, and what a graph may contain.

All of this is checked before onnxruntime sees a byte. The unit has no `onnx` package, so the few
protobuf fields that matter are read here; their numbers are those of onnx.proto.
"""

import hashlib
from collections.abc import Iterator

from hissgear.errors import ModelError

FORMAT_VERSION = 2
VERSION_KEY = "hissgear.format_version"
DESCRIPTION_KEY = "hissgear.description"
CHECKSUM_KEY = "hissgear.sha256"
MAX_FILE_BYTES = 16 << 20

OPERATORS = frozenset(
    b"Abs Add ArgMax ArgMin Cast Concat Div Exp Gather GatherElements Identity MatMul Max Mul "
    b"ReduceMax ReduceMin ReduceSum Relu Sign Softmax Sqrt Sub Transpose Unsqueeze".split()
)
_MODEL_GRAPH, _MODEL_METADATA, _MODEL_FUNCTION = 7, 14, 25
_GRAPH_NODE, _GRAPH_INITIALIZER, _GRAPH_SPARSE = 1, 5, 15
_NODE_OPERATOR, _NODE_DOMAIN = 4, 7
_TENSOR_EXTERNAL_DATA = 13
_DIGEST_CHARACTERS = 64


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = message[at]
        value, at = value | (byte & 0x7F) << shift, at + 1
        if byte < 0x80:
            return value, at
    raise ValueError("endless number")


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and content of each text, bytes or message field."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 == 0:
            _, at = _varint(message, at)
        elif tag & 7 == 2:
            length, at = _varint(message, at)
            yield tag >> 3, message[at : at + length]
            at += length
        else:
            at += {1: 8, 5: 4}[tag & 7]


def _metadata(content: bytes) -> dict[str, str]:
    try:
        entries = [dict(_fields(e)) for number, e in _fields(content) if number == _MODEL_METADATA]
        return {entry[1].decode(): entry.get(2, b"").decode() for entry in entries}
    except (LookupError, ValueError):
        return {}


def _is_plain(content: bytes) -> bool:
    """Whether the graph holds its own data and only operators that our export uses."""
    for number, graph in _fields(content):
        if number == _MODEL_FUNCTION:
            return False
        for part, message in _fields(graph) if number == _MODEL_GRAPH else ():
            if part == _GRAPH_NODE:
                node = dict(_fields(message))
                if node.get(_NODE_OPERATOR) not in OPERATORS or node.get(_NODE_DOMAIN):
                    return False
            elif part == _GRAPH_SPARSE or (
                part == _GRAPH_INITIALIZER and _TENSOR_EXTERNAL_DATA in dict(_fields(message))
            ):
                return False
    return True


def sealed(body: bytes) -> bytes:
    """Append a last metadata entry whose value is the SHA-256 of every byte before it."""
    key = CHECKSUM_KEY.encode()
    entry = bytes([0x0A, len(key)]) + key + bytes([0x12, _DIGEST_CHARACTERS])
    opening = body + bytes([_MODEL_METADATA << 3 | 2, len(entry) + _DIGEST_CHARACTERS]) + entry
    return opening + hashlib.sha256(opening).hexdigest().encode()


def unseal(content: bytes, *, name: str) -> tuple[str, int, str]:
    """The checksum, format version and description of a file that is whole, ours and safe."""
    if len(content) > MAX_FILE_BYTES:
        raise ModelError(
            f"{name} is not a hissgear model: it is larger than {MAX_FILE_BYTES >> 20} MB.\n"
            "Use the file that `hissgear train` wrote."
        )
    metadata = _metadata(content)
    version = metadata.get(VERSION_KEY, "")
    if version.isdecimal() and len(version) < 10 and int(version) > FORMAT_VERSION:
        raise ModelError(
            f"{name} has the newer model format {version}; this hissgear reads up to "
            f"{FORMAT_VERSION}.\nUpgrade hissgear, or train the model with this release."
        )
    if b"hissgear" not in content:
        raise ModelError(
            f"{name} is {'not a hissgear model' if content else 'empty'}.\n"
            "Use the file that `hissgear train` wrote."
        )
    checksum = hashlib.sha256(content[:-_DIGEST_CHARACTERS]).hexdigest()
    if (
        content[-_DIGEST_CHARACTERS:] != checksum.encode()
        or version not in map(str, range(1, FORMAT_VERSION + 1))
        or DESCRIPTION_KEY not in metadata
    ):
        raise ModelError(
            f"{name} is damaged, cut short or edited: its checksum does not match.\n"
            "Copy it again from where it was trained."
        )
    try:
        is_plain = _is_plain(content)
    except (LookupError, ValueError):
        is_plain = False
    if not is_plain:
        raise ModelError(
            f"{name} points to external data, or uses operators that no hissgear model needs.\n"
            "Use the file that `hissgear train` wrote."
        )
    return checksum, int(version), metadata[DESCRIPTION_KEY]
