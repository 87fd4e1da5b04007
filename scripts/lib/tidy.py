#!/usr/bin/env python3
"""Run clang-tidy on C++ files of this project, quickly.

Most of clang-tidy's time goes into library headers, so files that are compiled together, or with
the same flags, are checked as one translation unit. Kernel bodies are checked through their
generated CPU code.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
CLANG_TIDY = shutil.which("clang-tidy-15") or "clang-tidy"
KERNEL_CODE = re.compile(r"_(scalar|baseline|avx2|avx512)\.cpp$")
OWN_FOLDERS = "Base|Backends|Kernels|Standalone|benchmarks|examples|python|test"
NAME_CLASH = re.compile(r"error: .*(redefinition|conflicting types|is ambiguous|that differ only)")

# Only the dialect has code for a wide instruction set, so one module serves to check that.
WIDE_CODE = re.compile(r"(?<!gpureco_self_test)_(avx2|avx512)\.cpp$")

Flags = tuple[str, ...]


class Unit(NamedTuple):
    flags: Flags
    unity_file: str = ""  # Two of these may define the same names.


def parsing_flags(command: str) -> Flags:
    """Those of a compiler's flags that decide what it sees."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return tuple(word for word in words if re.match(r"-(D(?!NDEBUG)|I|isystem|std=|m)", word))


def includes(source: Path) -> list[Path]:
    """The files that a generated source includes by their full path."""
    return [Path(name) for name in re.findall(r'#include "(/[^"]+)"', source.read_text())]


def compiled_files(build: Path) -> Iterator[tuple[Path, Unit]]:
    for database in sorted(build.rglob("compile_commands.json")):
        for entry in json.loads(database.read_text()):
            file, flags = Path(entry["file"]), parsing_flags(entry["command"])
            if file.parent.name == "Unity":
                yield from ((source.resolve(), Unit(flags, str(file))) for source in includes(file))
            else:
                yield file.resolve(), Unit(flags)


def batches(build: Path, wanted: set[Path]) -> dict[Unit, list[Path]]:
    """A header stands for the sources of its folder. A source in no target gets all flags."""
    header_folders = {file.parent for file in wanted if file.suffix != ".cpp"}
    compiled = dict(compiled_files(build))
    grouped: dict[Unit, list[Path]] = defaultdict(list)
    for file, unit in compiled.items():
        if KERNEL_CODE.search(file.name) and build in file.parents:
            if wanted.intersection(includes(file)) and not WIDE_CODE.search(file.name):
                grouped[unit].append(file)
        elif file in wanted or file.parent in header_folders:
            grouped[unit].append(file)
    every_path = {flag: None for unit in compiled.values() for flag in unit.flags
                  if re.match(r"-(I|isystem|std=)", flag)}
    for file in sorted(wanted - compiled.keys()):
        # Those of the CUDA backend are in no target only where the toolkit's headers are absent.
        if file.suffix == ".cpp" and "/Backends/Cuda/" not in str(file):
            grouped[Unit(tuple(every_path))].append(file)
    return grouped


def findings(flags: Flags, files: list[Path]) -> str:
    # OpenCL C has no nullptr.
    checks = ["--checks=-modernize-use-nullptr"] if KERNEL_CODE.search(files[0].name) else []
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"\n' for file in files)
        unit.flush()
        result = subprocess.run(
            [CLANG_TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", *checks,
             f"--header-filter=^{re.escape(str(ROOT))}/({OWN_FOLDERS})/", unit.name, "--", *flags],
            capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    if len(files) > 1 and NAME_CLASH.search(result.stdout):  # File-local names: part the files.
        half = len(files) // 2
        return findings(flags, files[:half]) + findings(flags, files[half:])
    return result.stdout or result.stderr or f"clang-tidy ended with {result.returncode}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    work = batches(args.build.resolve(), {file.resolve() for file in args.files})
    largest_first = sorted(work, key=lambda unit: -len(work[unit]))
    with ThreadPoolExecutor(args.jobs) as pool:
        report = "".join(pool.map(lambda unit: findings(unit.flags, work[unit]), largest_first))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
