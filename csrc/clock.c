/* Bounds on the offset between a device's clock and the host's.
 *
 * Each probe confines the offset to an interval. That is carried to the next probe, widening by
 * what is not known of the drift, and cut by the new one. The estimate is its middle, and the
 * error its half-width.
 */
#include "clock.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static const double WANDER_PER_NS = 1e-6 / 1e9; /* of drift; a warming crystal's is far less */
static const double SLACK = 30e-6; /* for small steps in drift, as when NTP trims the host's clock */
static const double FARTHEST_NS = 2.5e18; /* eighty years */
/* In probes: young anchors pin the drift first, and old ones best. */
static const size_t ANCHOR_AGES[] = {10, 60, LR_FIXES_KEPT};

/* What a fix says of the offset at another time. The error grows with the distance. */
static lr_estimate carried(const lr_fix *fix, int64_t device_ns)
{
    double elapsed = (double)(device_ns - fix->device_ns), span = fabs(elapsed);
    double drift_range = fix->high_drift - fix->low_drift + 2 * SLACK + WANDER_PER_NS * span;
    return (lr_estimate){
        (fix->low_ns + fix->high_ns + (fix->low_drift + fix->high_drift) * elapsed) / 2,
        (fix->high_ns - fix->low_ns + drift_range * span) / 2,
    };
}

/* Narrows a fix to what another of the same time allows too, unless they contradict each other. */
static bool intersect(lr_fix *fix, lr_fix other)
{
    other.low_ns = fmax(fix->low_ns, other.low_ns);
    other.high_ns = fmin(fix->high_ns, other.high_ns);
    other.low_drift = fmax(fix->low_drift, other.low_drift);
    other.high_drift = fmin(fix->high_drift, other.high_drift);
    bool agree = other.low_ns <= other.high_ns && other.low_drift <= other.high_drift;
    if (agree)
        *fix = other;
    return agree;
}

/* Narrows a measurement by the `count` fixes that lead up to it. `last` is the nearest of them, and
 * `stride` is 1 if the others lie before it in memory, and -1 if after. Returns false if they
 * contradict the measurement. */
static bool narrow(lr_fix *measured, const lr_fix *last, ptrdiff_t stride, size_t count)
{
    int64_t now_ns = measured->device_ns;
    lr_estimate known = carried(last, now_ns);
    double wander = WANDER_PER_NS * fabs((double)(now_ns - last->device_ns));
    lr_fix fix = {
        now_ns,
        fmax(known.offset_ns - known.error_ns, measured->low_ns),
        fmin(known.offset_ns + known.error_ns, measured->high_ns),
        last->low_drift - wander,
        last->high_drift + wander,
    };
    /* The change of the offset since an older fix, the anchor, bounds the drift. */
    for (size_t i = 0; i < sizeof ANCHOR_AGES / sizeof *ANCHOR_AGES; i++) {
        size_t age = ANCHOR_AGES[i] < count ? ANCHOR_AGES[i] : count;
        const lr_fix *anchor = last - stride * (ptrdiff_t)(age - 1);
        double elapsed = (double)(now_ns - anchor->device_ns);
        if (elapsed == 0)
            continue;
        double one = (fix.low_ns - anchor->high_ns) / elapsed;
        double other = (fix.high_ns - anchor->low_ns) / elapsed;
        double margin = SLACK + WANDER_PER_NS * fabs(elapsed) / 2;
        fix.low_drift = fmax(fix.low_drift, fmin(one, other) - margin);
        fix.high_drift = fmin(fix.high_drift, fmax(one, other) + margin);
    }
    return intersect(measured, fix);
}

/* A contradiction means that a clock has jumped, and what was known before is void. */
size_t lr_clock_extend(lr_fix *run, size_t count, lr_fix measured)
{
    const lr_fix *last = count ? &run[count - 1] : NULL;
    if (!last || measured.device_ns < last->device_ns || !narrow(&measured, last, 1, count))
        count = 0;
    if (count == LR_FIXES_KEPT) {
        count--;
        memmove(run, run + 1, count * sizeof *run);
    }
    run[count] = measured;
    return count + 1;
}

