"""The tests take the package, the binary and their cache from the build."""

import os
import sys

import pytest

from support import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ |= {"PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1",
               "XDG_CACHE_HOME": str(BUILD / "test/cache")}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tracking():
    import gpureco
    with gpureco.Tracking(backend="cpu", threads=1) as opened:
        yield opened


@pytest.fixture
def event():
    import gpureco
    return gpureco.simulate(particles=12)
