"""The manual, as its examples, links and headings."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def examples(page):
    """Indented blocks too, so that none escapes: they have no language, which nothing runs."""
    blocks = [token for token in tokens(page) if token.type in ("fence", "code_block")]
    return [Example(page, block.map[0] + 1, block.info.strip(), block.content) for block in blocks]


def spans(page, *types):
    return [span for token in tokens(page) for span in token.children or () if span.type in types]


def links(page):
    return [span.attrGet("href") or span.attrGet("src") for span in spans(page, "link_open", "image")]


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
