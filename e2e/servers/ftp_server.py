"""An FTP server on loopback for the working directory, with the login ana/s3cret. It prints its port.

A file named `breaks` fails mid-transfer, and one named `escapes` is listed as `../escapes`.
An upload whose name contains `full` or `disconnects` fails in that way. The directory `no-rename` refuses every rename,
and `no-overwrite` one onto an existing file.
"""

# pyftpdlib has no types.
# mypy: disable-error-code="import-untyped, misc"

import errno
import io
import logging
import os
from collections.abc import Iterator
from typing import IO, Any

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.filesystems import AbstractedFS
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer


class ReadErrorFile(io.FileIO):
    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > 0:
            raise OSError(errno.EIO, "the disk failed")
        return super().read(size)


class DiskFullFile(io.FileIO):
    def write(self, content: Any) -> int:
        super().write(content)
        raise OSError(errno.ENOSPC, "the disk is full")


class FaultInjectingFileSystem(AbstractedFS):
    def rename(self, src: str, dst: str) -> None:
        if "no-rename" in dst or ("no-overwrite" in dst and os.path.exists(dst)):
            raise OSError(errno.EACCES, "the rename is refused")
        super().rename(src, dst)

    def open(self, filename: str, mode: str) -> IO[Any]:
        if "full" in os.path.basename(filename):
            return DiskFullFile(filename, mode)
        return ReadErrorFile(filename) if filename.endswith("breaks") else open(filename, mode)

    def format_list(self, basedir: str, listing: list[str], ignore_err: bool = True) -> Iterator[bytes]:
        for line in super().format_list(basedir, listing, ignore_err):
            yield line.replace(b" escapes", b" ../escapes")

    def get_group_by_gid(self, gid: int) -> str:
        """A group name with a space produces lines that do not parse as `ls` output."""
        return "Domain Users" if self.cwd.endswith("unusual") else "staff"


class Handler(FTPHandler):
    authorizer = DummyAuthorizer()
    abstracted_fs = FaultInjectingFileSystem
    use_sendfile = False
    auth_failed_timeout = 0.001
    # Nothing listens on this IP address. It simulates a server behind NAT that advertises its private address.
    masquerade_address = "127.0.0.2"

    def ftp_STOR(self, file: str, mode: str = "w") -> None:
        super().ftp_STOR(file, mode)
        if "disconnects" in file:
            self.close()


logging.basicConfig(level=logging.ERROR)
Handler.authorizer.add_user("ana", "s3cret", os.getcwd(), perm="elradfmw")
# The credentials that a client sends to an FTP proxy for the server `inner`.
Handler.authorizer.add_user("ana@inner gate", "s3cret open", os.getcwd())
server = FTPServer(("127.0.0.1", 0), Handler)
print(server.address[1], flush=True)
server.serve_forever()
