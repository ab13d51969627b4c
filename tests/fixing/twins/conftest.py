import re

import numpy as np
import pytest

from tests.support.chat_server import only_this_machine  # noqa: F401


class TopicReader:
    """Texts are near each other if they have the same number after "topic". One with none is near to nothing."""

    def embed(self, texts, progress):
        return np.eye(10)[[int(found[1]) if (found := re.search(r"topic (\d)", text)) else 9 for text in texts]]


@pytest.fixture(autouse=True)
def _reader(monkeypatch):
    monkeypatch.setattr("floor_gate.api.fix.reader_named", lambda reader: TopicReader() if reader else None)
