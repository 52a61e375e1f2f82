"""When stimuli really came, and how long after them each response did."""
