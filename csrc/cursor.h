/* A cursor in a rectangular field, moved by presses or by a stick. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double x, y;
} lr_point;

typedef struct {
    lr_point at;
    lr_point unclamped;
    lr_point low, high; /* corners of the field */
} lr_cursor;

/* In raw counts, but for the dead zone, which is a share of the full deflection. */
typedef struct {
    lr_point low, centre, high;
    double dead_zone;
} lr_calibration;

/* Puts the cursor at a point, clamped to the field. */
void lr_cursor_place(lr_cursor *cursor, double x, double y);

/* A step that is `simultaneous` with the one before adds to it as a vector, even beyond a wall. */
void lr_cursor_step(lr_cursor *cursor, double angle_rad, double length, bool simultaneous);

/* Position control: the cursor is at the deflection, scaled and turned counter-clockwise. */
void lr_cursor_follow(lr_cursor *cursor, double x, double y, double scale, double rotation_rad);

/* Velocity control: the deflection, held for `duration_s`, drives the cursor at up to `speed`. */
void lr_cursor_drive(lr_cursor *cursor, double x, double y, double speed, double duration_s);

/* Counts to a deflection of -1 to 1 on each axis. The dead zone is round, so it bends no angle. */
void lr_deflections(const lr_calibration *calibration, const double *x_counts,
                    const double *y_counts, size_t count, lr_point *deflections);
