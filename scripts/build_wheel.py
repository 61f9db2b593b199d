"""Builds a Python wheel from the contents of a release archive, and prints its path.

Usage: build_wheel.py DIRECTORY VERSION TARGET. The wheel is written next to DIRECTORY.
"""

import base64
import hashlib
import re
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

PACKAGE_SOURCES = Path(__file__).parent.parent / "assets/dist/python"
WINDOWS_TAGS = {"x86_64": "win_amd64", "aarch64": "win_arm64", "i686": "win32"}
# The shared libraries that every manylinux system provides (PEP 600).
MANYLINUX_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|gcc_s|z)\.so|ld-linux|ld64\.so)")
OLDEST_GLIBC_MINOR = 17


def read_command_output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def compute_platform_tag(binary: Path, target: str) -> str:
    """Returns the tag of the oldest systems that can load `binary`."""
    architecture = target.split("-")[0]
    if "windows" in target:
        return WINDOWS_TAGS[architecture]
    if "darwin" in target:
        [(major, minor), *_] = re.findall(r"(?:minos|version) (\d+)\.(\d+)", read_command_output("otool", "-l", binary))
        return f"macosx_{major}_{minor if major == '10' else 0}_{architecture.replace('aarch64', 'arm64')}"
    if "linux" not in target:
        sys.exit(f"no wheel platform tag is known for the target {target}")
    if "musl" in target:
        return f"musllinux_1_2_{architecture}"
    headers = read_command_output("readelf", "--dynamic", "--version-info", "--wide", binary)
    if not all(MANYLINUX_LIBRARY.match(name) for name in re.findall(r"\(NEEDED\).*\[(.+)\]", headers)):
        return f"linux_{architecture}"
    glibc_minor = max(OLDEST_GLIBC_MINOR, *map(int, re.findall(r"GLIBC_2\.(\d+)", headers)))
    return f"manylinux_2_{glibc_minor}_{architecture}"


def list_scripts(directory: Path, binary: Path) -> dict[str, bytes]:
    """Returns the binary and the launchers of Pan and Kitchen, by name. A wheel cannot hold a symbolic link."""
    if binary.suffix == ".exe":
        return {path.name: path.read_bytes() for path in [binary, *sorted(directory.glob("*.bat"))]}
    launchers = {
        f"{tool}.sh": f'#!/bin/sh\nexec "$(dirname "$(realpath "$0")")/samovar" {tool} "$@"\n'.encode()
        for tool in ("pan", "kitchen")
    }
    return {binary.name: binary.read_bytes()} | launchers


def format_record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    directory = Path(sys.argv[1]).resolve()
    version, target = sys.argv[2:]
    binary = directory / ("samovar.exe" if "windows" in target else "samovar")
    tag = f"py3-none-{compute_platform_tag(binary, target)}"
    scripts_directory = f"samovar-{version}.data/scripts"
    info_directory = f"samovar-{version}.dist-info"
    licences = ["LICENSE", "THIRD-PARTY-LICENSES"]
    metadata = [
        "Metadata-Version: 2.4",
        "Name: samovar",
        f"Version: {version}",
        "Summary: Edit, review and run Kettle files",
        "License-Expression: Apache-2.0",
        *(f"License-File: {name}" for name in licences),
        "Requires-Python: >=3.8",
    ]
    contents = {f"samovar/{path.name}": path.read_bytes() for path in sorted(PACKAGE_SOURCES.glob("*.py"))}
    contents |= {f"{scripts_directory}/{name}": content for name, content in list_scripts(directory, binary).items()}
    contents |= {f"{info_directory}/licenses/{name}": (directory / name).read_bytes() for name in licences}
    contents[f"{info_directory}/METADATA"] = ("\n".join(metadata) + "\n").encode()
    contents[f"{info_directory}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: samovar\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = "".join(format_record_line(name, content) for name, content in contents.items())
    contents[f"{info_directory}/RECORD"] = f"{record}{info_directory}/RECORD,,\n".encode()

    wheel_path = directory.parent / f"samovar-{version}-{tag}.whl"
    with zipfile.ZipFile(wheel_path, "w") as wheel:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name.startswith(scripts_directory) else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(wheel_path)


if __name__ == "__main__":
    main()
