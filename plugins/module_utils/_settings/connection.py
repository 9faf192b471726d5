"""How to reach the two clusters."""

from __future__ import annotations

from dataclasses import dataclass

from .schema import FLAG, PATH, TEXT, number, option


@dataclass(frozen=True)
class ConnectionSettings:
    dcos_url: str = option("", TEXT, "The address of a DC/OS master's Admin Router.", env=("DCOS_URL",))
    dcos_token: str = option("", TEXT, "A DC/OS authentication token.", env=("DCOS_ACS_TOKEN",), secret=True)
    kubeconfig: str = option("", PATH, "The target's kubeconfig.", env=("K8S_AUTH_KUBECONFIG", "KUBECONFIG"))
    dcos_validate_certs: bool = option(True, FLAG, "Verify DC/OS's TLS certificate.")
    request_timeout: float = option(30, number(0.1), "Seconds to wait for one answer from either cluster.")
    retry_timeout: float = option(120, number(), "Seconds to keep retrying, as through a leader election.")
