"""The binary with and without a driver, and the build's PTX step."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
NVCC = Path(os.environ["NVCC"])
Result = subprocess.CompletedProcess[str]


def run(*command: object, cwd: Path = ROOT, **environment: str) -> Result:
    return subprocess.run([str(word) for word in command], cwd=cwd, env=os.environ | environment,
                          capture_output=True, text=True, timeout=120)


class Test(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def simulate(self, backend: str, *options: object, **environment: str) -> Result:
        return run(os.environ["BINARY"], "run", "--simulate", 2, "--particles", 50,
                   "--backend", backend, *options, cwd=self.folder, **environment)

    def test_without_a_driver_it_exits_with_3_and_says_why(self) -> None:
        result = self.simulate("cuda", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.returncode, 3)
        self.assertRegex(result.stderr, "there is no NVIDIA driver|cuInit failed")

    def test_nvidias_own_stub_has_every_symbol_and_is_called_a_stub(self) -> None:
        stub = next(NVCC.resolve().parents[1].glob("lib*/**/stubs/libcuda.so"), None)
        if stub is None:
            self.skipTest("this toolkit has no stub")
        (self.folder / "libcuda.so.1").symlink_to(stub)
        result = self.simulate("cuda", LD_LIBRARY_PATH=str(self.folder))
        self.assertEqual(result.returncode, 3)
        self.assertIn("that is the toolkit's stub", result.stderr)

    def test_tracks_are_the_cpu_backends_byte_for_byte(self) -> None:
        tracks = {}
        for backend in "cuda", "cpu":
            result = self.simulate(backend, "--output", self.folder / backend,
                                   LD_LIBRARY_PATH=os.environ["STAND_IN"])
            self.assertEqual(result.returncode, 0, result.stderr)
            tracks[backend] = [file.read_text()
                               for file in sorted((self.folder / backend).glob("*.csv"))]
        self.assertGreater(tracks["cpu"][0].count("\n"), 30)
        self.assertEqual(tracks["cuda"], tracks["cpu"])

    def test_no_module_has_arithmetic_that_could_change_a_bit(self) -> None:
        modules = list(Path(os.environ["BUILD"]).glob("Kernels/**/*.ptx"))
        self.assertGreaterEqual(len(modules), 2)
        self.assertIn("mul.rn.f32", "".join(module.read_text() for module in modules))
        for module in modules:
            self.assertNotRegex(module.read_text(),
                                r"\b(fma|mad)\S*\.f32|\b(add|sub|mul)\.f32|\.(ftz|approx|full)")

    def embed(self, source: str, must_build: bool) -> Result:
        (self.folder / "mine.cl").write_text(source)
        (self.folder / "mine.cu").write_text(
            (ROOT / "cmake/module.cu.in").read_text()
            .replace("@templates@", str(ROOT / "cmake")).replace("@name@", "mine"))
        return run(os.environ["CMAKE"], f"-DNVCC={NVCC}", "-DNAME=mine",
                   f"-DMUST_BUILD={must_build}", "-P", ROOT / "cmake/embed_ptx.cmake",
                   cwd=self.folder)

    def test_a_module_may_use_the_names_of_cuda_and_hide_host_code(self) -> None:
        result = self.embed("#ifdef __cplusplus\n#include <vector>\n#error the host's\n#endif\n"
                            "typedef struct dim3 { float y0; } dim3;\n"
                            "enum { warpSize = 3, norm, index };\n"
                            "__kernel void gr_mine(dim3* out) { out->y0 = norm; }\n", True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(".entry gr_mine(", (self.folder / "mine_cuda.inc").read_text())

    def test_a_module_that_is_not_cuda_builds_without_ptx_and_keeps_the_reason(self) -> None:
        source = "__kernel void gr_mine(uint* x) { *x = mul_hi(*x, 3U); }\n"
        self.assertNotEqual(self.embed(source, True).returncode, 0)
        result = self.embed(source, False)
        self.assertEqual(result.returncode, 0)
        self.assertIn("mine will not run with backend = cuda", result.stderr)
        self.assertRegex((self.folder / "mine_cuda.inc").read_text(),
                         r'(?s)ptx_text\[\] = R"gpureco_text\(\)gpureco_text".*mul_hi')


if __name__ == "__main__":
    unittest.main()
