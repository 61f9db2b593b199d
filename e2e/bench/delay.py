"""A loopback TCP proxy that adds latency to the data that a client sends."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from functools import partial


async def forward_with_delay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay_seconds: float) -> None:
    """Forwards each chunk `delay_seconds` after it was received, without limiting throughput."""
    chunks: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(64)

    async def receive_chunks() -> None:
        with contextlib.suppress(ConnectionError):
            while chunk := await reader.read(1 << 20):
                await chunks.put((time.monotonic() + delay_seconds, chunk))
        await chunks.put((0, b""))

    receive_task = asyncio.create_task(receive_chunks())
    with contextlib.suppress(ConnectionError), contextlib.closing(writer):
        while (item := await chunks.get())[1]:
            await asyncio.sleep(item[0] - time.monotonic())
            writer.write(item[1])
            await writer.drain()
    receive_task.cancel()


async def relay_connection(
    host: str, port: int, delay_seconds: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    server_reader, server_writer = await asyncio.open_connection(host, port)
    await asyncio.gather(
        forward_with_delay(reader, server_writer, delay_seconds), forward_with_delay(server_reader, writer, 0)
    )


def start_delay_proxy(host: str, port: int, delay_seconds: float) -> int:
    """Starts a proxy to `host`:`port` that adds `delay_seconds` to each round trip, and returns its loopback port."""
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(
        asyncio.start_server(partial(relay_connection, host, port, delay_seconds), "127.0.0.1", 0)
    )
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(server.sockets[0].getsockname()[1])
