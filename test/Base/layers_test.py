"""The rules of the layers, checked on the source."""

import re
import unittest
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|//[^\n]*|/\*.*?\*/',
                               re.DOTALL)
LIBRARY = ("Base", "Backends", "Kernels")


def code_of(*folders: str) -> Iterator[tuple[str, str]]:
    """Pairs of a file's name and its text without comments."""
    files = [file for folder in folders for file in sorted((ROOT / folder).rglob("*"))
             if file.suffix in (".cpp", ".hpp", ".h", ".inc", ".def", ".in")]
    assert files, f"no source in {folders}"
    for file in files:
        yield str(file.relative_to(ROOT)), COMMENT_OR_STRING.sub(
            lambda found: " " if found[0][0] == "/" else found[0], file.read_text())


def uses(pattern: str, *folders: str) -> list[str]:
    return [f"{name}: {found[0].strip()}" for name, code in code_of(*folders)
            for found in re.finditer(pattern, code, re.MULTILINE)]


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_those_below_it(self) -> None:
        allowed: dict[str, list[str]] = {
            "Base": [], "Backends": ["Base/"], "Backends/Cpu": ["Base/"],
            "Backends/OpenCL": ["Base/", r"Backends/\w+\.hpp"],
            "Backends/Cuda": ["Base/", r"Backends/\w+\.hpp"],
            "Kernels/Common": ["Base/"], "Kernels/Tpc": ["Base/", "Kernels/Common/"],
            "Standalone/Io": ["Base/", "Backends/backend_library.hpp"],
            "Standalone/Runner": ["Base/", "Backends/driver_environment.hpp", "Standalone/Io/"],
            "Standalone/Tpc": ["Base/", "Kernels/", "Standalone/Io/", r"Standalone/Runner/\w+\."]}
        ours = r'#\s*include\s*["<](?=\.\./|(?:Base|Backends|Kernels|Standalone|test)/)'
        for folder, below in allowed.items():
            self.assertEqual(uses(f"{ours}(?!{'|'.join([folder + '/', *below])}).*", folder), [])
        self.assertNotEqual(uses(ours, "Base"), [])

    def test_no_folders_include_each_other(self) -> None:
        included: dict[Path, set[Path]] = {}
        folders = (*LIBRARY, "Standalone")
        for use in uses(rf'#\s*include\s*"(?:{"|".join(folders)})/.*"', *folders):
            file, header = Path(use.split(":")[0]), Path(use.split('"')[1])
            # A library's public classes are defined beside their headers, by way of its subfolders.
            if file.suffix == ".cpp" and file.parent in header.parents:
                continue
            included.setdefault(file.parent, set()).update({header.parent} - {file.parent})
        self.assertIn(Path("Base/detail/exec"), included[Path("Base/detail/chain")])
        try:
            TopologicalSorter(included).prepare()
        except CycleError as cycle:
            self.fail(" <- ".join(map(str, cycle.args[1])))

    def test_every_detail_has_a_room(self) -> None:
        for folder in ("Base/detail", "Standalone/Io/detail", "Standalone/Runner/detail"):
            self.assertEqual([file for file in (ROOT / folder).iterdir() if file.is_file()], [])

    def test_io_and_the_runner_name_no_detector(self) -> None:
        words = re.compile(r"(?i)\b(?:tpc|alice|detector|cluster|track|sector|pad.?row)\w*")
        files = [file for folder in ("Standalone/Io", "Standalone/Runner")
                 for file in (ROOT / folder).rglob("*") if file.is_file()]
        self.assertIn(ROOT / "Standalone/Runner/detail/output/web/page.html", files)
        self.assertEqual([(file.name, word) for file in files
                          for word in words.findall(file.read_text())], [])

    def test_base_names_no_backend(self) -> None:
        names = r'"(?:opencl|cuda)[".]|"cpu\.|\b(?:opencl|cuda|tbb)::|[^:]\bcpu::'
        self.assertEqual(uses(names, "Base"), [])

    def test_base_and_the_backends_name_no_kernel(self) -> None:
        kernels = {kernel for _, code in code_of("Kernels")
                   for kernel in re.findall(r"^GR_KERNEL\((\w+)", code, re.MULTILINE)}
        self.assertIn("scan_tiles", kernels)
        self.assertEqual(uses(rf"\b(?:tpc|{'|'.join(kernels)})\b", "Base", "Backends"), [])

    def test_no_opencl_type_leaves_its_backend(self) -> None:
        found = uses(r"<CL/|\bcl_[a-z]+\b|\bcl::|\bcl[A-Z]\w+\(", *LIBRARY, "Standalone")
        self.assertEqual({Path(use.split(":")[0]).parent for use in found},
                         {Path("Backends/OpenCL")})

    def test_no_cuda_type_leaves_its_backend(self) -> None:
        found = uses(r"<cuda\.h>|\bCU[a-z]+\b|\bcu[A-Z]\w+\(", *LIBRARY, "Standalone")
        self.assertEqual({Path(use.split(":")[0]).parent for use in found}, {Path("Backends/Cuda")})

    def test_the_library_never_prints_exits_or_sets_the_locale(self) -> None:
        calls = r"f?printf|f?puts|perror|fmt::print|exit|_Exit|_exit|std::abort|setlocale"
        pattern = rf"(?<![\w.>])(?:{calls}|locale::global)\(|std::(?:cout|cerr|clog)\b"
        self.assertEqual(uses(pattern, *LIBRARY), [])
        self.assertNotEqual(uses(pattern, "Standalone"), [])

    def test_there_is_no_global_state(self) -> None:
        variable = (r"^\s*(?:static|inline)\s(?!(?:inline |static )?const(?:expr)? )"
                    r"[\w:<>,*& ]+ \w+(?: =|;|\{)")
        # The count of forks, and the list of what is never freed.
        self.assertEqual([use.split(":")[0] for use in
                          uses(variable, "Base", "Backends/Cpu", "Kernels")],
                         ["Base/detail/util/process_mark.cpp"] * 2)


if __name__ == "__main__":
    unittest.main()
