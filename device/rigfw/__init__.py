"""The looprig firmware. Once it runs, it allocates nothing and keeps every integer below 2**30.

MicroPython puts the frame of a function with many variables on the heap, unless it is compiled.
tests/device/test_locked_heap.py finds such a function.

What an edge or a command waits for is compiled by viper. There, reading an attribute takes 2 µs
and reading an array 0.1, so such classes keep their numbers in an array, with a name for each
place. Viper has no annotation for None, so its procedures are marked as returning an object.
"""

VERSION = "0.1.0"
