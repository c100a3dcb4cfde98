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


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    linked = {ROOT / link.partition("#")[0] for link in links(readme)}
    assert [page.name for page in pages if page not in linked] == []
