"""What the clients' adapters share: signing, one key for a call and its retries, and denials."""

import hashlib
import json
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._context import scopes
from ._decision import PublicView
from ._mandate import Mandate
from ._values import simpler

_MOST_REMEMBERED = 1024


class RemoteDenied(Exception):
    """A gate in another process did not run the call. It gives out only the `public` view."""

    def __init__(self, public: PublicView) -> None:
        super().__init__(public)
        self.public = public


@dataclass
class Sending:
    """One try of a call. Unless it `is_over`, its key is kept for the same call made again."""

    envelope: dict[str, Any] | None
    keep_key: Callable[[], None] = lambda: None
    is_retry: bool = False
    is_over: bool = False

    def raise_if_denied(self, view: object) -> None:
        match view:
            case {
                "id": str(id),
                "effect": "deny" | "approval_required" as effect,
                "code": str(code),
                "message": str(message),
                **others,
            }:
                # A first try that is denied has bound its key to nothing.
                is_unused = effect == "deny" and not self.is_retry
                self.is_over = is_unused or code == "already_executed"
                retry_at = others.get("retry_at")
                retry_at = retry_at if isinstance(retry_at, int) else None
                raise RemoteDenied(PublicView(id, effect, code, message, retry_at))


class Signer:
    def __init__(self, audience: str) -> None:
        self._audience = audience
        # For each key that is waiting for a retry, its call's digest; oldest first.
        self._unfinished: dict[str, bytes] = {}
        self._lock = threading.Lock()

    @contextmanager
    def sending(self, action: str, args: Mapping[str, Any]) -> Iterator[Sending]:
        sending = self._sign(action, args)
        try:
            yield sending
        finally:
            if not sending.is_over:
                sending.keep_key()

    def _sign(self, action: str, args: Mapping[str, Any]) -> Sending:
        """With no mandate, it is for the gate to deny the call, or to observe it."""
        mandate, options = Mandate.current(), scopes.current().options
        if mandate is None:
            return Sending(None)
        if "idempotency_key" in options:
            return Sending(mandate.envelope(action, args, audience=self._audience))
        call = (mandate.id, options.get("purpose"), action, args)
        kept = self._take(call)
        key = kept or secrets.token_hex(16)
        envelope = mandate.envelope(action, args, audience=self._audience, idempotency_key=key)
        return Sending(envelope, lambda: self._keep(key, call), is_retry=bool(kept))

    def _take(self, call: object) -> str | None:
        if not self._unfinished:
            return None
        digest = _digest(call)
        with self._lock:
            for key, unfinished in self._unfinished.items():
                if unfinished == digest:
                    del self._unfinished[key]
                    return key
        return None

    def _keep(self, key: str, call: object) -> None:
        digest = _digest(call)
        with self._lock:
            self._unfinished[key] = digest
            if len(self._unfinished) > _MOST_REMEMBERED:
                del self._unfinished[next(iter(self._unfinished))]


def _digest(call: object) -> bytes:
    return hashlib.sha256(json.dumps(call, sort_keys=True, default=simpler).encode()).digest()
