"""What participants read, in their language. Each catalogue is a gettext file."""
