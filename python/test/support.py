"""Ways to run the binary and other interpreters."""

import csv
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPURECO_BUILD_DIR", ROOT / "build")).resolve()
ALICE = ROOT.parent / "shared/alice-pp"
PATIENCE = 500  # seconds; a cold program build on a loaded machine takes a good part of it


def need(condition, reason):
    """Skip for want of something. With GPURECO_NO_SKIPS=1, fail instead."""
    if not condition:
        (pytest.fail if os.environ.get("GPURECO_NO_SKIPS") == "1" else pytest.skip)(reason)


def need_module(name):
    need((BUILD / f"lib/libgpureco_{name}.so").exists(), f"built without {name}")


def analysis_python():
    """With uproot, pyarrow, pandas and matplotlib, and a later NumPy than Debian's."""
    path = ROOT / ".deps/analysis/bin/python"
    need(path.exists(), f"{path} is absent; scripts/test installs it with conda")
    return path


def run(*command, code=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert result.returncode == code, result.stdout + result.stderr
    return result


def binary(line, **options):
    return run(BUILD / "bin/gpureco", *line.split(), **options)


def script(text, python=sys.executable, **options):
    Path("script.py").write_text("import gpureco\n" + textwrap.dedent(text))
    return run(python, "script.py", **options)


def bits(tracks):
    assert len(tracks) > 0
    return tracks.array.tobytes(), [list(tracks.cluster_ids(i)) for i in range(len(tracks))]


def assert_equal_to_file(table, path):
    """The two have the same columns, and those the same bits."""
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    written = {name: [row[name] for row in rows] for name in rows[0]}
    if "cluster_ids" in written:
        assert [list(map(int, ids.split())) for ids in written.pop("cluster_ids")] == bits(table)[1]
    assert set(written) == set(table.keys()) - {"first_cluster", "cluster_count"}
    for name, cells in written.items():
        assert np.array(cells, table[name].dtype).tobytes() == table[name].tobytes(), name
