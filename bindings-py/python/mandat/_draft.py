"""Drafts and mappings as people keep them: in a dict, in JSON text or in a file."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ._bridge import ask, text_or_value
from ._errors import failure
from ._native import Json
from ._terms import Terms

if TYPE_CHECKING:
    from typing_extensions import Unpack

Source = Mapping[str, object] | str | bytes | os.PathLike[str]
EMPTY: Source = MappingProxyType({})


def lint(draft: Source = EMPTY, /, **terms: "Unpack[Terms]") -> dict[str, Any]:
    """Checks a draft without signing it, and returns it in its normal form."""
    normal: dict[str, Any] = ask({"op": "lint", "terms": terms}, read(draft))
    return normal


def read(source: Source) -> bytes | Json:
    """The body for a source. A str is JSON text if it starts with "{", and otherwise a path."""
    if isinstance(source, os.PathLike) or (isinstance(source, str) and not _is_json(source)):
        return read_file(source)
    return text_or_value(source)


def read_file(path: str | os.PathLike[str]) -> bytes | Json:
    try:
        with open(path, "rb") as file:
            return text_or_value(file.read())
    except OSError as error:
        raise failure("FILE_UNAVAILABLE", f'"{error.filename}": {error.strerror}') from None


def is_subject(text: str) -> bool:
    # A file's name taken for a subject would give the child all that its parent has.
    return not (_is_json(text) or text.lower().endswith(".json"))


def _is_json(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{")
