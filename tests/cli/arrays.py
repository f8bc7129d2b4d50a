"""NumPy as the other side of the command line's .npy files.

`save FOLDER` writes 0, 1, 2, ... in every type, byte order, memory order and format version.
`show FILE...` prints what NumPy reads.
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "U2"]


def save(folder: Path) -> None:
    counted = np.arange(24).reshape(2, 3, 4)
    for i, (code, ends, order) in enumerate(product(TYPES, "<>", "CF")):
        array = counted.astype(ends + code, order="F" if order == "F" else "C")
        with (folder / f"{code}-{i}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version=(1 + i % 3, 0))
    np.save(folder / "flags.npy", np.array([True, False]))
    np.save(folder / "scalar.npy", np.float64(2.5))
    np.save(folder / "empty.npy", np.zeros((0, 3), order="F"))
    np.save(folder / "complex.npy", np.zeros(2, complex))
    np.save(folder / "objects.npy", np.array([{}, None]))
    np.save(folder / "records.npy", np.zeros(2, [("a", "f4")]))
    np.savez(folder / "several.npz", x=counted)


if sys.argv[1] == "save":
    save(Path(sys.argv[2]))
else:
    arrays = [np.load(path) for path in sys.argv[2:]]
    print(json.dumps([[str(array.dtype), array.tolist()] for array in arrays]))
