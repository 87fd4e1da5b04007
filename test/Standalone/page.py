"""What the tests of the HTML report share: a browser that shows it, and ways to read it."""

import json
import re
import shutil
from typing import Any

from binary import BinaryTest
from browser import Browser

RUN = "run --json run.json --report page.html"
DATA = re.compile(r'(?<=type="application/json">).*?(?=</script>)')

# The texts in these elements that are off screen, cut off or covered.
HIDDEN_TEXTS = """[...document.querySelectorAll("%s")].filter((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return [[left + 1, top + 1], [right - 1, bottom - 1]].some(
        (corner) => !element.contains(document.elementFromPoint(...corner)));
}).map((element) => element.textContent)"""

PIXELS = """{
    const canvas = document.querySelector("#%s canvas"), counts = [0, 0];
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height - 30);
    for (let i = 0; i < data.length; i += 4) {
      const high = Math.max(data[i], data[i + 1], data[i + 2]);
      const spread = high - Math.min(data[i], data[i + 1], data[i + 2]);
      if (spread > 80) ++counts[0];
      if (spread < 30 && high > 60) ++counts[1];
    }
    return counts;
}"""


class PageTest(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        program = shutil.which("chromium") or ""
        self.need(program, "Chromium is not installed")
        self.page = self.folder / "page.html"
        self.browser = Browser(program, self.folder / "profile")
        self.addCleanup(self.browser.close)

    def open_report(self, line: str, backend: str = "cpu", **options: Any) -> str:
        """Gives the printed summary."""
        printed = self.gpureco(f"{RUN} --backend {backend} {line}", **options).stdout
        self.browser.open(self.page)
        return printed

    def data(self) -> Any:
        return json.loads(DATA.findall(self.page.read_text())[0])

    def open_with(self, data: Any) -> None:
        """The same page, of a run that cannot be had on demand."""
        self.page.write_text(DATA.sub(lambda _: json.dumps(data), self.page.read_text(), 1))
        self.browser.open(self.page)

    def assert_page_is_quiet(self) -> None:
        self.browser.evaluate("0")
        for trouble in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.assertEqual(self.browser.seen(trouble), [])
        self.assertEqual([sent["request"]["url"] for sent in
                          self.browser.seen("Network.requestWillBeSent")], [self.page.as_uri()])

    def use(self, selector: str, action: str) -> Any:
        return self.browser.evaluate(f"document.querySelector('{selector}').{action}")

    def pixels(self, view: str) -> tuple[int, int]:
        """How many are coloured, and how many grey."""
        coloured, grey = self.browser.evaluate(PIXELS % view)
        return coloured, grey

    def picked(self) -> int | None:
        found = re.search(r"Track (\d+)", self.browser.text("#details"))
        return int(found[1]) if found else None
