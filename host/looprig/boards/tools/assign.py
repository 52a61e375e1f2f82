"""Learns which controller is whose: the order in which their buttons are pressed."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial

from looprig.boards.link.discovery import ports_of
from looprig.boards.link.follow import following
from looprig.errors import InputError
from looprig.wire.news import InputEdge, News


@dataclass(frozen=True)
class Assignment:
    """The button that was pressed for a label."""

    label: str
    board_id: str
    port: str
    button: int


async def assign(
    ports: Sequence[str], seats: int | None, tell: Callable[[str], None]
) -> list[Assignment]:
    """Without a number of seats, each of several boards is one, and a single board is a hub."""
    presses: asyncio.Queue[tuple[str, int]] = asyncio.Queue()

    def take(port: str, news: News) -> None:
        if isinstance(news, InputEdge) and news.value and news.input.startswith("button"):
            presses.put_nowait((port, int(news.input.removeprefix("button"))))

    async with AsyncExitStack() as stack:
        ids: dict[str, str] = {}
        buttons = 0
        for port in ports:
            connection = await stack.enter_async_context(following(port, 0, partial(take, port)))
            description = connection.link.description
            assert description
            ids[port] = description.id
            buttons += sum(name.startswith("button") for name in description.inputs)
        seats = seats or (len(ports) if len(ports) > 1 else buttons)
        if not 0 < seats <= buttons:
            raise InputError(
                f"the boards have {buttons} buttons; plug more in, or give fewer --seats"
            )
        one_each = seats == len(ports)

        assigned: list[Assignment] = []
        labels: dict[str, str] = {}
        tell(f"{seats} seats. Press the button of seat 0.")
        while len(assigned) < seats:
            port, button = await presses.get()
            if any(
                taken.port == port and (one_each or taken.button == button) for taken in assigned
            ):
                continue
            label = labels.setdefault(port, f"pad{len(labels)}")
            assigned.append(Assignment(label, ids[port], port, button))
            then = f" Now seat {len(assigned)}." if len(assigned) < seats else ""
            tell(f"That is button {button} of {ids[port]}: label it {label}.{then}")
    return assigned


def seat_table(assigned: Sequence[Assignment]) -> str:
    """The part of an experiment file that names these boards and seats."""
    lines: list[str] = []
    for board in {taken.label: taken for taken in assigned}.values():
        lines += [f"[boards.{board.label}]", f'id = "{board.board_id}"']
        if not ports_of(board.board_id):
            lines.append(f"port = {json.dumps(board.port, ensure_ascii=False)}")
        lines.append("")
    for seat in assigned:
        lines += ["[[seats]]", f'board = "{seat.label}"', f"button = {seat.button}", ""]
    return "\n".join(lines)
