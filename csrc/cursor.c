/* A cursor in a rectangular field, moved by presses or by a stick. */
#include "cursor.h"

#include <math.h>

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

void lr_cursor_place(lr_cursor *cursor, double x, double y)
{
    cursor->unclamped = (lr_point){x, y};
    cursor->at.x = clamp(x, cursor->low.x, cursor->high.x);
    cursor->at.y = clamp(y, cursor->low.y, cursor->high.y);
}

void lr_cursor_step(lr_cursor *cursor, double angle_rad, double length, bool simultaneous)
{
    lr_point from = simultaneous ? cursor->unclamped : cursor->at;
    lr_cursor_place(cursor, from.x + length * cos(angle_rad), from.y + length * sin(angle_rad));
}

void lr_cursor_follow(lr_cursor *cursor, double x, double y, double scale, double rotation_rad)
{
    double cosine = scale * cos(rotation_rad), sine = scale * sin(rotation_rad);
    lr_cursor_place(cursor, cosine * x - sine * y, sine * x + cosine * y);
}

void lr_cursor_drive(lr_cursor *cursor, double x, double y, double speed, double duration_s)
{
    double reach = speed * duration_s;
    lr_cursor_place(cursor, cursor->at.x + reach * x, cursor->at.y + reach * y);
}

/* From -1 to 1. Each side of the centre has its own scale. */
static double axis(double counts, double low, double centre, double high)
{
    return clamp((counts - centre) / (counts < centre ? centre - low : high - centre), -1, 1);
}

static lr_point deflection(const lr_calibration *calibration, double x_counts, double y_counts)
{
    lr_point low = calibration->low, centre = calibration->centre, high = calibration->high;
    double dead_zone = calibration->dead_zone;
    double x = axis(x_counts, low.x, centre.x, high.x);
    double y = axis(y_counts, low.y, centre.y, high.y);
    double radius = hypot(x, y);
    if (radius <= dead_zone)
        return (lr_point){0, 0};
    /* Rescaled, so that the deflection grows from 0 at the dead zone's rim. */
    double shrink = fmin(1, (radius - dead_zone) / (1 - dead_zone) / radius);
    return (lr_point){x * shrink, y * shrink};
}

void lr_deflections(const lr_calibration *calibration, const double *x_counts,
                    const double *y_counts, size_t count, lr_point *deflections)
{
    for (size_t n = 0; n < count; n++)
        deflections[n] = deflection(calibration, x_counts[n], y_counts[n]);
}
