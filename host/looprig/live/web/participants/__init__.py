"""The host's side of the participants' pages."""
