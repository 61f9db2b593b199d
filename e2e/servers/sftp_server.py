"""An SFTP server on loopback for the working directory, with a new host key. It prints its port.

`ana` logs in with the password s3cret, `ben` with the same password by keyboard-interactive authentication, and both
may use the keys that `sftp_server.py KEY_DIRECTORY` writes to KEY_DIRECTORY.
Commands run in a shell in the working directory.
Reading a file named `breaks` fails mid-transfer, and reading `stalls` blocks forever.
An upload whose name contains `full` or `disconnects` fails in that way. The directory `no-rename` refuses every
rename, and `no-overwrite` one onto an existing file.
"""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import asyncssh


class AuthServer(asyncssh.SSHServer):
    def begin_auth(self, username: str) -> bool:
        self.uses_keyboard_interactive = username == "ben"
        return True

    def password_auth_supported(self) -> bool:
        return not self.uses_keyboard_interactive

    def validate_password(self, username: str, password: str) -> bool:
        return password == "s3cret"

    def kbdint_auth_supported(self) -> bool:
        return self.uses_keyboard_interactive

    def get_kbdint_challenge(
        self, username: str, lang: str, submethods: str
    ) -> tuple[str, str, str, list[tuple[str, bool]]]:
        return "", "", "", [("Password:", False)]

    def validate_kbdint_response(self, username: str, responses: Sequence[str]) -> bool:
        return list(responses) == ["s3cret"]


class FaultInjectingSftpServer(asyncssh.SFTPServer):
    def __init__(self, channel: asyncssh.SSHServerChannel[bytes]) -> None:
        super().__init__(channel, chroot=os.getcwdb())

    async def write(self, file_obj: object, offset: int, data: bytes) -> int:
        name = os.path.basename(os.fsdecode(getattr(file_obj, "name", "")))
        if offset > 0 and "full" in name:
            raise asyncssh.SFTPFailure("the disk is full")
        if offset > 0 and "disconnects" in name:
            self.connection.abort()
        byte_count = super().write(file_obj, offset, data)
        assert isinstance(byte_count, int)
        return byte_count

    def posix_rename(self, oldpath: bytes, newpath: bytes) -> None:
        if b"no-" in newpath:
            raise asyncssh.SFTPOpUnsupported("posix-rename is refused")
        super().posix_rename(oldpath, newpath)

    def rename(self, oldpath: bytes, newpath: bytes) -> None:
        if b"no-rename" in newpath:
            raise asyncssh.SFTPPermissionDenied("the rename is refused")
        super().rename(oldpath, newpath)

    async def read(self, file_obj: object, offset: int, size: int) -> bytes:
        name = os.fsdecode(getattr(file_obj, "name", ""))
        if offset > 0 and name.endswith("breaks"):
            raise asyncssh.SFTPFailure("the disk failed")
        if offset > 0 and name.endswith("stalls"):
            print("stalled", flush=True)
            await asyncio.Event().wait()
        content = super().read(file_obj, offset, size)
        assert isinstance(content, bytes)
        return content


async def run_command(process: asyncssh.SSHServerProcess[str]) -> None:
    pipe = asyncio.subprocess.PIPE
    shell = await asyncio.create_subprocess_shell(process.command or "", stdin=pipe, stdout=pipe, stderr=pipe)
    stdout, stderr = await shell.communicate(b"")
    process.stdout.write(stdout.decode())
    process.stderr.write(stderr.decode())
    process.exit(await shell.wait())


def write_keys(key_directory: Path) -> str:
    ed25519_key = asyncssh.generate_private_key("ssh-ed25519")
    rsa_key = asyncssh.generate_private_key("ssh-rsa")
    ed25519_key.write_private_key(key_directory / "ed25519", passphrase="phrase", rounds=1, ignore_few_rounds=True)
    rsa_key.write_private_key(key_directory / "rsa", "pkcs1-pem", passphrase="phrase", cipher_name="aes128-cbc")
    legacy_keys = {"rsa": rsa_key, "ec": asyncssh.generate_private_key("ecdsa-sha2-nistp256")}
    legacy_keys["dsa"] = asyncssh.generate_private_key("ssh-dss")
    for name, key in legacy_keys.items():
        key.write_private_key(key_directory / f"{name}-plain", "pkcs1-pem")
        for cipher in ["des-cbc", "des3-cbc", "aes128-cbc", "aes192-cbc", "aes256-cbc"]:
            key.write_private_key(
                key_directory / f"{name}-{cipher}", "pkcs1-pem", passphrase="phrase", cipher_name=cipher
            )
    return b"".join(key.export_public_key() for key in [ed25519_key, *legacy_keys.values()]).decode()


async def serve() -> None:
    server = await asyncssh.create_server(
        AuthServer,
        "127.0.0.1",
        0,
        server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
        authorized_client_keys=asyncssh.import_authorized_keys(write_keys(Path(sys.argv[1]))),
        signature_algs="+ssh-dss",
        process_factory=run_command,
        sftp_factory=FaultInjectingSftpServer,
    )
    print(server.get_port(), flush=True)
    await server.wait_closed()


asyncio.run(serve())
