"""Mistakes in a kernel stop its build, with the same clear message whatever the build options."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OPTIONS: dict[str, list[str]] = {
    "plain": [], "lax": ["-DGPURECO_WITH_SPIRV=OFF", "-DCMAKE_CXX_FLAGS=-w -O0"]}


class Case(NamedTuple):
    expected: str
    statement: str = ""
    parameters: str = "GR_GLOBAL u32* out"
    arguments: str = "GR_OUT(u32, out)"
    helper: str = ""
    load: str = "light"


def value(table: str, body: str) -> Case:
    return Case(f"the body's parameter for limit cannot hold every {table}",
                parameters=f"{body} limit", arguments=f"GR_VALUE({table}, limit)")


# The helper is line 1 of a body's file, the parameters line 2 and the statement line 3.
MISTAKES = {
    "u32_as_u16": value("u32", "u16"),
    "u32_as_float": value("u32", "float"),
    "barrier": Case(r"kernel fill: it has a barrier \(fill -> GR_BARRIER\).*`tiles`",
                    "GR_BARRIER();"),
    "hidden_barrier": Case(r"\(fill -> meet -> GR_BARRIER\)", "if (*out) { meet(); }",
                           helper="GR_FN void meet(void) { GR_BARRIER(); }", load="heavy"),
    "double_type": Case("double_type.h:3: a kernel cannot use double", "double x = 1; *out = x;"),
    "double_literal": Case(r"double_literal.h:3: 0x1p-2 is a double literal.*Write 0x1p-2F",
                           "*out *= QUARTER;", helper="#define QUARTER 0x1p-2"),
    "bare_parameter": Case("bare_parameter.h:2: a parameter here.*Write GR_GLOBAL",
                           parameters="u32* out"),
    "bare_helper": Case("bare_helper.h:1: a parameter here, which is passed in bare_helper.h:3,",
                        "clear(out);", helper="GR_FN void clear(u32* word) { *word = 0; }"),
    "bare_cast": Case("bare_cast.h:3: this pointer points to global memory", "*(int*)out = 1;"),
    "wrong_space": Case("wrong_space.h:2: .*Write GR_CONSTANT", arguments="GR_CONST(u32, cut)",
                        parameters="GR_GLOBAL const u32* cut"),
}
HARMLESS = Case(
    "", 'GR_BARRIER(); *out = (u32)(a + b + d + e) + c + sizeof "a double, 0.5";  // double 0.5',
    "u64 a, int b, bool c, float d, u32 e, GR_GLOBAL volatile u32* out",
    "GR_VALUE(u32, a) GR_VALUE(u32, b) GR_VALUE(u32, c) GR_VALUE(u16, d) GR_VALUE(int, e) "
    "GR_OUT(u32, out)", load="tiles")

LAUNCHES = """
#include "Base/commands.hpp"
#include "launched.hpp"
using namespace gpureco;
struct Stream : detail::Commands<Stream> {};
void launch(Stream& stream, Buffer<float> floats, Buffer<u32> words) {
  stream.launch<launched::fill>(1, floats, floats);
  stream.launch<launched::fill>(1, words);
  stream.launch<launched::fill>(1, words, floats, 5);
}
"""


def run(*command: object) -> tuple[int, str]:
    result = subprocess.run([str(word) for word in command], text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, env={**os.environ, "LC_ALL": "C"})
    return result.returncode, result.stdout


def write_project(folder: Path, cases: dict[str, Case]) -> None:
    lines = ["cmake_minimum_required(VERSION 3.22)", "project(mistakes CXX)",
             "set(CMAKE_CXX_STANDARD 20)", "add_library(gpureco::base INTERFACE IMPORTED)",
             f'include_directories("{ROOT}")', f'include("{ROOT}/cmake/gpureco_add_kernels.cmake")',
             "add_library(launches OBJECT launches.cpp)",
             'target_include_directories(launches PRIVATE "${CMAKE_BINARY_DIR}/launched")']
    for name, case in cases.items():
        (folder / f"{name}.def").write_text(f"GR_KERNEL(fill, {case.load}, 64, {case.arguments})\n")
        (folder / f"{name}.h").write_text(
            f"{case.helper}\nGR_FN void fill(Work work, {case.parameters}) {{\n"
            f"{case.statement}\n}}\n")
        lines.append(f"gpureco_add_kernels({name} NAMESPACE {name} TABLE {name}.def "
                     f"BODIES {name}.h)")
    (folder / "launches.cpp").write_text(LAUNCHES)
    (folder / "CMakeLists.txt").write_text("\n".join(lines))


class Mistakes(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
        launched = Case("", arguments="GR_IN(u32, pads) GR_OUT(float, charges)")
        write_project(cls.folder, {**MISTAKES, "harmless": HARMLESS, "launched": launched})
        for name, options in OPTIONS.items():
            status, log = run("cmake", "-G", "Ninja", "-S", cls.folder, "-B", cls.folder / name,
                              "-DGPURECO_INSTRUCTION_SETS=scalar", *options)
            assert status == 0, log

    def compile(self, build: str, module: str) -> tuple[int, str]:
        return run("ninja", "-j1", "-C", self.folder / build,
                   f"CMakeFiles/{module}.dir/{module}/{module}_scalar.cpp.o")

    def test_each_is_named_whatever_the_options(self) -> None:
        for build in OPTIONS:
            for name, case in MISTAKES.items():
                with self.subTest(build=build, mistake=name):
                    status, log = self.compile(build, name)
                    self.assertNotEqual(status, 0)
                    self.assertRegex(log, case.expected)

    def test_harmless_differences_stay_legal(self) -> None:
        status, log = self.compile("lax", "harmless")
        self.assertEqual(status, 0, log)

    def test_a_wrong_launch_names_the_argument(self) -> None:
        _, log = run("ninja", "-C", self.folder / "lax", "launches")
        faults = re.findall(r'(Wrong|Missing)Argument<[^"\n]*"(\w+)"', log)
        self.assertEqual(set(faults), {("Wrong", "pads"), ("Missing", "charges")}, log)
        self.assertIn("TooManyArguments", log)


if __name__ == "__main__":
    unittest.main()
