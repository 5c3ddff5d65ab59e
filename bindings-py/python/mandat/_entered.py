"""Which `with mandate:` the running code is in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._blocks import Blocks

if TYPE_CHECKING:
    from ._mandate import Mandate


@dataclass(frozen=True)
class Nobody:
    """In place of a mandate. The `cure` is for the developer."""

    cure: str = ""


mandates: Blocks[Mandate | Nobody] = Blocks(
    "mandat.mandates",
    outside=Nobody("No mandate was entered: make the call inside `with mandate:`."),
    unclear=Nobody(
        "This task or thread began after a generator entered `with mandate:`, so whose it is "
        "cannot be told: enter the mandate in the task itself, or end the generator's block before "
        "it yields."
    ),
)
