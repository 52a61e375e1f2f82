"""The conversation with the host: bytes, frames, streams and messages."""
