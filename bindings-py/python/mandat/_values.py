"""The JSON form of values that are not built in. The native converter calls `simpler`."""

import dataclasses
import sys
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import singledispatch
from pathlib import PurePath
from types import MemberDescriptorType
from typing import Any
from uuid import UUID

# Written out, Decimal("1E+999999999") would take a gigabyte.
_LARGEST_EXPONENT = 1000
_BOOKKEEPING = ("__orig_class__", "__pydantic_")


@singledispatch
def simpler(value: Any) -> object:
    """A str, number, list or dict in place of `value`; or `value` itself, to have it refused."""
    if dataclasses.is_dataclass(type(value)):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _attributes(value) | fields
    return _pydantic(value) if "pydantic" in sys.modules else value


def _attributes(value: object) -> dict[str, Any]:
    """All that an instance holds, since the tool can read more than its fields."""
    slots = {
        name: getattr(value, name)
        for each in type(value).__mro__
        for name, member in vars(each).items()
        if isinstance(member, MemberDescriptorType) and hasattr(value, name)
    }
    held = slots | getattr(value, "__dict__", {})
    return {name: held[name] for name in held if not name.startswith(_BOOKKEEPING)}


def _pydantic(value: Any) -> object:
    import pydantic

    if isinstance(value, pydantic.BaseModel):
        # Not model_dump, which can leave out, mask or rewrite a field that the tool will read.
        fields = _attributes(value) | {n: getattr(value, n) for n in type(value).model_fields}
        # It raises if an extra has a field's name, so that neither hides the other.
        fields = dict(**fields, **value.model_extra or {}, **value.__pydantic_private__ or {})
        is_only_root = isinstance(value, pydantic.RootModel) and len(fields) == 1
        return simpler(fields["root"]) if is_only_root else fields
    if isinstance(value, pydantic.SecretStr):
        return value.get_secret_value()
    return str(value) if isinstance(value, pydantic.AnyUrl) else value


@simpler.register
def _(value: Decimal) -> object:
    is_writable = value.is_finite() and abs(value.adjusted()) <= _LARGEST_EXPONENT
    return format(value, "f") if is_writable else value


@simpler.register
def _(value: timedelta) -> str:
    seconds, microseconds = divmod(abs(value) // timedelta.resolution, 1_000_000)
    sign = "-" if value < timedelta() else ""
    fraction = f".{microseconds:06}" if microseconds else ""
    return f"{sign}PT{seconds}{fraction}S"


simpler.register(date, lambda value: value.isoformat())
simpler.register(time, lambda value: value.isoformat())
simpler.register(Enum, lambda value: simpler(value.value))
simpler.register(UUID, str)
simpler.register(PurePath, str)
simpler.register(Mapping, dict)
simpler.register(list, list)
simpler.register(tuple, list)
# Sorted, so that a set has the same digest in every process.
simpler.register(set, lambda value: sorted(value, key=repr))
simpler.register(frozenset, lambda value: sorted(value, key=repr))
