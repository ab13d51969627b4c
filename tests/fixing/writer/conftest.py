import os
import socket

import pytest


@pytest.fixture(autouse=True)
def _only_this_machine(tmp_path, monkeypatch):
    """No real key, server, proxy or cache is used, and looking up any other host fails."""

    def only_loopback(host, *rest, look_up=socket.getaddrinfo, **options):
        assert host == "127.0.0.1", host
        return look_up(host, *rest, **options)

    for name in [name for name in os.environ if name.startswith("OPENAI_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("FLOOR_GATE_REPLIES", str(tmp_path / "replies"))
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
