"""Which `with mandate:` block the running code is in.

A context variable alone cannot say: a generator shares its caller's context, so its block would
stay open around the caller at every `yield`. Such a block belongs to the generator's frame.
"""

from __future__ import annotations

import sys
from contextvars import ContextVar
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._mandate import Mandate

_YIELDS = CO_GENERATOR | CO_ASYNC_GENERATOR
_MANAGER_METHODS = frozenset({"__enter__", "__exit__", "__aenter__", "__aexit__"})
# These run a generator as a context manager, so it means to hand its mandate to the caller.
_MANAGER_MODULES = frozenset(
    {"contextlib", "_pytest.fixtures", "pytest_asyncio.plugin", "anyio.pytest_plugin"}
)


class Block:
    """One `with`. As a context manager, it is a guard's own."""

    __slots__ = ("cure", "frame", "inside", "mandate")

    def __init__(self, mandate: Mandate | None, cure: str = "") -> None:
        self.mandate, self.cure = mandate, cure
        self.frame: FrameType | None = None
        self.inside: Block | None = None

    def __enter__(self) -> None:
        self.inside = _running()[0] if _by_generator else None
        _blocks.set((*_blocks.get(), self))

    def __exit__(self, *exception: object) -> None:
        # An abandoned coroutine is closed in whatever context collects it, which must not change.
        blocks = _blocks.get()
        if self in blocks:
            _blocks.set(blocks[: blocks.index(self)])


class _GeneratorBlock(Block):
    __slots__ = ("generators", "token")

    def __init__(self, mandate: Mandate, generators: list[FrameType]) -> None:
        super().__init__(mandate)
        self.generators, self.token = generators, _probe.set(None)

    def began_in_this_context(self) -> bool:
        """False in a copy, such as a task's. Only a token can tell the two apart."""
        try:
            _probe.reset(self.token)
        except (ValueError, RuntimeError):
            return False
        self.token = _probe.set(None)
        return True


_NONE = Block(None, "No mandate was entered: make the call inside `with mandate:`.")
_UNCLEAR = Block(
    None,
    "This task or thread began after a generator entered `with mandate:`, so whose it is cannot "
    "be told: enter the mandate in the task itself, or end the generator's block before it yields.",
)
_blocks: ContextVar[tuple[Block, ...]] = ContextVar("mandat.blocks", default=())
_probe: ContextVar[None] = ContextVar("mandat.probe")
_by_generator: dict[FrameType, list[_GeneratorBlock]] = {}


def current() -> Block:
    blocks = _blocks.get()
    running, is_across_a_loop = _running() if _by_generator else (None, False)
    for block in reversed(blocks):
        if block is running:
            return block
        if not isinstance(block, _GeneratorBlock):
            if running is None or block.inside is running:
                return block
            break
        if running is None and not block.began_in_this_context():
            return _UNCLEAR
    return _UNCLEAR if is_across_a_loop else running or _NONE


def enter(mandate: Mandate, frame: FrameType) -> None:
    generators, is_handed_on = _generators(frame)
    if is_handed_on:
        block = Block(mandate)
    else:
        block = _GeneratorBlock(mandate, generators)
        for generator in generators:
            _by_generator.setdefault(generator, []).append(block)
        _forget_ended()
    block.frame = frame
    block.__enter__()


def leave(mandate: Mandate, frame: FrameType, is_closing: bool) -> None:
    if _by_generator and _leave_in_generator(mandate, frame):
        # The collector may close a generator in the middle of a `ContextVar.set`, and before
        # Python 3.12 a second one then corrupts memory.
        if not is_closing:
            _forget_ended()
        return
    flags = frame.f_code.co_flags
    blocks = _blocks.get()
    for block in reversed(blocks):
        if block.mandate is not mandate or block.frame is None or type(block) is not Block:
            continue
        if block.frame is frame and not flags & _YIELDS:
            block.__exit__()
        elif block.frame is frame or not flags & (_YIELDS | CO_COROUTINE):
            # A context manager or an ExitStack can end out of turn, inside a later block.
            _blocks.set(tuple(each for each in blocks if each is not block))
        else:
            continue
        block.frame = None
        return


def _leave_in_generator(mandate: Mandate, frame: FrameType) -> bool:
    held = [each for key in _generators(frame)[0] for each in reversed(_by_generator.get(key, ()))]
    block = next((each for each in held if each.mandate is mandate), None)
    if block is None:
        return False
    for generator in block.generators:
        _by_generator[generator].remove(block)
        if not _by_generator[generator]:
            del _by_generator[generator]
    block.frame, block.inside, block.generators = None, None, []
    return True


def _forget_ended() -> None:
    """Drops the generators' blocks that began here and have ended, here or elsewhere."""
    _blocks.set(tuple(block for block in _blocks.get() if not _has_ended_here(block)))


def _has_ended_here(block: Block) -> bool:
    return (
        isinstance(block, _GeneratorBlock)
        and not block.generators
        and block.began_in_this_context()
    )


def _generators(frame: FrameType | None) -> tuple[list[FrameType], bool]:
    """The generators from `frame` to the `with` that it serves, and whether all are managers."""
    generators = []
    while frame is not None:
        if frame.f_code.co_flags & _YIELDS:
            generators.append(frame)
            if not _is_in_manager_module(frame.f_back):
                return generators, False
        elif frame.f_code.co_name not in _MANAGER_METHODS and not _is_in_manager_module(frame):
            break
        frame = frame.f_back
    return generators, True


def _is_in_manager_module(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_globals.get("__name__") in _MANAGER_MODULES


def _running() -> tuple[Block | None, bool]:
    """The innermost block of a generator on the stack, and whether an event loop lies between."""
    frame: FrameType | None = sys._getframe()
    in_coroutine = False
    while frame is not None:
        flags = frame.f_code.co_flags
        if flags & _YIELDS and (held := _by_generator.get(frame)):
            return held[-1], in_coroutine and not flags & CO_ASYNC_GENERATOR
        in_coroutine = in_coroutine or bool(flags & CO_COROUTINE)
        frame = frame.f_back
    return None, False