void lr_clock_refit(lr_fix *fixes, lr_fix *spare, size_t count)
{
    /* Backwards, each fix is narrowed by those after it. `run` counts the ones that agree. */
    memcpy(spare, fixes, count * sizeof *fixes);
    size_t run = 0;
    for (size_t left = count; left > 0; left--) {
        lr_fix *fix = &spare[left - 1];
        if (run && !narrow(fix, fix + 1, -1, run))
            run = 0;
        run++;
    }

    /* Forwards, by those before it. The result is what both directions allow. */
    lr_fix forwards[LR_FIXES_KEPT];
    run = 0;
    for (size_t i = 0; i < count; i++) {
        run = lr_clock_extend(forwards, run, fixes[i]);
        if (intersect(&spare[i], forwards[run - 1]))
            fixes[i] = spare[i];
    }
}

lr_estimate lr_clock_estimate(const lr_fix *fixes, size_t count, int64_t device_ns)
{
    const lr_fix *before = fixes, *after = &fixes[count - 1];
    if (device_ns >= after->device_ns)
        return carried(after, device_ns);
    if (device_ns <= before->device_ns)
        return carried(before, device_ns);
    while (after - before > 1) {
        const lr_fix *middle = before + (after - before) / 2;
        if (middle->device_ns <= device_ns)
            before = middle;
        else
            after = middle;
    }
    /* The estimate lies on the line between the two fixes, and the bound is what both allow. */
    double share =
        (double)(device_ns - before->device_ns) / (double)(after->device_ns - before->device_ns);
    double start = (before->low_ns + before->high_ns) / 2;
    double end = (after->low_ns + after->high_ns) / 2;
    double offset_ns = start + share * (end - start);

    lr_estimate early = carried(before, device_ns), late = carried(after, device_ns);
    double lows[] = {early.offset_ns - early.error_ns, late.offset_ns - late.error_ns};
    double highs[] = {early.offset_ns + early.error_ns, late.offset_ns + late.error_ns};
    double low = fmax(lows[0], lows[1]), high = fmin(highs[0], highs[1]);
    if (low > high) { /* a clock jumped between the two, so either may hold */
        low = fmin(lows[0], lows[1]);
        high = fmax(highs[0], highs[1]);
    }
    return (lr_estimate){offset_ns, fmax(offset_ns - low, high - offset_ns)};
}

/* Far beyond any true time, but so that a sum of three such numbers cannot overflow. */
static int64_t bounded(double value)
{
    return (int64_t)fmax(-FARTHEST_NS, fmin(value, FARTHEST_NS));
}

lr_time lr_clock_time(const lr_mapping *mapping, int64_t device_us)
{
    int64_t most_us = (int64_t)(FARTHEST_NS / 1000);
    if (device_us > most_us || device_us < -most_us)
        device_us = most_us;
    int64_t device_ns = 1000 * device_us;
    lr_estimate estimate = lr_clock_estimate(mapping->fixes, mapping->count, device_ns);
    return (lr_time){
        mapping->origin_ns + device_ns + bounded(estimate.offset_ns),
        bounded(estimate.error_ns) + mapping->own_error_ns,
    };
}

void lr_clock_times(const lr_mapping *mapping, const int64_t *stamps_us, size_t count,
                    int64_t *times_ns, int64_t *errors_ns)
{
    for (size_t n = 0; n < count; n++) {
        lr_time time = lr_clock_time(mapping, stamps_us[n]);
        times_ns[n] = time.time_ns;
        errors_ns[n] = time.error_ns;
    }
}

int64_t lr_clock_latest_stamp_before(const lr_mapping *mapping, int64_t time_ns)
{
    int64_t since_origin_ns = time_ns - mapping->origin_ns;
    int64_t guess_ns = since_origin_ns - bounded(round(mapping->fixes[mapping->count - 1].high_ns));
    lr_estimate estimate = lr_clock_estimate(mapping->fixes, mapping->count, guess_ns);
    int64_t device_ns = since_origin_ns - bounded(round(estimate.offset_ns + estimate.error_ns));
    return device_ns >= 1000 ? device_ns / 1000 - 1 : 0;
}
