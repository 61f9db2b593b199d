"""Prints the licences of everything in the binary: server crates, web UI crates, and the code editor.

Usage: licences.py TARGET
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
BUILDS = [("samovar", sys.argv[1]), ("samovar-frontend", "wasm32-unknown-unknown")]
LICENCE_FILE = re.compile(
    r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|sh|toml|json|ya?ml)$)", re.IGNORECASE
)
NON_CRATE_LICENCES = {
    "CodeMirror": (ROOT / "assets/editor/LICENSE").read_text(),
    "Lucide icons": "Copyright Lucide Contributors. Licence: ISC, at https://lucide.dev/license",
}


def run_cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", "--quiet", *arguments, "--locked"], cwd=ROOT, text=True)


def main() -> None:
    packages_by_licence: dict[str, set[str]] = defaultdict(
        set, {text.strip(): {name} for name, text in NON_CRATE_LICENCES.items()}
    )
    for root_package, target in BUILDS:
        tree = run_cargo(
            "tree", "--package", root_package, "--target", target, "--edges=normal,no-proc-macro", "--prefix=none"
        )
        linked_crates = {tuple(line.split()[:2]) for line in tree.splitlines()}
        for crate in json.loads(run_cargo("metadata", "--format-version=1", "--filter-platform", target))["packages"]:
            if not crate["source"] or (crate["name"], "v" + crate["version"]) not in linked_crates:
                continue
            # The search is recursive, to cover the C libraries that some crates vendor.
            files = Path(crate["manifest_path"]).parent.rglob("*")
            texts = [
                file.read_text(errors="replace") for file in files if LICENCE_FILE.match(file.name) and file.is_file()
            ]
            metadata_notice = f"By {', '.join(crate['authors']) or 'its authors'}. Licence: {crate['license']}, at {crate['repository']}"
            for text in texts or [metadata_notice]:
                packages_by_licence[text.strip()].add(f"{crate['name']} {crate['version']} ({crate['license']})")

    print("Samovar includes the works below. The source of each crate is at https://crates.io under its name.")
    for names, text in sorted((sorted(names), text) for text, names in packages_by_licence.items()):
        print("", "=" * 80, *names, "", text, sep="\n")


if __name__ == "__main__":
    main()
