"""Times the frames of the HTML report's display while the mouse zooms into a large event."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from binary import BINARY
from browser import Browser

# A wheel event asks for a frame; the callback that is registered after it runs when that is drawn.
ZOOM_STEP = """new Promise((done) => {
    const canvas = document.querySelector("#transverse canvas");
    const box = canvas.getBoundingClientRect();
    let start;
    requestAnimationFrame(() => (start = performance.now()));
    canvas.dispatchEvent(new WheelEvent("wheel", {
        deltaY: %d, clientX: box.x + 0.75 * box.width, clientY: box.y + box.height / 2}));
    requestAnimationFrame(() => done(performance.now() - start));
})"""


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="gpureco-display-") as folder:
        page = Path(folder) / "page.html"
        subprocess.run([BINARY, *"run -q --simulate 1 --particles 7000 --report".split(), page],
                       check=True)
        browser = Browser("chromium", Path(folder) / "profile")
        start = time.monotonic()
        browser.open(page)
        clusters = browser.text("#details").split()[1]
        opening = time.monotonic() - start
        frames = [browser.evaluate(ZOOM_STEP % turn) for turn in 20 * [-60] + 20 * [60]]
        browser.close()
        print(f"{clusters} clusters, {page.stat().st_size / 1e6:.1f} MB, open in {opening:.1f} s; "
              f"a frame takes {statistics.median(frames):.0f} ms, at most {max(frames):.0f} ms")


if __name__ == "__main__":
    main()
