"""Finds the code blocks of a page, and reads their marks. README.md beside this explains those."""

from dataclasses import dataclass

from conftest import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = {"sh", "c", "cpp", "cmake", "python"}
DATA = {"text", "json", "yaml"}
MARKS = {"ci", "fails", "file", "from", "output"}


@dataclass
class Block:
    place: str
    language: str
    marks: dict
    text: str

    @property
    def runs(self):
        return self.language in CODE and "from" not in self.marks

    @property
    def needs_ci(self):
        return self.runs and (self.language == "python" or "ci" in self.marks)


def blocks_of(page):
    blocks = []
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type not in ("fence", "code_block"):
            continue
        place = f"{page.name}:{token.map[0] + 1}"
        language, *words = token.info.split() or [""]
        marks = dict(word.partition("=")[::2] for word in words)
        assert language in CODE | DATA, f"{place}: expected a fence with one of {CODE | DATA}"
        assert set(marks) <= MARKS, f"{place}: expected marks among {MARKS}"
        blocks.append(Block(place, language, marks, token.content))
    return blocks
