"""A URL in place of a path. `test_sharing.py` has the races."""

import asyncio
import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from urllib.parse import urlsplit

import pytest

from mandat import Ledger, MandatError

# Each child ends as a program does, so that it lets go of what it inherited.
FORKS = """
import os, sys, mandat
ledger = mandat.Ledger.open(sys.argv[1])
print(flush=True)
input()
for work in [lambda: None, ledger.close, lambda: [ledger.block("child"), ledger.close()]]:
    if os.fork() == 0:
        work()
        sys.exit()
    assert os.wait()[1] == 0
ledger.block("parent")
print(flush=True)
input()
"""


class Relay:
    """Python threads between a ledger and the server, which stand still if it keeps the GIL."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._server = parts.hostname, parts.port or 5432
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._flowing, self.has_held = threading.Event(), threading.Event()
        self._flowing.set()
        address = f"{parts.username}:{parts.password}@127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = parts._replace(netloc=address, query="deadline=60s").geturl()
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def stalled(self):
        self.has_held.clear()
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def close(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(self._server)
                self._sockets += pair
                for ends in pair, pair[::-1]:
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self._flowing.is_set():
                    self.has_held.set()
                self._flowing.wait()
                target.sendall(data)


@pytest.fixture
def relay(url):
    relay = Relay(url)
    yield relay
    relay.close()


@pytest.fixture
def ledger(relay, org):
    with Ledger.create(relay.url, [org]) as ledger:
        yield ledger


def test_a_url_opens_the_same_ledger_and_never_makes_a_second(ledger, url, org, payer, pay):
    with payer:
        pay(30)
    with Ledger.open(url) as again:
        assert (again.id, again.balance(payer).budget.available) == (ledger.id, 70)
        assert again.verify_log().pruned is False
    with pytest.raises(MandatError, match="ALREADY_EXISTS"):
        Ledger.create(url, [org])
    assert "secret" not in repr([ledger, payer, pay])


def test_no_error_repeats_a_url(url, org, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wrong = url.replace("_secret", "_wrong_secret")
    for place in [wrong, Path(url), url.replace("postgres", "mysql", 1), f"{url}\ud800"]:
        for attempt in [Ledger.open, lambda place: Ledger.create(place, [org])]:
            with pytest.raises(MandatError) as raised:
                attempt(place)
            error = raised.value
            shown = [error, error.issues, traceback.format_exception(error)]
            assert urlsplit(url).username + "_" not in repr(shown)
    assert not list(tmp_path.iterdir())


def test_other_threads_run_while_one_waits_for_the_server(ledger, relay, signed):
    call = signed()
    with ThreadPoolExecutor(1) as thread:
        with relay.stalled():
            waiting = thread.submit(ledger.authorize, call)
            assert relay.has_held.wait(30)
            assert not waiting.done()
        assert waiting.result().allowed


def test_the_loop_runs_while_a_guard_waits_to_begin_and_to_settle(relay, payer, guard, sums):
    async def main():
        running, may_return = asyncio.Event(), asyncio.Event()

        @guard()
        async def pay(euros):
            running.set()
            await may_return.wait()

        with relay.stalled():
            paying = asyncio.create_task(pay(1))
            assert await asyncio.to_thread(relay.has_held.wait, 30)
            assert not running.is_set()
        await asyncio.wait_for(running.wait(), 30)
        with relay.stalled():
            may_return.set()
            assert await asyncio.to_thread(relay.has_held.wait, 30)
            assert not paying.done()
        await paying

    with payer:
        asyncio.run(main())
    assert sums() == (1, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_forked_children_leave_the_parents_connection_alone(url, org, sql):
    role = urlsplit(url).username
    Ledger.create(url, [org]).close()
    named = f"{url}{'&' if '?' in url else '?'}application_name={role}"
    connections = f"SELECT pid FROM pg_stat_activity WHERE application_name = '{role}'"
    line = [sys.executable, "-c", FORKS, named]
    with Popen(line, stdin=PIPE, stdout=PIPE, text=True) as parent:
        parent.stdout.readline()
        [before] = sql(connections)
        print(file=parent.stdin, flush=True)
        parent.stdout.readline()
        assert before in sql(connections)
        print(file=parent.stdin, flush=True)
    assert parent.returncode == 0
    with Ledger.open(url) as ledger:
        assert [event.details["name"] for event in ledger.events(2)] == ["child", "parent"]
