#!/usr/bin/env python3
"""Print the ```cpp blocks of Markdown pages as one C++ file, for a compiler to check.

A page is a namespace. Its types and functions stand there, and its statements follow in one
function, each block in a scope within that of the block before.
"""

import re
import sys
from pathlib import Path
from typing import Iterator

BLOCK = re.compile(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
TYPE_OR_FUNCTION = r"(?:class|struct|namespace|template)\b|[\w:<>,*& ]+ \w+\(.*\)[\w ]*\{"
DEFINITION = re.compile(rf"^#include.*$|^(?:{TYPE_OR_FUNCTION})(?:.*\}};?$|(?s:.*?)^\}};?$)",
                        re.MULTILINE)


def pieces(page: Path) -> Iterator[tuple[str, str]]:
    """Pairs of a kind and code, with a #line that points into the page."""
    text = page.read_text()

    def located(begin: int, end: int) -> str:
        line = text.count("\n", 0, begin) + 1
        return f'#line {line} "{page}"\n{text[begin:end]}\n'

    for block in BLOCK.finditer(text):
        position = block.start(1)
        yield "statements", "{\n"
        for found in DEFINITION.finditer(text, position, block.end(1)):
            yield "statements", located(position, found.start())
            yield "includes" if found[0][0] == "#" else "definitions", located(*found.span())
            position = found.end()
        yield "statements", located(position, block.end(1))
        yield "ends", "}"


def translate(page: Path, namespace: str) -> str:
    parts = dict.fromkeys(("includes", "definitions", "statements", "ends"), "")
    for kind, code in pieces(page):
        parts[kind] += code
    return (f"{parts['includes']}namespace {namespace} {{\n{parts['definitions']}"
            f"void statements() {{\n{parts['statements']}{parts['ends']}}}\n}}\n")


def main() -> None:
    pages = [Path(name) for name in sys.argv[1:]]
    if not any(BLOCK.search(page.read_text()) for page in pages):
        sys.exit("no page has a ```cpp block")
    print('#include "snippet_context.hpp"')
    for number, page in enumerate(pages):
        print(translate(page, f"page_{number}"))


if __name__ == "__main__":
    main()
