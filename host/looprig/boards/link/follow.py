"""Opens a session on boards outside any experiment, as to watch or to calibrate them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from looprig.boards.link.connection import Connection
from looprig.boards.link.transport import open_port
from looprig.errors import InputError
from looprig.system.clock import now_ns
from looprig.wire.link import Phase
from looprig.wire.news import News

_PATIENCE_S = 6


@asynccontextmanager
async def following(
    port: str, stick_hz: int, on_news: Callable[[News], None]
) -> AsyncIterator[Connection]:
    """Enters once inputs flow, and leaves once all that happened meanwhile has been told."""
    await asyncio.to_thread(lambda: open_port(port).close())  # for its clearer errors
    connection = Connection([port], None, stick_hz, on_news)
    maintaining = asyncio.create_task(connection.maintain())
    try:
        give_up_ns = now_ns() + _PATIENCE_S * 10**9
        while connection.link.phase is not Phase.OPEN:
            if maintaining.done():
                maintaining.result()
            if now_ns() > give_up_ns:
                raise InputError(f"nothing answers on {port}; run `looprig device deploy` on it")
            await asyncio.sleep(0.005)
        yield connection
    finally:
        await connection.finish(now_ns())
        await maintaining
