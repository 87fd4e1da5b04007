"""Track files are the same bytes however and wherever they are made."""

import platform
import shutil
import subprocess
import unittest
from pathlib import Path

from binary import ROOT, BinaryTest

SPIRV_POCL = ROOT / ".deps/pocl/etc/OpenCL/vendors"
NEEDED_FLAG = {"scalar": "", "baseline": "", "avx2": "avx2", "avx512": "avx512vl"}


class Test(BinaryTest):
    def prepare(self, events: str = "--particles 500 --curlers --pile-up 3") -> None:
        self.generate(2, events)
        self.gpureco("run events --backend cpu --threads 1 -o reference")

    def check(self, options: str, env: dict[str, str] | None = None, wrapper: str = "") -> str:
        """Returns what the run printed."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        result = self.gpureco(f"run events {options} -o out --json run.json", env=env,
                              wrapper=wrapper)
        self.assert_same_tracks("out", "reference")
        return result.stdout + result.stderr

    def spirv_driver(self) -> dict[str, str]:
        env = {"OCL_ICD_VENDORS": str(SPIRV_POCL)} if SPIRV_POCL.exists() else {}
        reason = "no OpenCL device takes SPIR-V; scripts/test installs one where micromamba is"
        found = env or "SPIR-V_1" in self.gpureco("devices").stdout
        if not found and platform.machine() != "x86_64":
            self.skipTest(reason)
        self.need(found, reason)
        return env

    def test_cpu_threads_and_instruction_sets(self) -> None:
        self.prepare()
        flags = Path("/proc/cpuinfo").read_text()
        for name in (name for name, flag in NEEDED_FLAG.items() if flag in flags):
            for threads in (1, 2):
                self.check(f"--backend cpu --threads {threads} --set cpu.instruction_set={name}")

    def test_cpu_in_the_gpu_shape_in_flight_and_under_the_debugging_aids(self) -> None:
        self.prepare()
        self.check("--backend cpu --set launch.shape=gpu")
        self.check("--backend cpu --in-flight 3 --runs 2")
        self.check("--backend cpu --set debug.poison=on --set debug.guards=on --set debug.sync=on")

    def test_a_decimal_comma_locale(self) -> None:
        self.need(Path("/usr/share/i18n/locales/de_DE").exists(), "the package locales is missing")
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE"],
                       check=True)
        german = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE"}
        self.assertEqual(subprocess.check_output(["/usr/bin/locale", "decimal_point"], env=german),
                         b",\n")
        self.prepare("--particles 10")
        self.check("--backend cpu --bz 0.5", env=german)
        self.assertEqual(self.report()["bz"], 0.5)

    def test_opencl_from_source(self) -> None:
        self.prepare()
        self.check("--backend opencl --program source")
        self.assertEqual((self.report()["backend"], self.report()["program"]), ("opencl", "source"))
        self.assertIn("2 of 2 events are identical", self.gpureco("compare events").stdout)

    def test_the_gpu_shape(self) -> None:
        self.prepare()
        self.check("--backend opencl --set launch.shape=gpu")

    def test_source_on_the_second_driver(self) -> None:
        self.prepare()
        self.check("--backend opencl --program source", env=self.spirv_driver())

    def test_spirv(self) -> None:
        self.prepare()
        self.check("--backend opencl --program spirv", env=self.spirv_driver())
        self.assertEqual(self.report()["program"], "spirv")

    def test_oclgrind_finds_no_race_and_no_misuse(self) -> None:
        self.need(shutil.which("oclgrind"), "oclgrind is not installed")
        self.generate(1, "--particles 4 --curlers")
        self.gpureco("run events --backend cpu -o reference")
        self.check("--backend opencl --set launch.shape=gpu --timeout-ms 0",
                   wrapper="oclgrind --data-races --check-api --log findings.txt")
        self.assertIn("Oclgrind", self.report()["device"])
        # It exits with 0 whatever it finds.
        self.assertEqual((self.folder / "findings.txt").read_text()[:3000], "")


if __name__ == "__main__":
    unittest.main()
