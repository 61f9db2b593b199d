"""Starts the servers of e2e/servers that the network steps are timed against."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SERVERS_DIRECTORY = Path(__file__).resolve().parents[1] / "servers"
MESSAGE_COUNT = 1000


def build_message(number: int) -> str:
    return f"From: Ann <ann@a.test>\r\nTo: bo@b.test\r\nSubject: Order {number}\r\n\r\nThe order has shipped.\r\n"


@contextmanager
def start_servers(directory: Path) -> Iterator[dict[str, str]]:
    """Yields a Kettle variable with each server's port, such as SFTP_PORT. The IMAP inbox has MESSAGE_COUNT messages."""
    directory.chmod(0o755)
    (directory / "mail/cur").mkdir(parents=True)
    for number in range(MESSAGE_COUNT):
        (directory / f"mail/cur/{number}.bench:2,").write_text(build_message(number))
    with ExitStack() as stack:
        variables = {}
        for kind in ("mailbox", "sftp", "soap"):
            command = [sys.executable, str(SERVERS_DIRECTORY / f"{kind}_server.py"), "."]
            process = stack.enter_context(subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            assert process.stdout is not None
            variables[f"{kind.upper()}_PORT"] = process.stdout.readline().strip()
        yield variables
