"""Converts each ONNX file of a folder with rten-convert, to both versions of the format.

A model that the converter refuses, or changes with a warning, gets no files.
"""

import contextlib
import io
import sys
from pathlib import Path

from rten_convert import converter, util


def convert(model: Path, target: Path, *options: str) -> None:
    sys.argv = ["rten-convert", *options, str(model), str(target)]
    util.EMITTED_WARNINGS.clear()
    complaints = io.StringIO()
    with contextlib.redirect_stderr(complaints), contextlib.suppress(Exception):
        converter.main()
    if complaints.getvalue():
        target.unlink(missing_ok=True)


for path in Path(sys.argv[1]).glob("*.onnx"):
    convert(path, path.with_suffix(".v1"), "--v1")
    convert(path, path.with_suffix(".v2"))
