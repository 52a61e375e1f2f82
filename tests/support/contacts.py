"""Edges as real switches and real interference make them. Times are in seconds."""


def bouncing(chance, start_s, edges, within_s):
    """The times of an odd number of edges, the first at the start, at least 2 µs apart."""
    slots = sorted(chance.sample(range(1, round(within_s * 500_000)), edges - 1))
    return [start_s + slot * 2e-6 for slot in (0, *slots)]


def flickering(start_s, seconds, hz):
    """The times of an even number of edges of a square wave."""
    return [start_s + edge / hz / 2 for edge in range(2 * round(seconds * hz))]


def alternating(times_s, input, first=1):
    """As rows of time, input and value."""
    return [(time_s, input, (first + edge) % 2) for edge, time_s in enumerate(times_s)]
