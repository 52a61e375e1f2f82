/* Takes what a sketch declares. Looprig.h says what each value means. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void lr_sketch_input(const char *name, uint8_t pin, bool is_active_high, int32_t quiet_us,
                     uint16_t min_width_us, uint16_t most_edges_per_s);
void lr_sketch_output(const char *name, const uint8_t *pins, uint8_t count, bool is_active_high,
                      int32_t longest_us, int32_t duty_percent, bool is_valve);
void lr_sketch_stick(uint8_t x_pin, uint8_t y_pin, bool invert_x, bool invert_y);
void lr_sketch_channel(const char *name, uint8_t pin, const char *unit, float low, float high);
void lr_sketch_channel_rate(uint16_t hz);
void lr_sketch_label(const char *profile, const char *build);
void lr_sketch_begin(uint32_t baud);

#ifdef __cplusplus
}
#endif
