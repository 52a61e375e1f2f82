/* Chooses the next frame for the host, and writes it. */
#pragma once
#include "../device.h"

/* Writes one piece of a frame at most. Returns true if there may be more to do. */
bool lr_talk(lr_device *device);
