"""Each builds some of a session's tables from its entries."""
