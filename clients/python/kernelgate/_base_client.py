"""What the two clients have in common."""

import os

from kernelgate._call import Settings
from kernelgate._endpoint import find_endpoint
from kernelgate._errors import RequestError


class BaseClient:
    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        tls: bool = False,
        tls_ca: str | os.PathLike[str] | None = None,
        allow_cleartext_tokens: bool = False,
        retry_for: float = 120,
        resends: int = 2,
    ) -> None:
        """Connects to nothing yet.

        Args:
            server: HOST:PORT or unix:PATH. By default $KERNELGATE_SERVER, or 127.0.0.1:50551.
            token: By default $KERNELGATE_TOKEN. "" sends none. A pickled client holds it.
            tls: Uses TLS, and trusts gRPC's default authorities.
            tls_ca: Uses TLS, and trusts only the certificates in this PEM file.
            allow_cleartext_tokens: Sends the token beyond loopback even without TLS.
            retry_for: Seconds to keep trying a server that is down or failing.
            resends: How often a source is sent again after the grader fails on it.
        """
        check_flags(tls=tls, allow_cleartext_tokens=allow_cleartext_tokens)
        if not (isinstance(retry_for, int | float) and retry_for >= 0):
            raise RequestError(f"retry_for must be 0 or more seconds, not {retry_for!r}")
        if not (isinstance(resends, int) and resends >= 0):
            raise RequestError(f"resends must be a whole number from 0, not {resends!r}")
        endpoint = find_endpoint(server, token, tls, tls_ca, allow_cleartext_tokens)
        self._settings = Settings(endpoint, retry_for, resends)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._settings.endpoint.address!r})"


def check_flags(**flags: bool) -> None:
    """Options may come from a trainer's configuration, where the text "false" would be true."""
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise RequestError(f"{name} must be True or False, not {value!r}")
