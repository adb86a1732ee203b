"""Finding out at once that a server is down. Client libraries go on trying for minutes."""

import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

_PATIENCE = 10  # seconds


def why_unreachable(addresses: Iterable[str]) -> str:
    """Nothing if any of some `host:port` answers, and otherwise what went wrong with the last."""
    reason = "there is no address"
    for address in addresses:
        try:
            place = urlsplit("//" + address.rpartition("://")[2])
            if not (place.hostname and place.port):
                raise ValueError("it is not HOST:PORT")
            socket.create_connection((place.hostname, place.port), _PATIENCE).close()
            return ""
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
    return reason
