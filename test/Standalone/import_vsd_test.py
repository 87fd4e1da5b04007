"""scripts/import-vsd, on three real ALICE events."""

import subprocess
import sys
import unittest

from binary import PATIENCE, ROOT, SHARED, BinaryTest, Result

ALICE = SHARED / "alice-pp"
SOURCE = ALICE / "AliVSD_three_events.root"
OWN_PYTHON = ROOT / ".deps/analysis/bin/python"


class Test(BinaryTest):
    def python_with_uproot(self) -> str:
        self.need(SOURCE.exists(), f"{SOURCE} is absent")
        if OWN_PYTHON.exists():
            return str(OWN_PYTHON)
        found = subprocess.run(["python3", "-c", "import uproot"], capture_output=True)
        self.need(found.returncode == 0, "there is no uproot")
        return "python3"

    def script(self, python: list[str], *arguments: str, code: int) -> Result:
        result = subprocess.run([*python, ROOT / "scripts/import-vsd", *arguments], text=True,
                                cwd=self.folder, capture_output=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        return result

    def test_real_events_arrive_whole_beside_bad_files(self) -> None:
        python = self.python_with_uproot()
        (self.folder / "a:b.root").symlink_to(SOURCE)
        (self.folder / "cut.root").write_bytes(SOURCE.read_bytes()[:100_000])
        (self.folder / "page.root").write_text("<html>")
        (self.folder / "events").mkdir()
        (self.folder / "events/Event0171.csv").write_text("x,y,z\n")
        errors = self.script([python], "cut.root", "page.root", "none.root", "a:b.root", "events",
                             code=1).stderr
        for message in ("cut.root.*is it whole", "page.root: this is not a ROOT", "none.root: No"):
            self.assertRegex(errors, message)
        self.assertEqual(self.files("events")["Event0171.csv"], b"x,y,z\n")
        (self.folder / "events/Event0171-2.csv").replace(self.folder / "events/Event0171.csv")

        names = sorted(path.name for path in (ALICE / "events").iterdir())
        self.assertEqual(sorted(self.files("events")), names)
        for name in names:
            found, expected = self.table(f"events/{name}"), self.table(f"{ALICE}/events/{name}")
            self.assertEqual([(c["sector"], c["row"]) for c in found],
                             [(c["sector"], c["row"]) for c in expected])
            # The reference has four decimals.
            self.assertLess(max(abs(float(a[axis]) - float(b[axis]))
                                for a, b in zip(found, expected) for axis in "xyz"), 7e-5)
        self.gpureco("run events --backend cpu --detector alice-run1 --bz=-0.5 --json run.json")
        for event in self.report()["events"]:
            self.assertEqual(event["strays"], 0)
            self.assertGreaterEqual(event["tracks"],
                                    len(self.table(f"{ALICE}/reference/{event['name']}.csv")))

    def test_it_says_how_to_get_uproot(self) -> None:
        result = self.script([sys.executable, "-S", "-E"], "a.root", "events", code=2)
        self.assertIn("pip install uproot", result.stderr)


if __name__ == "__main__":
    unittest.main()
