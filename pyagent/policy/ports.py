"""For policies' kernels."""

from typing import Any

from pyagent.jit import inline


@inline
def leads_on(port: Any, destination: int) -> bool:
    """False for a port to a host that is not the destination, as a host does not forward."""
    return bool(not port.to_host or port.target == destination)
