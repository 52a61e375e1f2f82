"""This computer's addresses and ports."""

import socket
from ipaddress import IPv4Address

LOOPBACK = "127.0.0.1"


def free_port(address: str = LOOPBACK) -> int:
    """A port that nothing listens on at this moment."""
    with socket.create_server((address, 0)) as server:
        return server.getsockname()[1]


def own_addresses() -> list[str]:
    """All IPv4 addresses, with loopback last."""
    import psutil

    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    found = [entry.address for entry in entries if entry.family == socket.AF_INET]
    return sorted(found, key=lambda address: IPv4Address(address).is_loopback)
