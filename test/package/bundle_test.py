"""scripts/bundle on the build that the first argument names."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))
RUNTIMES = {"libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6", "libresolv.so.2"}


def output_of(*command: object, **environment: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_VENDORS"}
    inherited["XDG_CACHE_HOME"] = str(BUILD / "test/cache")
    result = subprocess.run([str(word) for word in command], env=inherited | environment,
                            stdout=subprocess.PIPE, text=True, timeout=250)
    assert result.returncode == 0, f"{command}: {result.stdout}"
    return result.stdout


class Test(unittest.TestCase):
    folder: Path
    binary: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="a bundle ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        cls.binary = cls.folder / "bin/gpureco"
        output_of(ROOT / "scripts/bundle", BUILD)
        output_of("tar", "-xf", BUILD / "gpureco-portable.tar.gz", "-C", cls.folder)

    def test_only_the_runtimes_come_from_the_machine(self) -> None:
        modules = [self.folder / "lib" / built.name for built in BUILD.glob("lib/libgpureco_*.so")]
        found = re.findall(r"(\S+) => (.*)", output_of("ldd", self.binary, *modules))
        outside = {name for name, path in found if not path.startswith(str(self.folder))}
        self.assertLessEqual(outside, RUNTIMES)
        self.assertGreater(len({name for name, _ in found}), len(outside))

    def test_nvidias_library_runs_without_an_icd_file_and_counts_once_with_one(self) -> None:
        pocl = next(Path("/usr/lib").glob("*/libpocl.so.2"), None)
        if pocl is None or not (BUILD / "lib/libgpureco_opencl.so").exists():
            self.skipTest("PoCL, which plays the part, or the OpenCL backend is absent")
        vendor = self.folder / "vendor"
        vendor.mkdir()
        # An empty library that needs PoCL. Behind a link, PoCL would not find its own files.
        output_of("g++", "-shared", "-Wl,--no-as-needed", pocl,
                  "-o", vendor / "libnvidia-opencl.so.1")
        machine = {"LD_LIBRARY_PATH": str(vendor), "OPENCL_VENDOR_PATH": str(vendor)}
        output_of(self.binary, "run", "--simulate", 1, "--particles", 20, "--backend", "opencl",
                  **machine)
        (vendor / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        listing = output_of(self.binary, "devices", "--backend", "opencl", **machine)
        self.assertEqual(len(re.findall(r"device \d+:\d+", listing)), 1)


if __name__ == "__main__":
    unittest.main()
