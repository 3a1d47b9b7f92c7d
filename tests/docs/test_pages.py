"""The pages' links lead somewhere, and those that scripts write are current."""

import re
import subprocess

import pytest
from blocks import PAGES
from conftest import ROOT
from markdown_it import MarkdownIt


def html_of(page):
    return MarkdownIt().enable("table").render(page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"<h\d>(.*)</h\d>", html_of(page))
    return {re.sub(r"<.*?>|[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:href|src)="(?!https?:)([^"#]*)#?([^"]*)"', html_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), f"there is no {path}"
        assert not anchor or anchor in anchors_of(target), f"there is no {path}#{anchor}"


@pytest.mark.parametrize(
    ("script", "page"),
    [("scripts/list-operators", "docs/operators.md"), ("scripts/write-man-page", "docs/wick.1")],
)
def test_a_generated_page_is_current(script, page, build):
    written = subprocess.check_output([ROOT / script, build / "wick"])
    assert written == (ROOT / page).read_bytes(), f"run: {script} build/wick > {page}"


def test_the_man_page_has_an_entry_for_every_option(wick):
    page = (ROOT / "docs" / "wick.1").read_text(encoding="utf-8").replace("\\-", "-")
    commands = re.findall(r"^  (\w+)  ", wick("--help").stdout, re.M)
    assert commands == re.findall(r"^\.SS (\w+):", page, re.M)
    helps = "".join(wick(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", helps, re.M))
    assert options | {"--help"} == set(re.findall(r"^\.TP\n\.B (?:-\w, )?(--[\w-]+)", page, re.M))
