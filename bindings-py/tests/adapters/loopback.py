"""A real ASGI server, on a free port of this machine."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def serving(app):
    """Gives its origin. Nothing waits for the server to start or to end, since that is slow."""
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"

    def serve():
        with listener:
            server.run([listener])

    threading.Thread(target=serve).start()
    try:
        yield origin
    finally:
        server.should_exit = True
