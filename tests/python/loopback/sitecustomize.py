"""On the PYTHONPATH, this stops a process from binding or connecting to anything but loopback."""

import sys


def keep_to_loopback(event, arguments):
    if event not in ("socket.bind", "socket.connect", "socket.sendto"):
        return
    address = arguments[1]
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1"):
        print(f"beyond loopback: {event} to {address}", file=sys.stderr, flush=True)
        raise RuntimeError(f"{address} is not loopback")


sys.addaudithook(keep_to_loopback)
