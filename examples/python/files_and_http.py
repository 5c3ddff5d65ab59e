"""An agent may read one folder and fetch from one API, whatever paths its model comes up with."""

import threading
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.memory(roots=[org.public])


@ledger.guard("file.read", read_only=True)
def read_file(path: str) -> str:
    return Path(path).read_text()


@ledger.guard("http.get", read_only=True)
def http_get(url: str) -> str:
    # Only this URL was checked. So a redirect is not followed: the agent must ask for it again.
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=10)) as connection:
        connection.request("GET", parts.path)
        response = connection.getresponse()
        status, location = f"{response.status} {response.reason}", response.getheader("Location")
        return f"{status}, see {location}" if location else status


class Api(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        seen.append(self.path)
        if self.path == "/api/old":
            self.send_response_only(302)
            self.send_header("Location", "/admin")
        else:
            self.send_response_only(200)
        self.end_headers()


def ask(tool: Callable[[str], str], base: str, path: str) -> None:
    try:
        print(f"{path}: {tool(base + path)}")
    except mandat.Denied as denied:
        print(f"{path}: denied,", *denied.reason_codes)


seen: list[str] = []
with TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), Api) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = f"http://127.0.0.1:{server.server_port}"
    data, secret = Path(folder, "data"), Path(folder, "secret.txt")
    data.mkdir()
    (data / "notes.txt").write_text("sales are up")
    secret.write_text("not for the agent")
    (data / "shortcut.txt").symlink_to(secret)

    analyst = ledger.issue(
        org,
        subject="agent:analyst",
        sponsor="team:finance",
        ttl="1h",
        actions=["file.read", "http.get"],
        args={"file.read": {"path": {"under": data}}, "http.get": {"url": {"url": f"{site}/api"}}},
    )
    with analyst:
        for path in ["data/notes.txt", "data/../secret.txt", "data/shortcut.txt"]:
            ask(read_file, f"{folder}/", path)
        for path in ["/api/report", "/api/../admin", "/api/old", "/admin"]:
            ask(http_get, site, path)
    server.shutdown()

print("the server saw:", *seen)
