import re

import pytest

from tests.docs.manual import PAGES, ROOT, prose


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "code", prose(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {(index.parent / link.partition("#")[0]).resolve() for link in links(index)}
    assert [page.name for page in PAGES[1:] if page not in {index, *linked}] == []
