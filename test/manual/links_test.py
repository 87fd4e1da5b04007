"""The manual stands alone: its links lead somewhere, and it cites nothing that users lack."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("examples/**/*.md"), *ROOT.glob("test/**/*.md")]
SOURCE_FOLDERS = "Backends Base Kernels Standalone benchmarks cmake config examples scripts".split()


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page: Path) -> list[str]:
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def anchors(page: Path) -> set[str]:
    """Of its headings, as forges make them."""
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)}


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


class Test(unittest.TestCase):
    def test_links_resolve(self) -> None:
        self.assertEqual([f"{page.name}: {link}" for page in PAGES for link in links(page)
                          if not resolves(page, link)], [])

    def test_the_readme_lists_every_page(self) -> None:
        listed = {ROOT / link for link in links(ROOT / "README.md")}
        self.assertGreater(len(MANUAL), 10)
        self.assertEqual([page.name for page in MANUAL if page not in listed], [])

    def test_pages_that_sources_name_exist(self) -> None:
        named = [(file, name) for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*")
                 if file.is_file()
                 for name in re.findall(r"docs/[\w-]+\.md", file.read_text(errors="replace"))]
        self.assertTrue(named)
        self.assertEqual([f"{file}: {name}" for file, name in named
                          if not (ROOT / name).exists()], [])

    def test_no_page_cites_the_reference_data(self) -> None:
        self.assertEqual([page.name for page in PAGES
                          if re.search(r"\.\./shared|\bshared/|referee", page.read_text())], [])


if __name__ == "__main__":
    unittest.main()
