"""What the tests of time frames share: simulated frames, and their files through h5py."""

from pathlib import Path
from typing import Any

from binary import BinaryTest

try:
    import h5py
except ImportError:
    h5py = None

DIGITS = "frames/digits/frame1.digits.h5"
CLUSTERS = "frames/clusters/frame1.clusters.h5"

Columns = dict[str, Any]


class FramesTest(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        self.need_module("hdf5")
        self.need(h5py, "python3-h5py is not installed")

    def generate_frames(self, options: str = "") -> str:
        return self.gpureco(f"generate frames --frames --particles 2 {options}").stderr

    def load(self, name: str) -> tuple[Columns, Columns]:
        with h5py.File(self.folder / name) as file:
            return {key: file[key][()] for key in file}, dict(file.attrs)

    def save(self, name: str, columns: Columns, attributes: Columns, **options: Any) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        with h5py.File(path, "w") as file:
            file.attrs.update(attributes)
            for key, values in columns.items():
                file.create_dataset(key, data=values, **options)
        return path
