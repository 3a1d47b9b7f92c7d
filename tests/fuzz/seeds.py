"""Derives each fuzz target's first inputs from the project's own files: seeds.py FOLDER

It needs no PyTorch. bundle.h describes the form of an input.
"""

import hashlib
import io
import json
import pickle
import re
import struct
import sys
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
OUT = Path(sys.argv[1])
LARGEST = 48 * 1024
UNREAD = re.compile(r"debug_pkl$|serialization_id|sample_inputs|example_inputs")


def add(target, content):
    if len(content) <= LARGEST:
        (OUT / target).mkdir(parents=True, exist_ok=True)
        (OUT / target / hashlib.sha1(content).hexdigest()).write_bytes(content)


def bundle(records):
    return b"".join(b"\n@@ %s\n%s" % (name.encode(), content) for name, content in records.items())


def entries(content):
    """An archive's entries, less their top folder."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = [name for name in archive.namelist() if not UNREAD.search(name)]
    has_folder = all("/" in name for name in names)
    return {name.split("/", 1)[1] if has_folder else name: archive.read(name) for name in names}


# ---- Calls ----


class Inert:
    """What a pickle makes by calling the global `name`; with no name, a reference to a storage."""

    name = None

    def __new__(cls, *arguments):
        made = super().__new__(cls)
        made.arguments = arguments
        return made


class Reader(pickle.Unpickler):
    def find_class(self, module, name):
        if name == "OrderedDict":
            return dict
        return type(name, (Inert,), {"name": f"c{module}\n{name}\n".encode()})

    def persistent_load(self, identity):
        return Inert(*identity)


def pickled(value, storages):
    """Collects the keys of the storages that it uses."""

    def each(items):
        return b"(" + b"".join(pickled(item, storages) for item in items)

    if isinstance(value, type):
        return value.name
    if isinstance(value, Inert) and value.name:
        return value.name + each(value.arguments) + b"tR"
    if isinstance(value, Inert):
        storages.append(value.arguments[2])
        return each(value.arguments) + b"tQ"
    if isinstance(value, dict):
        return b"}" + each(part for pair in value.items() for part in pair) + b"u"
    if isinstance(value, list):
        return b"]" + each(value) + b"e"
    if isinstance(value, tuple):
        return each(value) + b"t"
    return pickle.dumps(value, 2)[2:-1]


def recorded_calls(path):
    """For each method: the records of a bundle that make its first two calls."""
    if not path.exists():
        return {}
    saved = entries(path.read_bytes())
    by_method = {}
    for call in Reader(io.BytesIO(saved["data.pkl"])).load()["calls"]:
        made = (call["method"], call["args"], call["kwargs"])
        by_method.setdefault(call["method"], []).append(made)
    for method, calls in by_method.items():
        storages = []
        records = {"call/data.pkl": b"\x80\x02" + pickled(calls[:2], storages) + b"."}
        by_method[method] = records | {f"call/data/{k}": saved[f"data/{k}"] for k in storages}
    return by_method


# ---- Models ----


def only_method(records, method, others):
    """The source less the other methods that calls are made to, since small inputs run faster."""
    source = records.get("code/__torch__.py", b"")
    for other in others - {method}:
        if b".%s(" % other.encode() not in source:
            source = re.sub(rb"(?m)^  def %s\(self.*\n(    .*\n)*" % other.encode(), b"", source)
    return records | {"code/__torch__.py": source}


def without_metadata(text):
    return json.dumps(
        json.loads(
            text, object_hook=lambda node: node | {"metadata": {}} if "target" in node else node
        ),
        separators=(",", ":"),
    ).encode()


def add_model(content, calls):
    def add_with(target, file, made):
        add(target, file + bundle(made))
        add("run", file + bundle(made))

    if content[4:8] == b"PTMF":
        for made in calls.values():
            add_with("flatbuffer", content, made)
        return
    records = entries(content)
    code = {name: text for name, text in records.items() if name.startswith("code/")}
    for method, made in (calls or {"forward": {}}).items():
        if "bytecode.pkl" in records:
            add_with("bytecode", bundle({k: v for k, v in records.items() if k not in code}), made)
        if code:
            script = {k: v for k, v in records.items() if k != "bytecode.pkl"}
            add_with("script", bundle(only_method(script, method, set(calls))), made)
        else:
            slim = {k: without_metadata(v) for k, v in records.items() if k.endswith(".json")}
            add_with("export", bundle(records | slim), made)
    for text in (text for name, text in records.items() if name.endswith(".json")):
        add_expressions(text.decode())


def add_expressions(program):
    sizes = ["s0", "2*s0 + 1", "s1", "s0 + 1"]
    guards = ["L['x'].size()[0] < 9", "L['rest'].y.stride()[0] == 1 or not L['rest'][1] % 2"]
    add("expression", "\n".join(sizes + guards).encode())
    for found in re.findall(r'"expr_str": ?"([^"]*)"', program):
        text = re.sub(r"\bs\d+", "s0", found)
        add("expression", "\n".join([sizes[0], text, *sizes[2:], guards[0], text]).encode())


# ---- Values ----


def add_values(content):
    if content[8:9] == b"{":
        add("safetensors", content)
    elif content.startswith(b"\x93NUMPY"):
        add("npy", content)
    elif not content.startswith(b"PK"):
        add("pickle", content)
    elif "data.pkl" in (records := entries(content)):
        add("pickle", bundle(records))
        add("pickle", bundle(records | {"byteorder": b"big"}))
        add("pickle", records["data.pkl"])
    else:
        add("npy", bundle(records))
        for array in records.values():
            add("npy", array)


def add_archive(content):
    """As it is, and deflated with zip64 fields."""
    add("zip", content)
    repacked = io.BytesIO()
    with zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, entry in entries(content).items():
            info = zipfile.ZipInfo(f"top/{name}")
            info.compress_type = zipfile.ZIP_DEFLATED
            info.extra = struct.pack("<HHQ", 1, 8, len(entry))
            archive.writestr(info, entry)
    body, end = repacked.getvalue()[:-22], repacked.getvalue()[-22:]
    count, size, offset = struct.unpack("<HII", end[10:20])
    end64 = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, offset)
    add("zip", body + end64 + struct.pack("<4sIQI", b"PK\6\7", 0, len(body), 1) + end)


# ---- Selection files ----

SELECTION = """include_all_operators: false
build_features: [export]
custom_classes:
- LinearPackedParamsBase
operators:
  aten::add.Tensor: &settings
    is_root_operator: true
    include_all_overloads: no
    debug_info: ["not in wick"]
  'aten::mul': *settings
