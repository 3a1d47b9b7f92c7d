"""Runs the commands and code of README.md and docs/."""

import os
import re
import subprocess
from contextlib import closing

import pytest
from blocks import PAGES, blocks_of
from conftest import ROOT
from reader import Reader

IN_CI = "WICK_SILERO" in os.environ


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", build, "--prefix", folder], check=True)
    return folder


def squeezed(text):
    return " ".join(text.split())


def check_excerpt(block):
    source = squeezed((ROOT / block.marks["from"]).read_text(encoding="utf-8"))
    for line in block.text.splitlines():
        code = squeezed(re.sub(r"(^|\s)# .*", "", line))
        assert code in source, f"{block.place}: {block.marks['from']} lacks `{code}`"


def follow(blocks, reader):
    """Outside CI, it leaves out the blocks that need it, and their outputs."""
    printed = ""
    for block in blocks:
        if "file" in block.marks:
            reader.save(block.marks["file"], block.text)
        if "from" in block.marks:
            check_excerpt(block)
            printed = ""
        elif block.needs_ci and not IN_CI:
            printed = None
        elif block.runs:
            status, printed = reader.run(block)
            expected = int("fails" in block.marks)
            assert status == expected, f"{block.place} ended with status {status}:\n{printed}"
        elif "output" in block.marks and printed is not None:
            assert squeezed(block.text) in squeezed(printed), f"{block.place} got:\n{printed}"


@pytest.fixture
def reader(tmp_path, build, prefix):
    with closing(Reader(tmp_path, build, prefix)) as opened:
        yield opened


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, reader):
    follow(blocks_of(page), reader)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```\nwick ops\n```", "expected a fence"),
        ("```bash\nwick ops\n```", "expected a fence"),
        ("Run:\n\n    wick ops\n", "expected a fence"),
        ("```sh skip\nwick ops\n```", "expected marks"),
        ("- In a list:\n  ```sh\n  wick nothing | cat\n  true\n  ```", "status 2"),
        ("```sh fails\nwick ops\n```", "status 0"),
        ("```sh from=Makefile\nwick nothing\n```", "lacks"),
        ("```sh\necho 1\n```\n```text output\n2\n```", "got:"),
        ('```c\nst = wick_call(cx, model, "nothing", 0, NULL, &x);\n```', "status 1"),
        ("```c fails\nwick_nothing();\n```", "status 2"),
        ("```cmake\nfind_package(wick 99 REQUIRED)\n```", "status 1"),
    ],
)
def test_a_wrong_block_is_noticed(markdown, complaint, reader, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(markdown + "\n")
    with pytest.raises(AssertionError, match=complaint):
        follow(blocks_of(page), reader)
