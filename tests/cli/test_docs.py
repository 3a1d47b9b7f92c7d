import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_page_of_operators_is_current(wick):
    page = (ROOT / "docs" / "operators.md").read_text(encoding="utf-8")
    assert wick("ops").stdout in page, "run: scripts/list-operators build/wick > docs/operators.md"
