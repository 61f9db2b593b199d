"""Tests an installation in a directory outside the checkout.

SAMOVAR_BIN is a binary. SAMOVAR_PACKAGES instead lists archives and wheels, one on each line. Those for Windows are
tested under scripts/with-wine.sh.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path

PACKAGES = [Path(line) for line in os.environ.get("SAMOVAR_PACKAGES", "").splitlines()]
WINE_VARIABLES = {name: value for name, value in os.environ.items() if name.startswith("WINE") or name == "LC_ALL"}
GREETING_JOB = """<job><name>greet</name><parameters><parameter><name>CITY</name></parameter></parameters><entries>
<entry><name>START</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>write</name><type>WRITE_TO_FILE</type><filename>${Internal.Entry.Current.Directory}/city.txt</filename>
<content>${CITY}</content></entry></entries>
<hops><hop><from>START</from><to>write</to><enabled>Y</enabled><unconditional>Y</unconditional></hop></hops></job>"""


def find_package(suffix):
    return next((path for path in PACKAGES if path.name.endswith(suffix)), None)


class InstallationTests:
    """The tests of every kind of installation. A subclass implements `install`, which returns the binary's directory."""

    is_windows = False

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="samovar home ")))
        cls.install_directory = cls.install()
        cls.project = cls.home / "project"
        cls.project.mkdir()
        environment = {"HOME": str(cls.home), "PATH": os.defpath} | (WINE_VARIABLES if cls.is_windows else {})
        cls.process_options = {"cwd": cls.project, "env": environment, "text": True}

    def build_command(self, *arguments):
        launcher = ["wine", self.install_directory / "samovar.exe"] if self.is_windows else None
        return [*(launcher or [self.install_directory / "samovar"]), *arguments]

    def run_command(self, command):
        process = subprocess.run(command, capture_output=True, check=False, **self.process_options)
        return process.returncode, process.stdout + process.stderr

    def start_server(self):
        """Returns a function that requests a path from the server."""
        command = self.build_command("--port", "0", "--no-open")
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, **self.process_options))
        self.addCleanup(server.terminate)
        base_url, token = next(line for line in server.stdout if "http://" in line).strip().split("#token=")

        def fetch_path(path, body=None):
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(urllib.request.Request(base_url + path, body, headers)) as response:
                return response.read()

        return fetch_path

    def test_serves_web_ui(self):
        fetch_path = self.start_server()
        assets = {name: fetch_path(name) for name in re.findall(r'(?:href|src)="(.+?)"', fetch_path("").decode())}
        self.assertEqual(assets["samovar_bg.wasm"][:4], b"\0asm")

    def test_runs_embedded_examples(self):
        self.start_server()("api/examples/copy", json.dumps({"path": "clean-orders.ktr"}).encode())
        examples = sorted(self.project.glob("samovar-examples/*.k[tj][rb]"))
        self.assertGreater(len(examples), 3)
        for example in examples:
            command = self.build_command("run", example.relative_to(self.project), "--param", "ROWS=1000")
            exit_code, output = self.run_command(command)
            self.assertEqual(exit_code, 0, output)


class PackageTests(InstallationTests):
    def run_launcher(self, tool, arguments):
        """Runs Pan or Kitchen from a script, as a scheduler does. `arguments` is in the syntax of both shells."""
        if not self.is_windows:
            return self.run_command(["sh", "-c", f'"{self.install_directory}/{tool.lower()}.sh" {arguments}'])
        launcher = f"Z:{self.install_directory}/{tool}.bat".replace("/", "\\")
        # Wine's `call` changes every nonzero exit code to 1.
        (self.project / "task.bat").write_text(f'"{launcher}" {arguments}\r\n')
        return self.run_command(["wine", "cmd", "/c", "task.bat"])

    def test_pan_and_kitchen_have_kettles_flags_and_exit_codes(self):
        for tool, flag in (("Pan", "-trans"), ("Kitchen", "-job")):
            exit_code, usage = self.run_launcher(tool, "")
            self.assertEqual(exit_code, 9)
            self.assertIn(flag, usage)
        (self.project / "greet city.kjb").write_text(GREETING_JOB)
        exit_code, output = self.run_launcher("Kitchen", '/file:"greet city.kjb" "/param:CITY=Le Mans=1" /level:Basic')
        self.assertEqual(exit_code, 0, output)
        self.assertEqual((self.project / "city.txt").read_text(), "Le Mans=1")
        self.assertEqual(self.run_launcher("Kitchen", "/file:missing.kjb")[0], 7)


@unittest.skipUnless("SAMOVAR_BIN" in os.environ and not PACKAGES, "requires SAMOVAR_BIN")
class BinaryTest(InstallationTests, unittest.TestCase):
    @classmethod
    def install(cls):
        return Path(shutil.copy(os.environ["SAMOVAR_BIN"], cls.home)).parent


@unittest.skipUnless(find_package(".tar.gz") or find_package(".zip"), "requires an archive in SAMOVAR_PACKAGES")
class ArchiveTest(PackageTests, unittest.TestCase):
    is_windows = find_package(".zip") is not None

    @classmethod
    def install(cls):
        shutil.unpack_archive(find_package(".zip" if cls.is_windows else ".tar.gz"), cls.home)
        [directory] = cls.home.iterdir()
        return directory

    def test_includes_licences(self):
        self.assertIn("Apache License", (self.install_directory / "LICENSE").read_text())
        notices = (self.install_directory / "THIRD-PARTY-LICENSES").read_text()
        for copyright_holder in ("Tokio Contributors", "Fabrice Bellard", "Greg Johnston", "Marijn Haverbeke"):
            self.assertIn(copyright_holder, notices)

    @unittest.skipIf(is_windows, "a cross-built archive has no completions")
    def test_includes_completions(self):
        completion_script = 'source completions/samovar.bash; COMP_WORDS=(samovar che) COMP_CWORD=1; _samovar samovar che; echo "$COMPREPLY"'
        self.assertEqual(
            subprocess.check_output(["bash", "-c", completion_script], cwd=self.install_directory), b"check\n"
        )


@unittest.skipUnless(find_package(".whl"), "requires a wheel in SAMOVAR_PACKAGES")
class WheelTest(PackageTests, unittest.TestCase):
    is_windows = find_package("win_amd64.whl") is not None

    @classmethod
    def install(cls):
        """pip rejects a wheel whose tag does not match the platform."""
        environment = cls.home / "venv"
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        command = [environment / "bin/python", "-m", "pip", "install", "--quiet", "--no-index", find_package(".whl")]
        target_options = ["--platform", "win_amd64", "--no-deps", "--target", environment / "windows"]
        subprocess.run(command + (target_options if cls.is_windows else []), check=True)
        return environment / ("windows/bin" if cls.is_windows else "bin")

    @unittest.skipIf(is_windows, "requires Python for Windows")
    def test_python_module_runs_the_binary(self):
        exit_code, output = self.run_command([self.install_directory / "python", "-m", "samovar", "pan"])
        self.assertEqual(exit_code, 9, output)


if __name__ == "__main__":
    unittest.main()
