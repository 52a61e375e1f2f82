"""The parts that use the hardware of the RP2040 and the RP2350 directly."""
