"""Where the pages are served: the sockets, the certificate, and the addresses that people get."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import urlsplit

from looprig.errors import InputError
from looprig.system.network import LOOPBACK, own_addresses

_EVERYWHERE = "0.0.0.0"
_USUAL_PORT = 8750


@dataclass(frozen=True)
class Hosting:
    """The options --web-port, --listen, --certificate, --key and --public-url."""

    port: int | None = None
    address: str | None = None
    certificate: Path | None = None
    key: Path | None = None
    public_url: str | None = None


@dataclass(frozen=True)
class Site:
    """This computer opens `local_url`, and others `public_url`. Both end in a slash.

    If it `is_open` to a network, everyone needs a token.
    """

    listeners: list[socket.socket]
    tls: ssl.SSLContext | None
    local_url: str
    public_url: str
    is_open: bool


@contextmanager
def listen(hosting: Hosting) -> Iterator[Site]:
    """Without a port, takes the usual one if it is free, so that a page left open finds it."""
    tls, address = _tls(hosting), hosting.address
    given_url = hosting.public_url and _checked_url(hosting.public_url, is_secure=tls is not None)
    with ExitStack() as stack:
        first = _EVERYWHERE if address == _EVERYWHERE else LOOPBACK
        try:
            listeners = [stack.enter_context(_bind(first, hosting.port))]
        except OSError as error:
            raise InputError(
                f"--web-port {hosting.port}: {error.strerror}; choose another"
            ) from None
        port = listeners[0].getsockname()[1]
        try:
            if address not in (None, first):
                where = str(IPv4Address(address)), port
                listeners.append(stack.enter_context(socket.create_server(where)))
        except (OSError, ValueError):
            cure = f"use one of this computer's: {', '.join(own_addresses())}"
            raise InputError(f"--listen {address}: cannot listen there; {cure}") from None
        host = own_addresses()[0] if address == _EVERYWHERE else address or LOOPBACK
        public_url = given_url or f"{'https' if tls else 'http'}://{host}:{port}/"
        # A certificate is for one name, so with it even this computer has to use that.
        local_url = public_url if tls else f"http://{LOOPBACK}:{port}/"
        yield Site(listeners, tls, local_url, public_url, is_open=bool(address or given_url))


def _bind(address: str, port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((address, _USUAL_PORT))
    return socket.create_server((address, port or 0))


def _tls(hosting: Hosting) -> ssl.SSLContext | None:
    certificate, key = hosting.certificate, hosting.key
    if certificate is None:
        if key:
            raise InputError("--key belongs to a certificate; name that with --certificate")
        return None
    for option, path in (("--certificate", certificate), ("--key", key)):
        if path and not path.is_file():
            raise InputError(f"{option} {path}: there is no such file")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError:
        cure = "it and its own key must be PEM files, and the key must have no password"
        cure = cure if key else "it holds no private key, so name that with --key"
        raise InputError(f"--certificate {certificate}: cannot be used; {cure}") from None
    return context


def _checked_url(url: str, is_secure: bool) -> str:
    schemes = ("https",) if is_secure else ("https", "http")
    with suppress(ValueError):
        parts = urlsplit(url)
        has_more = parts.query or parts.fragment or parts.username
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not has_more:
            return url.rstrip("/") + "/"
    raise InputError(f"--public-url {url}: write it like https://rig.example.org:8750/")
