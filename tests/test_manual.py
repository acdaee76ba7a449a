import inspect
import re
from pathlib import Path

import make_api
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_api_reference_is_current():
    assert make_api.PAGE.read_text() == make_api.page(), "run `make docs`"


def test_every_public_name_has_a_docstring():
    public = [getattr(module, name) for module in make_api.UNNAMED for name in module.__all__]
    assert [thing for thing in public if not inspect.getdoc(thing)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
