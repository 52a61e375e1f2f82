/* Model players in front of one screen: what they have seen, and when each one decides. */
#pragma once
#include <stddef.h>

#include "../cursor.h"
#include "unit.h"

#define LR_GLIMPSES 1024
#define LR_MOST_PENDING 16

/* The screen at one moment. */
typedef struct {
    int64_t time_ns;
    int batch, trial;
    bool playing;
    lr_point cursor, target;
    lr_point travelled; /* the sum of all moves, without the jumps between trials */
    double approached;  /* and of what they took off the distance to the target */
    int serial;         /* counts the trials begun */
} lr_glimpse;

/* What a player did in one tick. It is pending until the player has seen the outcome. */
typedef struct {
    int64_t time_ns;
    int bin, serial;
    bool pressed;
} lr_decision;

typedef struct {
    int seat;
    lr_unit unit;
    lr_random pace;
    int64_t due_ns;
    lr_decision pending[LR_MOST_PENDING];
    int pending_count;
} lr_player;

/* Starts zeroed, but for the first five fields and wake_ns, which starts at -1. */
typedef struct {
    lr_player *players;
    int size;
    int64_t period_ns; /* between decisions; a tick is credited with half of it either side */
    double jitter;     /* share of the period; 0 is lockstep */
    int64_t delay_ns;  /* of sight, at most half a second */
    lr_glimpse glimpses[LR_GLIMPSES];
    size_t seen;
    int batch; /* in which the players learnt what they know */
    int64_t swept_ns;
    int64_t wake_ns; /* when to call lr_group_decide; negative if there is no need */
} lr_group;

/* Shows the screen after a change, and tells which seats' presses were part of it. */
void lr_group_watch(lr_group *group, int64_t now_ns, int batch, int trial, bool playing,
                    double cursor_x, double cursor_y, double target_x, double target_y,
                    const int *pressed, int count);

/* Makes the decisions that are due. Returns how many are presses: at most one for each player. */
int lr_group_decide(lr_group *group, int64_t now_ns, int *seats, int64_t *times_ns);
