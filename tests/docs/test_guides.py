"""The tutorial and each how-to guide work when they are followed from top to bottom.

A block that follows "... as `PATH`:" is saved there. The commands of an `sh` block are run, and
must succeed unless they end in `# exits 1`. Each line of a `text` block must be in what the last
`sh` block printed. A `console` block needs outside systems, so its commands are only parsed.
An example in dags/ that the page says to copy is copied first.
"""

import re

import pytest

from tests.docs.manual import GUIDES, blocks
from tests.docs.shell import NOW, commands, type_command
from tests.support.commands import EXAMPLES, Dagbeat
from tests.support.folders import write


def saved_as(block):
    before = "\n".join(block.page.read_text().splitlines()[: block.line - 1])
    return re.search(r"as\s+`([^`]+)`:\s*$", before)[1]


def run(dagbeat, block):
    for line in block.text.splitlines():
        [words] = commands(block._replace(text=line))
        yield from type_command(dagbeat, words, status=int(line.endswith("# exits 1")))


@pytest.mark.parametrize(
    "page", [page for page in GUIDES if blocks("sh", pages=[page])], ids=lambda page: page.name
)
def test_a_guide_can_be_followed(page, tmp_path):
    printed = ""
    with Dagbeat(tmp_path, now=NOW) as dagbeat:
        dagbeat.environment["DAGBEAT_PORT"] = "0"
        for name in re.findall(r"Copy \[`dags/(.+?)`\]", page.read_text()):
            dagbeat.write({name: (EXAMPLES / name).read_text()})
        for block in blocks("python", "csv", "sh", "text", pages=[page]):
            if block.language == "sh":
                printed = " ".join(" ".join(run(dagbeat, block)).split())
            elif block.language == "text":
                assert [each for each in block.text.splitlines() if each not in printed] == []
            else:
                write(tmp_path, {saved_as(block): block.text})
