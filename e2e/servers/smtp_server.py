"""An SMTP server on loopback: `smtp_server.py MODE`. It prints its port, and then each mail as JSON.

It offers the login ana/s3cret once the connection is encrypted, with cert.pem and key.pem of the working directory.
MODE is plain, starttls, ssl, helo (no EHLO, and a greeting in GBK) or legacy-auth (only `AUTH=LOGIN`, unencrypted).
"""

import asyncio
import email.policy
import io
import json
import ssl
import sys
import zipfile
from email.message import EmailMessage
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session


def describe_part(part: EmailMessage) -> dict[str, Any]:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    attributes = {"type": part.get_content_type(), "name": part.get_filename(), "id": part["Content-ID"]}
    if attributes["type"] == "application/zip":
        archive = zipfile.ZipFile(io.BytesIO(content))
        return attributes | {"content": {name: archive.read(name).decode() for name in archive.namelist()}}
    return attributes | {"content": content.decode()}


class MessageHandler:
    async def handle_RCPT(self, _server: SMTP, _session: Session, envelope: Envelope, address: str, _: object) -> str:
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server: SMTP, session: Session, envelope: Envelope) -> str:
        assert envelope.original_content is not None
        mail = email.message_from_bytes(envelope.original_content, policy=email.policy.default)
        summary = {
            "logged_in": bool(session.authenticated),
            "recipients": envelope.rcpt_tos,
            "headers": {name: str(value) for name, value in mail.items()},
            "parts": [describe_part(part) for part in mail.walk() if not part.is_multipart()],
        }
        print(json.dumps(summary), flush=True)
        return "250 OK"


def check_credentials(
    _server: SMTP, _session: Session, _envelope: Envelope, _mechanism: str, credentials: object
) -> AuthResult:
    return AuthResult(success=credentials == LoginPassword(b"ana", b"s3cret"), handled=False)


class LegacySession(SMTP):
    async def push(self, status: str | bytes) -> None:
        if isinstance(status, str) and status.startswith("220"):
            status = "220 欢迎".encode("gbk")
        elif isinstance(status, str) and status.startswith("250-AUTH"):
            status = "250-AUTH=LOGIN"
        await super().push(status)  # type: ignore[type-var]


class HeloSession(LegacySession):
    async def smtp_EHLO(self, hostname: str) -> None:
        await self.push("502 command not implemented")


async def serve(mode: str) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    if mode in ("starttls", "ssl"):
        tls.load_cert_chain("cert.pem", "key.pem")

    def create_session() -> SMTP:
        return {"helo": HeloSession, "legacy-auth": LegacySession}.get(mode, SMTP)(
            MessageHandler(),
            hostname="localhost",
            tls_context=tls if mode == "starttls" else None,
            authenticator=check_credentials,
            auth_require_tls=mode not in ("ssl", "legacy-auth"),
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(create_session, "127.0.0.1", 0, ssl=tls if mode == "ssl" else None)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(serve(sys.argv[1]))