kernel_metadata:
  aten::add.Tensor: [Float, int64]
"""


def add_selections():
    for text in (SELECTION, "- aten::add\n", "aten::add # why\r\naten::mul.int\r\n"):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            add("selection", text.encode(encoding))
    for path in sorted(TESTS.glob("select/lists/*")):
        add("selection", path.read_bytes())


# ---- Words ----

PARSERS = {
    "zip": ["format/zip_directory.c", "format/detect.c"],
    "pickle": ["format/pickle_*.c", "format/sparse.c", "value/dtype.c"],
    "npy": ["format/npy.c"],
    "safetensors": ["format/safetensors.c"],
    "flatbuffer": ["import/lite/*.c"],
    "bytecode": ["format/bytecode.c", "import/lite/*.c", "import/upgrade.c", "mobile/*.c"],
    "script": ["import/script/*.c", "import/upgrade.c", "ops/language/*.c"],
    "export": ["import/export/*.c"],
    "expression": ["import/export/expression.c", "import/export/arithmetic.c"],
    "selection": ["../tools/select/selection_file.c"],
    "run": ["ops/*/*.c"],
}


def write_words(target, patterns):
    """The strings in a parser's source, and the names of operators as its format spells them."""
    paths = [path for pattern in patterns for path in (TESTS.parent / "src").glob(pattern)]
    source = "".join(path.read_text() for path in paths)
    words = set(re.findall(r'"([\w.:]+)[("]', re.sub(r"#include.*", "", source)))
    if target in ("script", "run"):
        words = {re.sub(r"\w+::(\w+).*", r"\1", word) for word in words}
    (OUT / f"{target}.words").write_text("".join(f"{word}\n" for word in sorted(words)))


def main():
    folders = ("cases", "checkpoints", "data", "mobile/files")
    files = [path for folder in folders for path in sorted((TESTS / folder).iterdir())]
    for path in [*files, *sorted(TESTS.rglob("*.npy"))]:
        content = path.read_bytes() if path.is_file() else b""
        is_archive = content.startswith(b"PK")
        names = entries(content) if is_archive else ()
        if is_archive and len(content) < 3000:
            add_archive(content)
        if path.suffix in (".model", ".ptl") or "constants.pkl" in names:
            add_model(content, recorded_calls(path.with_suffix(".calls")))
        elif 0 < len(content) < 8000:
            add_values(content)
    add_selections()
    for finding in sorted(TESTS.glob("fuzz/findings/*/*")):
        add(finding.parent.name, finding.read_bytes())
    for target, patterns in PARSERS.items():
        write_words(target, patterns)


main()
