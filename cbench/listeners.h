/* Subscribers in which no Python runs between a message's arrival and its time. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t time_ns;
    char start[120]; /* of an MQTT message's payload */
} lr_arrival;

typedef struct {
    lr_arrival *arrivals;
    size_t room, count;
} lr_log;

/* The first fields of libmosquitto's struct mosquitto_message. */
typedef struct {
    int id;
    char *topic, *payload;
    int size;
} lr_mqtt_message;

/* A message callback for libmosquitto, whose user data are the log. */
void lr_note_message(void *client, lr_log *log, const lr_mqtt_message *message);

/* liblsl's lsl_pull_sample_i. */
typedef double (*lr_pull)(void *inlet, int32_t *sample, int32_t size, double timeout_s,
                          int32_t *error);

/* Notes the samples of an LSL inlet with one channel, until the log is full or the stream is lost. */
void lr_note_samples(lr_pull pull, void *inlet, lr_log *log);
