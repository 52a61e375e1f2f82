"""A ring that DMA fills from a peripheral for ever, without the processor."""

import rp2
import uctypes
from micropython import const

from rigfw.memory import DMA_RING_BITS, DMA_RING_SIZE, Buffers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TRANSFERS = const(0x8000000)
_COUNT_REGISTER = const(2)


class DmaRing:
    """`counter` runs down by one for each transfer, from 0, modulo 2**27.

    When a channel has used up its transfers it stops. So it then starts a second one, whose only
    job is to start it again.
    """

    def __init__(self, buffers: Buffers, number: int, source: int, request: int, size: int) -> None:
        """`number` is that of the ring in `buffers`. Each transfer has 2**`size` bytes."""
        address = uctypes.addressof(buffers.dma_words)
        start = (address // DMA_RING_SIZE + 1 + number) * DMA_RING_SIZE
        self.ring = uctypes.bytearray_at(start, DMA_RING_SIZE)
        filler: Any = rp2.DMA()
        starter: Any = rp2.DMA()
        self._channels = filler, starter
        self._scratch = bytearray(4)
        self.counter = filler.registers[_COUNT_REGISTER:]
        control = starter.pack_ctrl(inc_read=False, inc_write=False, chain_to=filler.channel)
        starter.config(read=self._scratch, write=self._scratch, count=1, ctrl=control)
        control = filler.pack_ctrl(
            size=size,
            inc_read=False,
            ring_sel=True,
            ring_size=DMA_RING_BITS,
            treq_sel=request,
            chain_to=starter.channel,
        )
        filler.config(read=source, write=start, count=_TRANSFERS, ctrl=control, trigger=True)

    def close(self) -> None:
        """Frees both channels."""
        for channel in self._channels:
            channel.ctrl = 0  # so that aborting one does not start the other
        for channel in self._channels:
            channel.active(0)
            channel.close()
