"""The page of QR codes, which participants may see: it says nothing about who plays a seat."""

import asyncio
from collections.abc import Mapping
from functools import cached_property
from typing import NoReturn

import segno

from looprig.live.component import Inbox
from looprig.live.web.messages import Code, Codes, Connected
from looprig.live.web.server import Link
from looprig.session.machine import Session
from looprig.session.sources import SourceKind

_INTERVAL_S = 0.25


class CodesPage:
    """`urls` are the phones' addresses, by seat."""

    def __init__(self, urls: Mapping[int, str], session: Session, inbox: Inbox) -> None:
        self._urls, self._session, self._inbox = urls, session, inbox

    async def serve(self, link: Link) -> None:
        """Until the page has gone. It has nothing to say."""
        showing = self._inbox.spawn(self._show(link))
        try:
            async for _ in link.texts():
                pass
        finally:
            showing.cancel()

    async def _show(self, link: Link) -> NoReturn:
        await link.send(await asyncio.to_thread(lambda: self._codes))
        while True:
            present = self._session.attendance.present
            kinds = SourceKind.PHONE, SourceKind.DISPLAY
            seats = [int(source.name) for source in present if source.kind in kinds]
            await link.send(Connected(seats))
            await asyncio.sleep(_INTERVAL_S)

    @cached_property
    def _codes(self) -> Codes:
        images = {
            seat: segno.make(url).svg_data_uri(light="#fff") for seat, url in self._urls.items()
        }
        return Codes([Code(seat, url, images[seat]) for seat, url in self._urls.items()])
