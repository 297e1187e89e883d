"""The script's side of peer.hpp: settings come in, and records go out as JSON lines."""

import json
import os
import select
import socket
import ssl
import sys
import threading
import tty
from typing import Any, Callable, Iterator

settings: dict[str, Any] = json.loads(sys.argv[1])
_output = threading.Lock()


def record(name: str, value: Any = True) -> None:
    with _output:
        print(json.dumps({name: value}), flush=True)


def next_answer() -> Any:
    """The next of the setting `answers`, or None once they are used up."""
    with _output:
        return settings["answers"].pop(0) if settings.get("answers") else None


def tls_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(settings["certificate"])
    if settings.get("client_certificate"):
        context.load_verify_locations(settings["certificate"])
        context.verify_mode = ssl.CERT_REQUIRED
    return context


class Wire:
    """A pseudo-terminal at the setting `tty`, or with `tcp` a server for one client at a time."""

    def __init__(self, obey: Callable[[Any], None] = settings.update) -> None:
        self.obey = obey
        self.orders = open(settings["orders"], encoding="utf-8")
        self.descriptor = -1
        if settings.get("tcp"):
            self.server = socket.create_server(("127.0.0.1", settings["port"]))
        else:
            self.descriptor, far_end = os.openpty()
            tty.setraw(far_end)
            os.symlink(os.ttyname(far_end), settings["tty"])
        record("ready")

    def write(self, data: bytes) -> None:
        try:
            os.write(self.descriptor, data)
        except OSError:
            self.hang_up()

    def hang_up(self) -> None:
        if settings.get("tcp") and self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor = -1

    def __iter__(self) -> Iterator[bytes]:
        """Each byte that arrives. Orders are obeyed in between."""
        while True:
            for order in self.orders.readlines():
                self.obey(json.loads(order))
                record("obeyed")
            source = self.descriptor if self.descriptor >= 0 else self.server.fileno()
            if not select.select([source], [], [], 0.02)[0]:
                continue
            if self.descriptor < 0:
                self.descriptor = self.server.accept()[0].detach()
                continue
            try:
                data = os.read(self.descriptor, 4096)
            except ConnectionError:
                data = b""
            if not data:
                self.hang_up()
            yield from (bytes([byte]) for byte in data)
