/* Obeys the host's frames. */
#pragma once
#include "../device.h"

/* Reads some bytes, and obeys one frame at most. Returns true if there is more to do. */
bool lr_listen(lr_device *device);
