"""An HTTP server on loopback with the protocol quirks that Apache's HttpClient tolerates. It prints its port.

It responds to one request on each connection, and closes the connection at the next without a response.
"""

import hashlib
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

CONTENT = b"content " * 20_000


def compute_md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    has_responded = False

    def write_response(self, status: int, body: bytes, *headers: str) -> None:
        lines = [f"HTTP/1.1 {status} Status", *headers, f"Content-Length: {len(body)}", "", ""]
        self.wfile.write("\r\n".join(lines).encode() + body)

    def has_valid_digest(self) -> bool:
        scheme, _, parameters = self.headers.get("Authorization", "").partition(" ")
        if scheme != "Digest":
            return False
        values = parse_keqv_list(parse_http_list(parameters))
        credentials_hash = compute_md5("ana", "test", "s3cret")
        request_hash = compute_md5(self.command, self.path)
        return values["response"] == compute_md5(
            credentials_hash, "1", values["nc"], values["cnonce"], "auth", request_hash
        )

    def do_GET(self) -> None:
        if self.has_responded:
            self.close_connection = True
            return
        self.has_responded = True
        match self.path.partition("?")[0]:
            case "/login":
                self.write_response(302, b"", "Set-Cookie: token=7; Path=/", "Location: /cookie")
            case "/cookie":
                self.write_response(200, self.headers.get("Cookie", "no cookie").encode())
            case "/length":
                self.write_response(200, str(self.headers["Content-Length"]).encode())
            case "/zlib":
                self.write_response(200, zlib.compress(CONTENT), "Content-Encoding: deflate")
            case "/raw":
                self.write_response(200, zlib.compress(CONTENT)[2:-4], "Content-Encoding: deflate")
            case "/truncated":
                self.write_response(200, zlib.compress(CONTENT)[:-20], "Content-Encoding: deflate")
            case "/headers":
                self.write_response(200, b"read", "X-Note: first\r\n second", "X-Spaced : 1", *["X-Many: 1"] * 200)
            case _ if self.has_valid_digest():
                self.write_response(200, b"authenticated")
            case _:
                self.write_response(401, b"", 'WWW-Authenticate: Digest realm="test", nonce="1", qop="auth"')

    do_POST = do_GET


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
