// Four buttons, a stick, a marker and a valve on an Uno. Each button closes its pin to ground.
#include <Looprig.h>

void setup() {
  Looprig.buttons({2, 3, 4, 5});
  Looprig.stick(A0, A1);
  Looprig.output("ttl", 8, HIGH, 100, 0.5);  // pulses of up to 100 ms, half of the time at most
  Looprig.valve("valve", 9, HIGH, 500, 0.5);
  Looprig.begin();
}

void loop() {}
