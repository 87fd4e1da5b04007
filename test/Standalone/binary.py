"""What the end-to-end tests share: the binary, a scratch folder, and ways to read the results."""

import csv
import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILD = Path(os.environ.get("GPURECO_BUILD_DIR", ROOT / "build")).resolve()
BINARY = BUILD / "bin" / "gpureco"
RECEIPTS = ".gpureco-receipts"
PATIENCE = 500  # seconds; a cold program build on a loaded machine takes a good part of it

Result = subprocess.CompletedProcess[str]


def environment(**changes: str) -> dict[str, str]:
    return os.environ | {"XDG_CACHE_HOME": str(BUILD / "test" / "cache")} | changes


class BinaryTest(unittest.TestCase):
    program = BINARY

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="gpureco-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def need(self, condition: object, reason: str) -> None:
        """Skip for want of something. With GPURECO_NO_SKIPS=1, fail instead."""
        if not condition and os.environ.get("GPURECO_NO_SKIPS") == "1":
            self.fail(f"may not skip: {reason}")
        if not condition:
            self.skipTest(reason)

    def preload_blocking(self, call: str) -> str:
        """A value of LD_PRELOAD, which cannot hold a path with spaces, that blocks this call."""
        link = self.folder / f"libblocking_{call}.so"
        link.symlink_to(BUILD / "test/Standalone" / link.name)
        return f"./{link.name}"

    def scripted_driver(self, script: str) -> dict[str, str]:
        """The environment for the test driver's GPUs, with a cache of this test's own."""
        self.need_module("opencl")
        return {"OCL_ICD_VENDORS": str(BUILD / "test/Backends/OpenCL/libgpureco_test_driver.so"),
                "GPURECO_TEST_SCRIPT": script, "XDG_CACHE_HOME": str(self.folder / "cache"),
                "POCL_CACHE_DIR": str(BUILD / "test/cache/pocl")}

    def gpureco(self, line: str, *more: str | Path, code: int = 0, wrapper: str = "",
                env: dict[str, str] | None = None, **options: Any) -> Result:
        """Run the binary in the scratch folder, and check its exit code."""
        result = subprocess.run(
            [*wrapper.split(), self.program, *line.split(), *more], cwd=self.folder,
            timeout=PATIENCE, env=environment(**env or {}), capture_output=True, text=True,
            errors="replace", **options)
        self.assertEqual(result.returncode, code, f"{line}\n{result.stdout}{result.stderr}")
        return result

    def start(self, line: str, wrapper: str = "",
              env: dict[str, str] | None = None, **options: Any) -> subprocess.Popen[bytes]:
        """Start the binary in the scratch folder. It does not outlive the test."""
        process = subprocess.Popen([*wrapper.split(), BINARY, *line.split(), "-q"], cwd=self.folder,
                                   env=environment(**env or {}), stdin=subprocess.PIPE,
                                   **options)
        self.addCleanup(process.communicate)
        # A launcher that is killed would leave its ranks behind.
        self.addCleanup(process.terminate if wrapper else process.kill)
        return process

    def wait_for(self, name: str, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not (self.folder / name).exists():
            self.assertTrue(process.poll() is None and time.monotonic() < deadline, name)
            time.sleep(0.01)

    def need_module(self, name: str) -> None:
        self.need((BUILD / f"lib/libgpureco_{name}.so").exists(), f"built without {name}")

    def generate(self, count: int = 3, options: str = "--particles 10") -> None:
        """Write events/event1.csv and so on."""
        self.gpureco(f"generate events -n {count} {options}")

    def report(self, name: str = "run.json") -> Any:
        return json.loads((self.folder / name).read_text())

    def statuses(self) -> list[str]:
        return [event["status"] for event in self.report()["events"]]

    def files(self, folder: str) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in (self.folder / folder).iterdir()
                if path.name != RECEIPTS}

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def assert_same_tracks(self, folder: str, reference: str) -> None:
        found, expected = self.files(folder), self.files(reference)
        self.assertEqual(sorted(found), sorted(expected))
        for name, content in expected.items():
            self.assertGreater(content.count(b"\n"), 1, f"{name} holds no track")
            self.assertTrue(found[name] == content, f"{folder}/{name} differs")
