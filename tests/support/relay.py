"""Stands between a page and a session, on loopback: as a network that can fail, or as a proxy."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    """While it `is_cut`, nothing gets through, and neither end is told.

    With `tls` it is a lab's proxy: it speaks HTTPS, and takes its `prefix` off each request's path.
    """

    def __init__(self, lab, tls=None, prefix=b""):
        self.is_cut, self.to_port = False, None
        self._tls, self._prefix = tls, prefix
        self._listener = lab.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._is_over = threading.Event()
        self.port = self._listener.getsockname()[1]
        lab.callback(self._is_over.set)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.to_port)) as far:
            near = self._tls.wrap_socket(near, server_side=True) if self._tls else near
            while not self._is_over.wait(0.02 if self.is_cut else 0):
                for end in [] if self.is_cut else select.select([near, far], [], [], 0.02)[0]:
                    if not (data := end.recv(1 << 16)):
                        raise ConnectionError
                    if end is near:
                        far.sendall(data.replace(b"GET " + self._prefix, b"GET ", 1))
                    else:
                        near.sendall(data)
        near.close()
