"""The base of every model that is validated or stored."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable record that refuses unknown fields."""

    # Deferred, because a commit that touches no split must not pay for models it never uses.
    # Without `protected_namespaces`, pydantic 2.9 warns of each field whose name starts with "model_".
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, protected_namespaces=()
    )
