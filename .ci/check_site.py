"""Fail if a built site has a broken internal link, or loads anything from another host.

Usage: python .ci/check_site.py FOLDER
"""

import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """The anchors of a page, the addresses that it links to, and those that it loads."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str | None] = {""}
        self.links: list[str] = []
        self.loads: list[str] = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self.anchors.add(given.get("id"))
        if address := given.get("href") or given.get("src"):
            (self.links if tag == "a" else self.loads).append(address)


def faults(site: Path) -> Iterator[str]:
    pages = {path: Page(path) for path in site.rglob("*.html")}
    if site / "index.html" not in pages:
        yield f"{site} has no index.html"
    for path, page in pages.items():
        yield from (f"{path} loads {address}" for address in page.loads if urlsplit(address).netloc)
        for address in page.links + page.loads:
            parts = urlsplit(address)
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            found = target.exists() and (target not in pages or unquote(parts.fragment) in pages[target].anchors)
            if not (found or parts.scheme or parts.netloc):
                yield f"{path} has a broken link to {address}"
    for path in site.rglob("*.css"):
        if remote := re.search(r"""(?:url\(|@import)\s*["']?((?:https?:)?//[^"')]+)""", path.read_text("utf-8")):
            yield f"{path} loads {remote[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or None)
