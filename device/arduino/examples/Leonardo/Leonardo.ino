// The NeuronGame's eight buttons, on pins of a Leonardo that can interrupt. Each closes to ground.
#include <Looprig.h>

void setup() {
  Looprig.buttons({0, 1, 2, 3, 7, 8, 9, 10});
  Looprig.output("ttl", 12, HIGH, 100, 0.5);  // pulses of up to 100 ms, half of the time at most
  Looprig.begin();
}

void loop() {}
