import asyncio
import functools
import itertools
import os
import secrets
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import mandat


@pytest.fixture
def org():
    return mandat.Key.generate()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.db"


@pytest.fixture(scope="session")
def server(command):
    """The URL of a role that may create others, in a database that has the tables."""
    url = os.environ.get("MANDAT_TEST_POSTGRES")
    if not url or not shutil.which("psql"):
        pytest.skip("PostgreSQL needs psql, and MANDAT_TEST_POSTGRES as `cargo xtask test` sets it")
    subprocess.run([command, "ledger", "migrate", "--ledger", url], check=True)
    return url


@pytest.fixture
def sql(server):
    line = ["psql", "-XqAt", "-d", server, "-c"]
    return lambda statements: subprocess.check_output([*line, statements], text=True).split()


@pytest.fixture
def url(server, sql):
    """Of a new role, which has no ledger yet."""
    role = f"mandat_py_{secrets.token_hex(8)}"
    # Two grants on one table at once would fail.
    sql(f"""SELECT pg_advisory_xact_lock(0);
        CREATE ROLE {role} LOGIN PASSWORD '{role}_secret'; SELECT mandat.admit('{role}')""")
    return f"postgres://{role}:{role}_secret@{server.rpartition('@')[2]}"


@pytest.fixture
def place(request, ledger, path):
    """Where another process finds the ledger."""
    return path if path.exists() else request.getfixturevalue("url")


@pytest.fixture(params=["memory", "file"])
def ledger(request, org, path):
    if request.param == "memory":
        return mandat.Ledger.memory(roots=[org])
    if request.param == "postgres":
        return mandat.Ledger.create(request.getfixturevalue("url"), roots=[org])
    return mandat.Ledger.create(path, roots=[org])


@pytest.fixture
def issue(ledger, org):
    def issue(**terms):
        usual = {"subject": "agent:payer", "sponsor": "team:finance", "ttl": "1h"}
        money = {"actions": ["pay"], "currency": "EUR", "max_budget": 100}
        return ledger.issue(org, **usual | money | terms)

    return issue


@pytest.fixture
def payer(issue):
    return issue()


@pytest.fixture
def guard(ledger):
    """Guards a tool that costs its `euros`."""
    return lambda **options: ledger.guard("pay", amount="{euros}", currency="EUR", **options)


@pytest.fixture
def pay(guard):
    return guard(repeatable=True)(lambda euros, details=None: details)


@pytest.fixture(params=["sync", "async"])
def guarded(request):
    """Puts a guard on a plain function, as it is or made async. The result is called plainly."""

    def guarded(guard, function):
        if request.param == "sync":
            return guard(function)

        @guard
        @functools.wraps(function)
        async def tool(*args, **kwargs):
            return function(*args, **kwargs)

        return lambda *args, **kwargs: asyncio.run(tool(*args, **kwargs))

    return guarded


@pytest.fixture
def hang():
    """A function that returns only once the test is over."""
    over = threading.Event()
    yield lambda: over.wait()
    over.set()


@pytest.fixture
def activate(ledger, org):
    """Makes a bundle with these fields the policy."""
    versions = itertools.count(1)

    def activate(**bundle):
        signed = mandat.sign_bundle({"version": next(versions), **bundle}, org)
        return ledger.activate_policy(signed, acknowledge=ledger.diff_policy(signed).acknowledge)

    return activate


@pytest.fixture
def sums(payer):
    """What the payer has spent, and has reserved."""
    return lambda: (payer.balance().budget.spent, payer.balance().budget.reserved)


@pytest.fixture
def signed(payer):
    """Makes the call that a gate hands the ledger."""

    def signed(euros=10, mandate=payer, **options):
        args = {"euros": euros}
        return {
            "chain": mandate.chain,
            "proof": mandate.prove("pay", args, **options),
            "action": "pay",
            "args": args,
            "facts": {"amount": str(euros), "currency": "EUR"},
        }

    return signed


@pytest.fixture(scope="session")
def command():
    """The script that the wheel installs."""
    return Path(sys.executable).with_name("mandat")


@pytest.fixture
def run_python(tmp_path):
    def run_python(*arguments):
        line = [sys.executable, *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return run_python
