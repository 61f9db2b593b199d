"""Builds Kettle files, and runs the binary SAMOVAR_BIN under memory and CPU time limits."""

import os
import resource
import subprocess
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

BINARY = Path(os.environ["SAMOVAR_BIN"]).resolve()
MB = 1 << 20
# CPU time instead of wall time, so that load on the machine does not fail a test.
CPU_LIMIT_SECONDS = 30
MEMORY_LIMIT_MB = 1024
# Thread stacks and the allocator reserve virtual address space that they never use.
RESERVED_ADDRESS_SPACE_MB = 6 * 1024

requires_release_build = unittest.skipIf(BINARY.parent.name == "debug", "too slow with a debug build")


def render_step(name: object, step_type: str, settings: str = "") -> str:
    return f"<step><name>{name}</name><type>{step_type}</type>{settings}<GUI><draw>Y</draw></GUI></step>\n"


def render_fields(names: Iterable[object], settings: str = "<type>String</type>") -> str:
    return "<fields>" + "".join(f"<field><name>{name}</name>{settings}</field>" for name in names) + "</fields>"


def render_grid(name: object, value: str, settings: str = "<type>String</type>") -> str:
    """Builds a Data grid of one row, with `value` in the field `a`."""
    return render_step(
        name, "DataGrid", f"{render_fields('a', settings)}<data><line><item>{value}</item></line></data>"
    )


def render_transformation(steps: Iterable[str], hops: Iterable[tuple[object, object]] = (), info: str = "") -> str:
    hops_xml = "".join(f"<hop><from>{source}</from><to>{target}</to></hop>\n" for source, target in hops)
    return f"<transformation><info><name>test</name>{info}</info><order>{hops_xml}</order>{''.join(steps)}</transformation>"


def render_source_case(step_type: str, settings: str) -> str:
    return render_transformation(
        [render_step("read", step_type, settings), render_step("next", "Dummy")], [("read", "next")]
    )


def render_single_row_case(value: str, step_type: str, settings: str) -> str:
    """Builds a transformation whose step "work" receives one row, with `value` in the field `a`."""
    return render_transformation(
        [render_grid("row", value), render_step("work", step_type, settings)], [("row", "work")]
    )


class LimitTestCase(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_samovar(self, *arguments: str, memory_limit_mb: int = MEMORY_LIMIT_MB) -> tuple[int, str]:
        """Returns the exit code and the output of a command, which must exit normally within the limits."""

        def set_resource_limits() -> None:
            resource.setrlimit(resource.RLIMIT_AS, ((memory_limit_mb + RESERVED_ADDRESS_SPACE_MB) * MB,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_SECONDS,) * 2)

        # Measured through time(1), because a direct child would inherit Python's peak RSS.
        wrapper_command = [
            "/usr/bin/time",
            "--quiet",
            "--format=%M",
            "--output=peak",
            "timeout",
            str(10 * CPU_LIMIT_SECONDS),
        ]
        process = subprocess.run(
            [*wrapper_command, str(BINARY), *arguments],
            cwd=self.directory,
            env={"KETTLE_HOME": str(self.directory), "SAMOVAR_HISTORY": "off", "PATH": os.environ["PATH"]},
            preexec_fn=set_resource_limits,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        output = process.stdout.decode()
        self.assertIn(process.returncode, (0, 1, 2), output[-2000:])
        self.assertTrue("panicked" not in output, output[-2000:])
        self.assertLess(int((self.directory / "peak").read_text()) // 1024, memory_limit_mb)
        return process.returncode, output

    def write_file(self, name: str, content: str | bytes) -> None:
        (self.directory / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def assert_command_fails(
        self, expected_error: str, *arguments: str, memory_limit_mb: int = MEMORY_LIMIT_MB
    ) -> None:
        exit_code, output = self.run_samovar(*arguments, memory_limit_mb=memory_limit_mb)
        self.assertTrue(exit_code != 0 and expected_error in output, f"exit code {exit_code}: {output[-2000:]}")

    def assert_run_fails(self, expected_error: str, document: str, memory_limit_mb: int = MEMORY_LIMIT_MB) -> None:
        self.write_file("test.ktr", document)
        self.assert_command_fails(expected_error, "run", "test.ktr", memory_limit_mb=memory_limit_mb)
