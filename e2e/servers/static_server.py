"""An HTTP server on loopback for the working directory, with range requests and the login ana/s3cret. It prints its port."""

import base64
import socket

from aiohttp import web
from aiohttp.typedefs import Handler


@web.middleware
async def require_login(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.headers.get("Authorization") != f"Basic {base64.b64encode(b'ana:s3cret').decode()}":
        raise web.HTTPUnauthorized
    return await handler(request)


application = web.Application(middlewares=[require_login])
application.router.add_static("/", ".")
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
web.run_app(application, sock=listener, print=None)
