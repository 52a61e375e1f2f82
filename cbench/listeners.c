/* Subscribers in which no Python runs between a message's arrival and its time. */
#include "listeners.h"

#include <string.h>

#include "host_clock.h"

static const double FOR_EVER_S = 32000000; /* as liblsl writes it */

void lr_note_message(void *client, lr_log *log, const lr_mqtt_message *message) {
    (void)client;
    if (log->count == log->room || message->size <= 0) return;
    lr_arrival *arrival = &log->arrivals[log->count];
    arrival->time_ns = clock_ns();
    size_t size = (size_t)message->size, room = sizeof arrival->start - 1;
    memcpy(arrival->start, message->payload, size < room ? size : room);
    log->count++;
}

void lr_note_samples(lr_pull pull, void *inlet, lr_log *log) {
    int32_t sample, error = 0;
    while (log->count < log->room) {
        pull(inlet, &sample, 1, FOR_EVER_S, &error);
        if (error) return;
        log->arrivals[log->count].time_ns = clock_ns();
        log->count++;
    }
}
