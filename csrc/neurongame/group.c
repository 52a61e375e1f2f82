/* Model players in front of one screen: what they have seen, and when each one decides. */
#include "group.h"

#include <math.h>
#include <stdlib.h>

/* Changes within a millisecond share a glimpse, so the ring always reaches back a second. */
static const int64_t GLIMPSE_NS = 1000000;

/* The age of the newest glimpse is 0. */
static lr_glimpse *glimpse_before(lr_group *group, size_t age)
{
    return &group->glimpses[(group->seen - 1 - age) % LR_GLIMPSES];
}

/* The screen as it was at a time; a blank one if that was before the first glimpse. */
static lr_glimpse screen_at(lr_group *group, int64_t time_ns)
{
    size_t kept = group->seen < LR_GLIMPSES ? group->seen : LR_GLIMPSES;
    /* The time is usually recent, so the range of ages doubles until it reaches far enough back.
     * A binary search follows. */
    size_t low = 0, high = 0;
    while (high < kept && glimpse_before(group, high)->time_ns > time_ns) {
        low = high + 1;
        high = 2 * low < kept ? 2 * low : kept;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (glimpse_before(group, middle)->time_ns <= time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low < kept ? *glimpse_before(group, low) : (lr_glimpse){0};
}

static double distance(const lr_glimpse *screen)
{
    return hypot(screen->target.x - screen->cursor.x, screen->target.y - screen->cursor.y);
}

/* The outcome of a decision is what the cursor did in the half period before and after it. */
static void learn(lr_group *group, lr_unit *unit, const lr_decision *decision)
{
    int64_t reach_ns = group->period_ns / 2;
    lr_glimpse from = screen_at(group, decision->time_ns - reach_ns);
    lr_glimpse to = screen_at(group, decision->time_ns + reach_ns);
    lr_outcome outcome = {
        .pressed = decision->pressed,
        .dx = to.travelled.x - from.travelled.x,
        .dy = to.travelled.y - from.travelled.y,
        .approach = to.approached - from.approached,
        .ends_trial = !to.playing || to.serial != decision->serial,
    };
    lr_features features = {0};
    if (lr_unit_is_linear(unit))
        lr_features_add(&features, decision->bin, 1);
    lr_unit_learn(unit, &features, &outcome);
}

/* Learns from each pending decision whose outcome the player has seen by now. */
static void learn_from_sight(lr_group *group, lr_player *player, int64_t now_ns)
{
    int kept = 0;
    for (int i = 0; i < player->pending_count; i++) {
        const lr_decision *decision = &player->pending[i];
        if (decision->time_ns + group->period_ns / 2 + group->delay_ns > now_ns)
            player->pending[kept++] = *decision;
        else
            learn(group, &player->unit, decision);
    }
    player->pending_count = kept;
}

/* The player looks at the screen for a tick at this time. False if it shows no trial. */
static bool look(lr_group *group, lr_player *player, int64_t time_ns, lr_decision *decision)
{
    learn_from_sight(group, player, time_ns);
    lr_glimpse sight = screen_at(group, time_ns - group->delay_ns - 1); /* before its own move */
    double angle = atan2(sight.target.y - sight.cursor.y, sight.target.x - sight.cursor.x);
    int bin = lr_unit_perceive(&player->unit, angle);
    *decision = (lr_decision){time_ns, bin, sight.serial, false};
    return sight.playing;
}

static void remember(lr_player *player, lr_decision decision)
{
    if (player->pending_count < LR_MOST_PENDING)
        player->pending[player->pending_count++] = decision;
}

/* Only SARSA learns from the ticks in which it did not press. */
static bool learns_at_rest(const lr_player *player)
{
    return player->unit.parameters.model == LR_SARSA;
}

/* Nobody asks for decisions while a record is replayed, or while the host stalls. Those that fell
 * due meanwhile count as ticks without a press. */
static void catch_up(lr_group *group, lr_player *player, int64_t now_ns)
{
    lr_decision decision;
    for (; player->due_ns + group->period_ns / 2 < now_ns; player->due_ns += group->period_ns)
        if (learns_at_rest(player) && look(group, player, player->due_ns, &decision))
            remember(player, decision);
}

/* Credits a press of the player's seat to the tick that it falls in. The press may be a person's,
 * if the player is only watching. */
static void note_press(lr_group *group, lr_player *player, int64_t now_ns, int serial)
{
    player->unit.presses++;
    lr_decision *nearest = NULL;
    int64_t least_ns = group->period_ns / 2;
    for (int i = 0; i < player->pending_count; i++) {
        int64_t apart_ns = llabs(player->pending[i].time_ns - now_ns);
        if (!player->pending[i].pressed && apart_ns <= least_ns) {
            nearest = &player->pending[i];
            least_ns = apart_ns;
        }
    }
    if (nearest) {
        *nearest = (lr_decision){now_ns, nearest->bin, serial, true};
        return;
    }
    lr_decision decision;
    catch_up(group, player, now_ns);
    look(group, player, now_ns, &decision);
    remember(player, (lr_decision){now_ns, decision.bin, serial, true});
    if (player->due_ns <= now_ns + group->period_ns / 2)
        player->due_ns += group->period_ns;
}

/* Sight is late, so the screen that a decision rests on is known this long before it is due. */
static int64_t foresight_ns(const lr_group *group)
{
    return group->delay_ns < group->period_ns / 2 ? group->delay_ns : group->period_ns / 2;
}

static void begin_trial(lr_group *group, int64_t now_ns, bool new_batch)
{
    for (int i = 0; i < group->size; i++) {
        lr_player *player = &group->players[i];
        if (new_batch) {
            lr_unit_forget(&player->unit);
            player->pending_count = 0;
        }
        /* In lockstep the ticks fall in the middle of bins counted from the trial's start. */
        double phase = group->jitter > 0 ? lr_random_uniform(&player->pace) : 0.5;
        player->due_ns = now_ns + group->delay_ns + (int64_t)(phase * (double)group->period_ns);
    }
    group->wake_ns = now_ns + group->delay_ns;
}

void lr_group_watch(lr_group *group, int64_t now_ns, int batch, int trial, bool playing,
                    double cursor_x, double cursor_y, double target_x, double target_y,
                    const int *pressed, int count)
{
    lr_glimpse last = screen_at(group, now_ns);
    /* Players who are only watching learn here, before the ring forgets. */
    if (now_ns - group->swept_ns >= group->period_ns) {
        group->swept_ns = now_ns;
        for (int i = 0; i < group->size; i++) {
            catch_up(group, &group->players[i], now_ns);
            learn_from_sight(group, &group->players[i], now_ns);
        }
    }

    lr_glimpse next = {
        now_ns, batch, trial, playing, {cursor_x, cursor_y}, {target_x, target_y},
        last.travelled, last.approached, last.serial,
    };
    bool in_trial = last.playing && last.batch == batch && last.trial == trial;
    if (in_trial) {
        next.travelled.x += cursor_x - last.cursor.x;
        next.travelled.y += cursor_y - last.cursor.y;
        next.approached += distance(&last) - distance(&next);
    }
    if (playing && !in_trial) {
        next.serial++;
        begin_trial(group, now_ns, batch != group->batch);
    }
    if (playing)
        group->batch = batch;
    if (!group->seen || now_ns / GLIMPSE_NS != last.time_ns / GLIMPSE_NS)
        group->seen++;
    *glimpse_before(group, 0) = next;

    if (!in_trial)
        return;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < group->size; k++)
            if (group->players[k].seat == pressed[i])
                note_press(group, &group->players[k], now_ns, last.serial);
}

static bool decide(lr_group *group, lr_player *player)
{
    lr_decision decision;
    if (!look(group, player, player->due_ns, &decision))
        return false;
    bool presses = lr_unit_decide(&player->unit, decision.bin);
    if (presses || learns_at_rest(player))
        remember(player, decision);
    return presses;
}

int lr_group_decide(lr_group *group, int64_t now_ns, int *seats, int64_t *times_ns)
{
    int count = 0;
    int64_t horizon_ns = now_ns + foresight_ns(group), first_due_ns = INT64_MAX;
    for (int i = 0; i < group->size; i++) {
        lr_player *player = &group->players[i];
        catch_up(group, player, now_ns);
        if (player->due_ns <= horizon_ns) {
            if (decide(group, player)) {
                seats[count] = player->seat;
                times_ns[count++] = player->due_ns;
            }
            double stretch = 1 + group->jitter * (2 * lr_random_uniform(&player->pace) - 1);
            player->due_ns += (int64_t)(stretch * (double)group->period_ns);
        }
        if (player->due_ns < first_due_ns)
            first_due_ns = player->due_ns;
    }
    bool looks_over = !screen_at(group, now_ns).playing &&
                      !screen_at(group, now_ns - group->delay_ns).playing;
    group->wake_ns = looks_over ? -1 : first_due_ns;
    return count;
}
