"""An S3 server (SeaweedFS) on loopback that stores its data in the working directory. It prints its port.

It has the bucket `bucket`, the access key `ana` and the secret key `s3cret`. SeaweedFS exits with this process.
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "target/conda/seaweedfs/bin/weed"
START_TIMEOUT_SECONDS = 90
PORT_OPTIONS = [
    f"{service}.port{suffix}" for service in ("master", "volume", "filer", "s3") for suffix in ("", ".grpc")
]


def find_free_ports() -> dict[str, int]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in PORT_OPTIONS]
        return {option: listener.getsockname()[1] for option, listener in zip(PORT_OPTIONS, listeners, strict=True)}


def start_seaweedfs(ports: dict[str, int]) -> subprocess.Popen[bytes]:
    identity = {"name": "ana", "credentials": [{"accessKey": "ana", "secretKey": "s3cret"}], "actions": ["Admin"]}
    Path("s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        "dir": os.getcwd(),
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.raftHashicorp": "true",
        "master.electionTimeout": "200ms",
        "master.heartbeatInterval": "50ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 100,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.socket",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.localSocket": "s3.socket",
        "s3.port.iceberg": 0,
    } | ports
    arguments = [f"-{name}={value}" for name, value in options.items()]
    with open("weed.log", "wb") as log:
        command = ["setpriv", "--pdeathsig", "KILL", str(PROGRAM), "-logtostderr", "server", *arguments]
        return subprocess.Popen(command, stdout=log, stderr=log)


def create_bucket(ports: dict[str, int]) -> None:
    """Writes and deletes an object through the filer, which succeeds only once a volume is writable."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    url = f"http://127.0.0.1:{ports['filer.port']}/buckets/bucket/probe"
    opener.open(urllib.request.Request(url, b"probe", method="PUT")).close()
    opener.open(urllib.request.Request(url, method="DELETE")).close()
    socket.create_connection(("127.0.0.1", ports["s3.port"])).close()


def serve() -> None:
    ports = find_free_ports()
    process = start_seaweedfs(ports)
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while True:
        try:
            create_bucket(ports)
            break
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"SeaweedFS did not start:\n{Path('weed.log').read_text()}")
            time.sleep(0.1)
    print(ports["s3.port"], flush=True)
    process.wait()


serve()
