"""A MongoDB server on loopback that stores its data in the working directory. It prints its port.

Its only user is `ana` in the database `admin`, with the password in the first argument. mongod exits with this process.
"""

import socket
import subprocess
import sys
from pathlib import Path

from pymongo import MongoClient

PROGRAM = Path(__file__).resolve().parents[2] / "target/conda/mongodb/bin/mongod"
START_TIMEOUT_MILLISECONDS = 90_000


def serve(password: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    Path("mongodb").mkdir()
    options = [f"--port={port}", "--bind_ip=127.0.0.1", "--nounixsocket", "--auth", "--wiredTigerCacheSizeGB=0.25"]
    command = ["setpriv", "--pdeathsig", "KILL", str(PROGRAM), "--dbpath=mongodb", "--logpath=mongodb.log", *options]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    with MongoClient[dict[str, object]](
        "127.0.0.1", port, directConnection=True, serverSelectionTimeoutMS=START_TIMEOUT_MILLISECONDS
    ) as client:
        client.admin.command("createUser", "ana", pwd=password, roles=["root"])
    print(port, flush=True)
    process.wait()


if __name__ == "__main__":
    serve(sys.argv[1])
