from tests.support.chat_server import only_this_machine  # noqa: F401
