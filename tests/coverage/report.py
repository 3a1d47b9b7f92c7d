"""Prints the share of the library's lines that have run, in a build made with --coverage.

Every line of src/ that gcov takes for code counts once, however many files include it. Kernels
count as compiled for plain C, so that the figure doesn't depend on the CPU's instruction sets.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def counted_objects(build):
    """The notes of each object of the library, less those that earlier builds left behind."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = entry["command"].split()
        notes = Path(entry["directory"], words[words.index("-o") + 1]).with_suffix(".gcno")
        other_isa = any(
            word.startswith("-DWK_ISA=") and word != "-DWK_ISA=scalar" for word in words
        )
        if ROOT / "src" in Path(entry["file"]).parents and not other_isa:
            yield notes


def read_lines(build):
    """For each source, whether each of its lines has run."""
    command = ["gcov", "--json-format", "--stdout", *counted_objects(build)]
    reports = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    sources = collections.defaultdict(lambda: collections.defaultdict(bool))
    for report in map(json.loads, reports.splitlines()):
        for file in report["files"]:
            path = Path(report["current_working_directory"], file["file"])
            name = os.path.relpath(path if path.exists() else ROOT / file["file"], ROOT)
            for line in file["lines"] if name.startswith("src/") else []:
                sources[name][line["line_number"]] |= line["count"] > 0
    return sources


def print_share(name, sources):
    ran = [has_run for lines in sources for has_run in lines.values()]
    share = 100 * sum(ran) / len(ran)
    print(f"{name:14}{share:5.1f}%  {sum(ran)} of {len(ran)} lines")
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--least", type=float, default=0, help="fail below this percentage")
    parser.add_argument("--missed", action="store_true", help="list the lines that never ran")
    options = parser.parse_args()
    sources = read_lines(options.build.resolve())
    layers = collections.defaultdict(list)
    for name, lines in sorted(sources.items()):
        layers["/".join(Path(name).parts[:2])].append(lines)
        missed = sorted(number for number, has_run in lines.items() if not has_run)
        if options.missed and missed:
            print(f"{name}:", *missed)
    for layer, members in layers.items():
        print_share(layer, members)
    if print_share("the library", sources.values()) < options.least:
        sys.exit(f"That is less than {options.least:g}%; --missed lists the lines without a test.")


if __name__ == "__main__":
    main()
