"""The hardware of a live session: boards, outputs, valves and LSL."""
