"""Runs the binary for `python -m samovar`."""

import os
import subprocess
import sys

from samovar import find_samovar_bin

command = [find_samovar_bin(), *sys.argv[1:]]
if os.name == "nt":
    # On Windows, execv returns to the caller before the program ends.
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
