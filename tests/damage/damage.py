"""Damages PyTorch's files: bytes at random, and, to get past the first checks, piece by piece.

Each function takes a random.Random and the bytes of a file or an entry, and returns other bytes.
"""

import collections
import contextlib
import functools
import io
import json
import pickletools
import re
import struct
import zipfile
import zlib

EDGES = [2**bits + step for bits in (7, 8, 12, 16, 20, 24, 28, 31, 32, 40, 62) for step in (-1, 0)]
EDGES += [2**63 - 1, -(2**63), -(2**31), -(2**31) - 1, 63, 64, 65, 1000]
ODD_FLOATS = [0.0, -0.0, -1.0, 0.5, 1e-320, 1e-9, 3e9, 1e19, 1e308]
ODD_FLOATS += [float("inf"), float("-inf"), float("nan")]


def other_integer(draw, number):
    near = [number + 1, number - 1, -number, number * 2, number // 2, 0, 1, -1, draw.randint(-4, 9)]
    return draw.choice(near if draw.random() < 0.7 else EDGES)


def replaced(data, span, content):
    return data[: span[0]] + content + data[span[1] :]


def damage_integer(draw, data, at, width):
    number = other_integer(draw, int.from_bytes(data[at : at + width], "little", signed=True))
    return replaced(data, (at, at + width), (number % 256**width).to_bytes(width, "little"))


def damage_bytes(draw, data):
    if not data:
        return draw.randbytes(4)
    at, source, length = draw.randrange(len(data)), draw.randrange(len(data)), draw.randint(1, 24)
    how = draw.randrange(8)
    if how == 0:
        return data[:at]
    if how == 1:
        return replaced(data, (at, at + length), b"")
    if how == 2:
        return replaced(data, (at, at + draw.choice([0, length])), data[source : source + length])
    if how == 3:
        return replaced(data, (at, at + length), draw.randbytes(length))
    if how == 4:
        return damage_integer(draw, data, at, draw.choice([1, 2, 4, 8]))
    return replaced(data, (at, at + 1), bytes([data[at] ^ 1 << draw.randrange(8)]))


def damage_order(draw, data, spans):
    """Drops, repeats or overwrites a short run of pieces."""
    first = draw.randrange(len(spans))
    start, end = spans[first][0], spans[min(first + draw.randrange(3), len(spans) - 1)][1]
    other = data[slice(*draw.choice(spans))]
    run = data[start:end]
    return replaced(data, (start, end), draw.choice([b"", run * 2, other, other + run]))


# ---- Pickles, one or several in a row ----

PICKLE_KINDS = {
    **dict.fromkeys(["BININT", "BININT1", "BININT2", "LONG1"], "int"),
    **dict.fromkeys(["BINUNICODE", "SHORT_BINUNICODE"], "text"),
    **dict.fromkeys(["BINGET", "LONG_BINGET"], "memo"),
    **dict.fromkeys(["NONE", "NEWTRUE", "NEWFALSE", "EMPTY_TUPLE", "EMPTY_LIST"], "constant"),
    "BINFLOAT": "float",
    "GLOBAL": "global",
}
PICKLE_SHARES = {"layout": 6, "int": 4, "operand": 4, "text": 2}
PICKLED_ODDITIES = [b"N", b"\x88", b"\x89", b")", b"]", b"}", b"K\0", b"X\0\0\0\0", b"G" + bytes(8)]


@functools.cache
def pickle_pieces(data):
    """The spans of all opcodes; and (kind, span, value) of those that push a value, by kind."""
    stream, spans, by_kind = io.BytesIO(data), [], collections.defaultdict(list)
    with contextlib.suppress(ValueError):
        while True:
            kinds, layout = ["", "", ""], None
            for opcode, value, start in pickletools.genops(stream):
                spans.append((start, stream.tell()))
                kind = PICKLE_KINDS.get(opcode.name, "")
                if kind:
                    by_kind[kind].append((kind, spans[-1], value))
                if opcode.name == "TUPLE3" and kinds[0] != "int" == kinds[1] == kinds[2]:
                    # An instruction's operands would outnumber the sizes and constants.
                    by_kind["operand"] += [by_kind["int"].pop(), by_kind["int"].pop()]
                kinds = [*kinds[1:], kind]
                # Between a tensor's storage and `requires_grad` lie its offset, sizes and strides.
                if opcode.name == "BINPERSID":
                    layout, layout_start = [], stream.tell()
                elif layout is not None and kind == "int":
                    layout.append(value)
                elif layout is not None and kind and opcode.name != "EMPTY_TUPLE":
                    if opcode.name in ("NEWTRUE", "NEWFALSE") and len(layout) % 2:
                        by_kind["layout"].append(("layout", (layout_start, start), layout))
                    layout = None
    return spans, {kind: values for kind, values in by_kind.items() if values}


def pickled_integer(number):
    if -(2**31) <= number < 2**31:
        return b"J" + struct.pack("<i", number)
    return b"\x8a\x08" + struct.pack("<Q", number % 2**64)


def other_layout(draw, offset, *numbers):
    """Another shape that still fits the storage, so that it is the operators that meet it."""
    rank = len(numbers) // 2
    axes = list(zip(numbers[:rank], numbers[rank:]))
    at = draw.randrange(rank + 1)
    size, stride = axes[at] if at < rank else (1, 0)
    axes[at : at + 1] = draw.choice(
        [
            [],
            [(1, 1), (size, stride)],
            [(draw.choice([0, 1, size // 2, max(size - 1, 0)]), stride)],
            [(abs(other_integer(draw, size)), 0)],
        ]
    )
    if draw.random() < 0.15:
        draw.shuffle(axes)
    sizes, strides = (b"".join(pickled_integer(axis[i]) for axis in axes) for i in (0, 1))
    return b"%s(%st(%st" % (pickled_integer(offset), sizes, strides)


def damage_pickle(draw, data):
    spans, by_kind = pickle_pieces(data)
    if not by_kind:
        return damage_bytes(draw, data)
    shares = [PICKLE_SHARES.get(kind, 1) for kind in by_kind]
    values, others = draw.choices(list(by_kind.values()), shares, k=2)
    kind, span, value = draw.choice(values)
    how = draw.random()
    if how < 0.1:
        return damage_order(draw, data, spans)
    if how < 0.2 or kind == "constant":
        other = data[slice(*draw.choice(others)[1])]
        return replaced(data, span, draw.choice([other, draw.choice(PICKLED_ODDITIES)]))
    if kind == "layout":
        return replaced(data, span, other_layout(draw, *value))
    if kind == "int":
        return replaced(data, span, pickled_integer(other_integer(draw, value)))
    if kind == "float":
        return replaced(data, span, b"G" + struct.pack(">d", draw.choice(ODD_FLOATS)))
    return replaced(data, span, data[slice(*draw.choice(values)[1])])


# ---- TorchScript and JSON ----

SOURCE_TOKEN = re.compile(
    rb"(?P<operator>(?<=torch\.)\w+(?=\())|(?P<float>-?\d+\.\d*(?:e[-+]?\d+)?)|(?P<int>-?\d+)"
    rb'|(?P<text>"[^"\n]*")|(?P<constant>\b(?:True|False|None)\b)|(?P<attribute>(?<=\.)\w+)'
    rb"|(?P<name>\w+)"
)
JSON_TOKEN = re.compile(
    rb'(?:"(?P<key>\w+)": ?)?(?:(?P<float>-?\d+\.\d+(?:e[-+]?\d+)?)|(?P<int>-?\d+)'
    rb'|(?P<text>"[^"\\]*(?:\\.[^"\\]*)*")(?!:)|(?P<constant>true|false|null))|"(?P<name>\w+)":'
)
JSON_REMARKS = {b"stack_trace", b"nn_module_stack", b"torch_fn", b"source_fn_stack", b"from_node"}
SOURCE_ODDITIES = [b"None", b"True", b"False", b"[]", b"()", b"{}", b'""', b"self", b"0", b"1.5"]
JSON_ODDITIES = [b"null", b"true", b"false", b"[]", b"{}", b'""', b"0", b"1.5"]


@functools.cache
def tokens(pattern, data):
    """A list of (kind, span, like tokens). Tokens are alike by kind, and in JSON by key too."""
    found, alike = [], collections.defaultdict(list)
    for match in pattern.finditer(data):
        kind, key = match.lastgroup, match["key"] if pattern is JSON_TOKEN else None
        if key not in JSON_REMARKS:
            alike[kind, key].append(match[kind])
            found.append((kind, match.span(kind), alike[kind, key]))
    return found, [token for token in found if token[0] in ("int", "float", "operator")]


def damage_token(draw, data, pattern, oddities):
    every, telling = tokens(pattern, data)
    if not every:
        return damage_bytes(draw, data)
    kind, span, alike = draw.choice(draw.choice([every, telling or every]))
    if kind == "constant" or draw.random() < 0.1:
        return replaced(data, span, draw.choice(oddities))
    if kind == "int":
        return replaced(data, span, b"%d" % other_integer(draw, int(data[slice(*span)])))
    if kind == "float":
        return replaced(data, span, b"%r" % draw.choice(ODD_FLOATS[:-3]))
    if kind == "text" and draw.random() < 0.3:  # such as an expression or a tree's description
        inner = damage_token(draw, data[span[0] + 1 : span[1] - 1], SOURCE_TOKEN, oddities)
        return replaced(data, span, b'"%s"' % inner)
    return replaced(data, span, draw.choice(alike))


def damage_source(draw, data):
    lines = [line.span() for line in re.finditer(rb".*\n", data)] if draw.random() < 0.15 else []
    if lines:
        return damage_order(draw, data, lines)
    return damage_token(draw, data, SOURCE_TOKEN, SOURCE_ODDITIES)


def containers_in(tree):
    found = [tree]
    for container in found:
        items = container.values() if isinstance(container, dict) else container
        found += [item for item in items if isinstance(item, (dict, list)) and item]
    return found


def damage_json(draw, data):
    if draw.random() < 0.85:
        return damage_token(draw, data, JSON_TOKEN, JSON_ODDITIES)
    tree = json.loads(data)
    if not tree:
        return damage_bytes(draw, data)
    containers = containers_in(tree)
    container = draw.choice(containers)
    places = list(container) if isinstance(container, dict) else range(len(container))
    place, other, how = draw.choice(places), draw.choice(places), draw.randrange(4)
    if how == 0:
        del container[place]
    elif how == 1:
        container[place], container[other] = container[other], container[place]
    elif how == 2 and isinstance(container, list):
        container.insert(place, container[other])
    else:
        container[place] = json.loads(json.dumps(draw.choice(containers)))
    return json.dumps(tree).encode()


# ---- Flatbuffers ----


@functools.cache
def structural_words(data):
    """Where words look like offsets, counts or instructions rather than weights."""
    words = struct.unpack_from(f"<{len(data) // 4}i", data)
    return [4 * index for index, word in enumerate(words) if 0 < abs(word) < 2**23]


def damage_flatbuffer(draw, data):
    width = draw.choice([1, 2, 4, 4])
    at = draw.choice(structural_words(data)) + draw.randrange(0, 4, width)
    return damage_integer(draw, data, at, width)


# ---- Archives ----

Entry = collections.namedtuple("Entry", "name content deflated stored checksum")


def make_entry(name, content, deflated):
    stored = zlib.compress(content, 1)[2:-4] if deflated else content
    return Entry(name, content, deflated, stored, zlib.crc32(content))


def interest(name):
    """How much of the damage an entry gets: structure most, and weights little."""
    if name.endswith((b"debug_pkl", b"debug_handles.pkl", b"/")) or b"sample_inputs" in name:
        return 0.1
    if name.endswith((b"model.json", b"program.json", b"bytecode.pkl")):
        return 60
    if name.endswith((b"constants.pkl", b".json")):
        return 3
    if name.endswith((b".pkl", b".py", b".pt")):
        return 15
    return 0.3


@functools.cache
def read_archive(data):
    """Its entries and the interest of each; or nothing, if it is no archive."""
    if not data.startswith(b"PK") or not zipfile.is_zipfile(io.BytesIO(data)):
        return [], []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [
            make_entry(info.filename.encode(), archive.read(info), bool(info.compress_type))
            for info in archive.infolist()
        ]
    has_bytecode = any(entry.name.endswith(b"bytecode.pkl") for entry in entries)
    sources = sum(entry.name.endswith(b".py") for entry in entries)
    share_of_source = (0.2 if has_bytecode else 3) / max(sources, 1)
    return entries, [
        interest(entry.name) * (share_of_source if entry.name.endswith(b".py") else 1)
        for entry in entries
    ]


def write_archive(entries, alignment):
    """Gives the bytes, and the spans of the headers."""
    body, directory, headers = bytearray(), bytearray(), []
    for name, content, deflated, stored, checksum in entries:
        sizes = (len(stored), len(content), len(name))
        common = struct.pack("<3HI3IH", 20, 0, 8 * deflated, 0, checksum, *sizes)
        padding = -(len(body) + 34 + len(name)) % alignment
        directory += b"PK\1\2\0\0" + common + struct.pack("<12xI", len(body)) + name
        headers.append((len(body), len(body) + 30))
        body += b"PK\3\4" + common + struct.pack("<H", padding + 4) + name
        body += b"FB" + struct.pack("<H", padding) + bytes(padding) + stored
    end = struct.pack("<4x2H2I2x", len(entries), len(entries), len(directory), len(body))
    whole = bytes(body + directory + b"PK\5\6" + end)
    return whole, headers + [(len(body), len(whole)), (len(whole) - 22, len(whole))] * len(headers)


def damage_archive(draw, data):
    entries, weights = read_archive(data)
    entries, how = list(entries), draw.random()
    if how < 0.06:
        whole, headers = write_archive(entries, 64)
        return damage_integer(draw, whole, draw.randrange(*draw.choice(headers)), 2)
    if how < 0.12:
        index, other = draw.randrange(len(entries)), draw.choice(entries)
        entry = entries[index]
        entries[index : index + 1] = draw.choice(
            [
                [],
                [other._replace(name=entry.name)],
                [entry._replace(stored=damage_bytes(draw, entry.stored))],
                [make_entry(entry.name, entry.content[: len(entry.content) // 2], entry.deflated)],
            ]
        )
    else:
        for index in set(draw.choices(range(len(entries)), weights, k=draw.choice([1, 1, 1, 2]))):
            name, content, deflated = entries[index][:3]
            entries[index] = make_entry(name, damage(draw, content, name), deflated)
    return write_archive(entries, draw.choice([64, 64, 64, 1]))[0]


def way_to_damage(data, name):
    if read_archive(data)[0]:
        return damage_archive
    if data[4:8] == b"PTMF":
        return damage_flatbuffer
    if name.endswith(b".py"):
        return damage_source
    if name.endswith(b".json"):
        return damage_json
    return damage_pickle if data.startswith(b"\x80") else damage_bytes


def damage(draw, data, name=b""):
    """A copy that is sure to differ. An archive's checksums are right for what it then holds."""
    while True:
        way = damage_bytes if draw.random() < 0.06 else way_to_damage(data, name)
        copy = way(draw, data)
        if copy != data:
            return copy
