"""Records the operator signatures of PyTorch's releases.

    record_signatures.py PYTHON...

Give one Python for each of the releases in src/mobile/release.c, oldest first. It rewrites
src/mobile/signatures.txt, which backporting and checking use, and src/format/bytecode_counts.inc,
which every build needs to read bytecode versions 4 and 5.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[1] / "src"
RELEASE_COUNT = 8
LIST_SCHEMAS = "import torch\nfor s in torch._C._jit_get_all_schemas(): print(s)"
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|.')
ALIAS = re.compile(r"\((?:\*|[a-z$]\w*(?:\|\w+)*!?(?: -> [^)]*)?)\)")
PLAIN_TYPE = re.compile(r"(Tensor|int|float|bool|complex|str|Scalar|Device)(\?|\[\d*\])*")
SYNONYMS = {
    "SymInt": "int",
    "ScalarType": "int",
    "Layout": "int",
    "MemoryFormat": "int",
    "QScheme": "int",
    "DeviceIndex": "int",
    "SymBool": "bool",
    "SymFloat": "float",
}


class Signature(NamedTuple):
    text: str
    argument_count: int


def split_items(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and strings."""
    items, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


def simple_type(declared: str) -> str:
    """Keeps what tells releases apart: the kinds of value that the type admits."""
    bare = re.sub(r"\w+", lambda word: SYNONYMS.get(word[0], word[0]), ALIAS.sub("", declared))
    return bare if PLAIN_TYPE.fullmatch(bare) else "Any"


def simple_argument(argument: str, keyword_only: bool) -> str:
    if argument in ("*", "..."):
        return argument
    declaration, equals, default = argument.partition("=")
    declared, _, name = declaration.rpartition(" ")
    kind = simple_type(declared)
    if keyword_only and "!" in declared:
        kind = re.sub(r"^\w+", r"\g<0>(a!)", kind)
    return f"{kind} {name}{equals}{default}"


def simple_results(results: str) -> str:
    """Only their number matters."""
    if "..." in results:
        return "..."
    is_list = results.startswith("(") and results.endswith(")")
    return str(len(split_items(results[1:-1])) if is_list else 1)


def parse(schema: str) -> tuple[str, Signature]:
    name, _, rest = schema.partition("(")
    inside, _, results = rest.rpartition(") -> ")
    arguments = split_items(inside)
    simple = [simple_argument(item, "*" in arguments[:at]) for at, item in enumerate(arguments)]
    count = sum(item not in ("*", "...") for item in arguments)
    return name, Signature(f"({', '.join(simple)}) {simple_results(results)}", count)


def record(python: str) -> dict[str, Signature]:
    listing = subprocess.run([python, "-c", LIST_SCHEMAS], check=True, capture_output=True)
    signatures: dict[str, Signature] = {}
    for schema in listing.stdout.decode().splitlines():
        name, signature = parse(schema)
        if not name.startswith("_test::"):
            signatures.setdefault(name, signature)
    return signatures


def signature_lines(name: str, releases: list[dict[str, Signature]]) -> list[str]:
    """NAME(ARGUMENTS) RESULTS RELEASES, the last as hexadecimal bits with the oldest lowest."""
    holders: dict[str, int] = defaultdict(int)
    for at, release in enumerate(releases):
        if name in release:
            holders[release[name].text] |= 1 << at
    return [f"{name}{text} {bits:02x}\n" for text, bits in holders.items()]


def count_lines(name: str, releases: list[dict[str, Signature]]) -> list[str]:
    """A release that lacks the operator counts as the next one that has it, or else the last."""
    counts = []
    for at in range(len(releases)):
        nearest = next(release for release in releases[at:] + releases[::-1] if name in release)
        counts.append(str(nearest[name].argument_count))
    return [f'{{"{name}", {{{", ".join(counts)}}}}},\n'] if len(set(counts)) > 1 else []


def main() -> None:
    if len(sys.argv) != 1 + RELEASE_COUNT:
        sys.exit(__doc__)
    releases = [record(python) for python in sys.argv[1:]]
    names = sorted({name for release in releases for name in release})
    signatures = [line for name in names for line in signature_lines(name, releases)]
    counts = [line for name in names for line in count_lines(name, releases)]
    (SOURCE / "mobile/signatures.txt").write_text("".join(signatures))
    notice = "/* Written by scripts/record_signatures.py. */\n"
    (SOURCE / "format/bytecode_counts.inc").write_text(notice + "".join(counts))


if __name__ == "__main__":
    main()
