"""An FTPS server on loopback: `ftps_server.py explicit|implicit`. It prints its port.

It serves the subdirectory `remote` to the login ana/s3cret, with cert.pem and key.pem of the working directory, and
requires TLS for both the control and the data connections.
"""

# pyftpdlib has no types.
# mypy: disable-error-code="import-untyped, misc"

import logging
import os
import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import TLS_FTPHandler
from pyftpdlib.servers import FTPServer


class ExplicitHandler(TLS_FTPHandler):
    authorizer = DummyAuthorizer()
    certfile = "cert.pem"
    keyfile = "key.pem"
    tls_control_required = True
    tls_data_required = True


class ImplicitHandler(ExplicitHandler):
    def handle(self) -> None:
        self.secure_connection(self.ssl_context)

    def handle_ssl_established(self) -> None:
        super().handle()


logging.basicConfig(level=logging.CRITICAL)
ExplicitHandler.authorizer.add_user("ana", "s3cret", os.path.abspath("remote"), perm="elradfmw")
server = FTPServer(("127.0.0.1", 0), ImplicitHandler if sys.argv[1] == "implicit" else ExplicitHandler)
print(server.address[1], flush=True)
server.serve_forever()
