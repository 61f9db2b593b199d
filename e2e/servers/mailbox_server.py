"""Runs Dovecot on loopback for the Maildir `mail` in the working directory, with the login ana/s3cret.

It prints the IMAP port and then the POP3 port. With the argument `tls`, both use implicit TLS with cert.pem and key.pem
of the working directory. The master user admin/s3cret may act as ana.
"""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path


def find_free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def build_config(directory: Path, account: pwd.struct_passwd, ports: dict[str, int], uses_tls: bool) -> str:
    services = "".join(
        f"""
service {protocol}-login {{
  chroot =
  inet_listener {protocol} {{
    port = {0 if uses_tls else port}
  }}
  inet_listener {protocol}s {{
    port = {port if uses_tls else 0}
  }}
}}"""
        for protocol, port in ports.items()
    )
    tls = f"ssl_cert = <{directory}/cert.pem\nssl_key = <{directory}/key.pem" if uses_tls else "ssl = no"
    return f"""
protocols = imap pop3
listen = 127.0.0.1
base_dir = {directory}/dovecot/run
state_dir = {directory}/dovecot/state
log_path = {directory}/dovecot/log
default_internal_user = {account.pw_name}
default_internal_group = {grp.getgrgid(account.pw_gid).gr_name}
default_login_user = {account.pw_name}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{directory}/mail
{tls}
passdb {{
  driver = passwd-file
  master = yes
  args = {directory}/dovecot/masters
}}
passdb {{
  driver = passwd-file
  args = {directory}/dovecot/users
}}
userdb {{
  driver = static
  args = uid={account.pw_uid} gid={account.pw_gid} home={directory}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
{services}
"""


def wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 60
    while True:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def main() -> None:
    directory = Path.cwd()
    # Dovecot does not handle logins or mail as root.
    account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    directory.chmod(0o755)
    for path in [directory / "mail", *(directory / "mail").rglob("*")]:
        os.chown(path, account.pw_uid, -1)
    ports = dict(zip(("imap", "pop3"), find_free_ports(2), strict=True))
    (directory / "dovecot").mkdir()
    (directory / "dovecot/users").write_text("ana:{PLAIN}s3cret\n")
    (directory / "dovecot/masters").write_text("admin:{PLAIN}s3cret\n")
    (directory / "dovecot/config").write_text(build_config(directory, account, ports, "tls" in sys.argv))
    program = shutil.which("dovecot") or "/usr/sbin/dovecot"
    # The shell stops Dovecot at the end of its standard input, so even if this process is killed.
    command = ["sh", "-c", '"$0" -F -c dovecot/config & read -r _; kill $!', program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for port in ports.values():
            wait_for_port(port, process)
        print(*ports.values(), sep="\n", flush=True)
        process.wait()


main()
