"""What leaves looprig: CSV, BIDS, and redacted copies."""
