"""Messages to frames and back."""

from typing import get_args

from looprig.core.frames import seal
from looprig.wire.messages import HEADER_SIZE, VERSION, DeviceMessage, Header, HostMessage

_DEVICE_MESSAGES: dict[int, type[DeviceMessage]] = {
    message.TYPE: message for message in get_args(DeviceMessage)
}


class ProtocolError(Exception):
    """The device's frames are intact, but this host cannot work with what they say."""


def encode(message: HostMessage | DeviceMessage, boot: int = 0, frame: int = 0) -> bytes:
    """A message as the bytes that go on the wire."""
    return seal(Header.LAYOUT.pack(VERSION, message.TYPE, boot, frame) + message.pack())


def decode(body: bytes) -> tuple[int, int, DeviceMessage] | None:
    """The boot, the frame number and the message; None for a frame that is to be ignored."""
    version, message_type, boot, frame = Header.LAYOUT.unpack_from(body)
    if version != VERSION:
        raise ProtocolError(
            f"it speaks protocol version {version} and this looprig speaks {VERSION}; "
            "deploy the firmware again"
        )
    message = _DEVICE_MESSAGES.get(message_type)
    if message is None or len(body) < HEADER_SIZE + message.LAYOUT.size:
        return None
    return boot, frame, message.unpack(body, HEADER_SIZE)
