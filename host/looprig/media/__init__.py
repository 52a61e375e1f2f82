"""The pictures and sounds of a session: finding, checking and keeping them."""
