"""Locates the samovar binary that this package installs."""

import os
from importlib.metadata import files

__all__ = ["find_samovar_bin"]


def find_samovar_bin() -> str:
    """Returns the absolute path of the binary, whose directory may not be in PATH."""
    name = "samovar.exe" if os.name == "nt" else "samovar"
    recorded_paths = [str(file.locate()) for file in files("samovar") or [] if file.name == name]
    # `pip install --target` moves the binary after it has recorded the path.
    target_path = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin", name)
    for path in [target_path, *recorded_paths]:
        if os.path.isfile(path):
            return os.path.abspath(path)
    raise FileNotFoundError(f"the package samovar has no {name}; reinstall it")
