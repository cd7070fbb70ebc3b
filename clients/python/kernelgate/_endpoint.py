"""Where a server is, and how to prove who calls. Plain data, so it can go to another process."""

import ipaddress
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from kernelgate._errors import RequestError

DEFAULT_ADDRESS = "127.0.0.1:50551"


@dataclass(frozen=True)
class Endpoint:
    address: str
    tls: bool
    authorities: bytes | None = field(repr=False)
    token: str = field(repr=False)

    @property
    def is_loopback(self) -> bool:
        host = self.address.rpartition(":")[0]
        if self.address.startswith("unix:") or host.lower() == "localhost":
            return True
        try:
            if host.startswith("["):
                return ipaddress.IPv6Address(host[1:-1]) == ipaddress.IPv6Address("::1")
            return ipaddress.IPv4Address(host).is_loopback
        except ValueError:
            return False


def find_endpoint(
    server: str | None,
    token: str | None,
    tls: bool,
    tls_ca: str | os.PathLike[str] | None,
    allow_cleartext_tokens: bool,
) -> Endpoint:
    endpoint = Endpoint(
        address=_address(server),
        tls=tls or tls_ca is not None,
        authorities=None if tls_ca is None else _authorities(Path(tls_ca)),
        token=_token(token),
    )
    if endpoint.token and not (endpoint.tls or endpoint.is_loopback or allow_cleartext_tokens):
        raise RequestError(
            f"the token would go to {endpoint.address} in clear text. Pass tls=True or tls_ca, or "
            "on a network that you trust allow_cleartext_tokens=True"
        )
    return endpoint


def _address(server: str | None) -> str:
    if server is None:
        server = os.environ.get("KERNELGATE_SERVER") or DEFAULT_ADDRESS
    if isinstance(server, str):
        match = re.fullmatch(r"unix:.+|(?:\[[^\s/\]]+\]|[^\s/:\[]+):([0-9]{1,5})", server)
        if match and (match[1] is None or 0 < int(match[1]) < 65536):
            return server
    raise RequestError(f"the server's address {server!r} is not HOST:PORT or unix:PATH")


def _token(token: str | None) -> str:
    where = "KERNELGATE_TOKEN" if token is None else "token"
    if token is None:
        token = os.environ.get("KERNELGATE_TOKEN", "")
    if isinstance(token, str) and re.fullmatch(r"|\s*kg_[0-9a-fA-F]{64}\s*", token):
        return token.strip()
    # The text is not quoted, since it may be a secret.
    raise RequestError(
        f"{where} must hold one token and nothing else: kg_ and 64 hexadecimal digits"
    )


def _authorities(path: Path) -> bytes:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        return path.read_bytes()
    except ssl.SSLError:
        raise RequestError(f"tls_ca: {path} holds no PEM certificate") from None
    except OSError as error:
        raise RequestError(f"tls_ca: cannot read {path}: {error.strerror}") from None
