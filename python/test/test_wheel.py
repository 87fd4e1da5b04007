"""What pip packs: the component "python" of the build, wherever it is put."""

import ast
import inspect
import os
from pathlib import Path

import gpureco
from support import BUILD, ROOT, binary, need_module, run, script


def test_the_installed_package_needs_nothing_of_the_build():
    need_module("opencl")
    need_module("hdf5")
    run("cmake", "--install", BUILD, "--component", "python", "--prefix", "staged")
    site = Path("staged").rename("site packages").resolve()
    assert os.listdir(site) == ["gpureco"]
    assert not any(file.is_symlink() for file in site.rglob("*"))
    assert {"py.typed", "_native.pyi"} < set(os.listdir(site / "gpureco"))
    binary("generate events.h5 --particles 5")
    result = script("""
        (event,) = gpureco.read("events.h5")
        print(len(gpureco.Tracking(backend="opencl").run(event)))
        print(open("/proc/self/maps").read())
        """, env=os.environ | {"PYTHONPATH": str(site)})
    count, *maps = result.stdout.splitlines()
    ours = {Path(line.split(None, 5)[5]) for line in maps
            if "libgpureco" in line or "gpureco/_native" in line}
    assert count == "5" and len(ours) == 3 and {path.parent for path in ours} == {site / "gpureco"}


def test_everything_public_has_a_docstring():
    for name in gpureco.__all__:
        thing = getattr(gpureco, name)
        members = [member for key, member in inspect.getmembers(thing) if not key.startswith("_")
                   and (inspect.isfunction(member) or isinstance(member, property))]
        assert [each for each in (thing, *members) if not each.__doc__] == []


def test_the_stubs_name_what_the_module_has():
    stubs = ast.parse((ROOT / "python/gpureco/_native.pyi").read_text())

    def declared(body):
        names = {getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_")
                 for node in body}
        return {name for name in names if not name.startswith("_")}

    def present(thing):
        return {name for name in vars(thing) if not name.startswith("_")}

    assert declared(stubs.body) == present(gpureco._native) - {"Memory"}
    for node in stubs.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node.body) == present(getattr(gpureco._native, node.name))
