"""A SOCKS 5 and HTTP proxy on loopback, with the login gate/open. It prints its port.

Its only target is the host name `inner`, mapped to loopback, which a client cannot resolve without the proxy.
"""

import asyncio
import base64
from asyncio import StreamReader, StreamWriter


async def read_length_prefixed(reader: StreamReader) -> bytes:
    return await reader.readexactly((await reader.readexactly(1))[0])


async def perform_handshake(reader: StreamReader, writer: StreamWriter) -> tuple[int, bytes] | None:
    """Performs the handshake. Returns the target port and the success reply, or None if it is rejected."""
    if await reader.readexactly(1) != b"\x05":
        request = await reader.readuntil(b"\r\n\r\n")
        host, port = request.split()[1].split(b":")
        if host != b"inner" or b"Proxy-Authorization: Basic " + base64.b64encode(b"gate:open") not in request:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return None
        return int(port), b"HTTP/1.1 200 OK\r\n\r\n"
    await read_length_prefixed(reader)
    writer.write(b"\x05\x02")
    await reader.readexactly(1)
    if (await read_length_prefixed(reader), await read_length_prefixed(reader)) != (b"gate", b"open"):
        return None
    writer.write(b"\x01\x00")
    if (await reader.readexactly(4), await read_length_prefixed(reader)) != (b"\x05\x01\x00\x03", b"inner"):
        return None
    return int.from_bytes(await reader.readexactly(2), "big"), b"\x05\x00\x00\x01" + bytes(6)


async def relay_stream(reader: StreamReader, writer: StreamWriter) -> None:
    while chunk := await reader.read(1 << 16):
        writer.write(chunk)
        await writer.drain()
    writer.close()


async def handle_connection(reader: StreamReader, writer: StreamWriter) -> None:
    if handshake := await perform_handshake(reader, writer):
        target_port, success_reply = handshake
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", target_port)
        writer.write(success_reply)
        await asyncio.gather(
            relay_stream(reader, upstream_writer), relay_stream(upstream_reader, writer), return_exceptions=True
        )
    writer.close()


async def serve() -> None:
    server = await asyncio.start_server(handle_connection, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(serve())
