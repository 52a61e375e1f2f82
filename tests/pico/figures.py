import numpy as np


def figures(name, values_us):
    """Prints them, for docs/timing.md. Returns the median, p99 and the worst."""
    p50, p99, most = np.percentile(values_us, [50, 99, 100])
    print(f"{name}: median {p50:.1f}, p99 {p99:.1f}, worst {most:.1f} µs, of {len(values_us)}")
    return p50, p99, most
