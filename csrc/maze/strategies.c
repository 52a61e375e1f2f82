/* The six strategies of Yang et al. (2022), and the policy that weighs them. */
#include "strategies.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { LOCAL, GLOBAL, EVADE, APPROACH = EVADE + 2, ENERGIZER };
enum { PATH_MOVES = 10 };
static const double ITEM_DROPS[] = {[LR_NOTHING] = 0, [LR_PELLET] = 2, [LR_ENERGIZER] = 4};
static const double GHOST_DROPS = 8; /* for eating one; being caught counts as much against */

typedef struct {
    const lr_tile *tiles;
    const uint8_t *items;
    const lr_situation *situation;
    int path[PATH_MOVES];
    double sums[LR_STRATEGIES];
} walk;

static void add_tile(walk *w, int tile, double paths)
{
    const lr_situation *s = w->situation;
    double drops = ITEM_DROPS[w->items[tile]];
    w->sums[LOCAL] += paths * (drops + (tile == s->fruit ? s->fruit_drops : 0));
    w->sums[ENERGIZER] += w->items[tile] == LR_ENERGIZER ? paths * drops : 0;
    for (int g = 0; g < 2; g++)
        if (tile == s->ghosts[g] && s->moods[g] != LR_DEAD) {
            w->sums[APPROACH] += paths * GHOST_DROPS;
            w->sums[EVADE + g] -= s->moods[g] == LR_NORMAL ? paths * GHOST_DROPS : 0;
        }
}

/* Adds up all paths that go on from here and never reverse. Returns how many there are. */
static int follow(walk *w, int tile, int way, int moves)
{
    int paths = 0;
    w->path[moves] = tile;
    for (int turn = 0; moves + 1 < PATH_MOVES && turn < LR_WAYS; turn++)
        if (turn != (way ^ 1) && w->tiles[tile].next[turn] >= 0)
            paths += follow(w, w->tiles[tile].next[turn], turn, moves + 1);
    if (paths == 0) /* the path ends here, or in a blind alley */
        paths = 1;
    bool is_new = tile != w->situation->player;
    for (int before = 0; before < moves; before++)
        is_new &= w->path[before] != tile;
    if (is_new)
        add_tile(w, tile, paths);
    return paths;
}

static int pellets_towards(const walk *w, int count, int way)
{
    const lr_tile *from = &w->tiles[w->situation->player];
    int pellets = 0;
    for (int i = 0; i < count; i++) {
        int offset = way < 2 ? w->tiles[i].x - from->x : w->tiles[i].y - from->y;
        pellets += w->items[i] == LR_PELLET && (way % 2 ? offset > 0 : offset < 0);
    }
    return pellets;
}

void lr_utilities(const lr_tile *tiles, int count, const uint8_t *items,
                  const lr_situation *situation, double *utilities)
{
    double largest[LR_STRATEGIES] = {0};
    for (int way = 0; way < LR_WAYS; way++) {
        walk w = {tiles, items, situation, {0}, {0}};
        int first = tiles[situation->player].next[way];
        if (first >= 0) {
            double paths = follow(&w, first, way, 0);
            for (int a = 0; a < LR_STRATEGIES; a++)
                w.sums[a] = w.sums[a] / paths + (a == EVADE || a == EVADE + 1 ? GHOST_DROPS : 0);
            w.sums[GLOBAL] = pellets_towards(&w, count, way);
        }
        for (int a = 0; a < LR_STRATEGIES; a++)
            largest[a] = fmax(largest[a], utilities[a * LR_WAYS + way] = w.sums[a]);
    }
    for (int i = 0; i < LR_STRATEGIES * LR_WAYS; i++)
        utilities[i] /= largest[i / LR_WAYS] > 0 ? largest[i / LR_WAYS] : 1;
}

void lr_policy(const double *utilities, const uint8_t *is_open, const double *weights, int size,
               double *chances)
{
    double peak = -INFINITY, total = 0;
    for (int way = 0; way < LR_WAYS; way++) {
        chances[way] = is_open[way] ? 0 : -INFINITY;
        for (int a = 0; a < size; a++)
            chances[way] += weights[a] * utilities[a * LR_WAYS + way];
        peak = fmax(peak, chances[way]);
    }
    for (int way = 0; way < LR_WAYS; way++)
        total += chances[way] = exp(chances[way] - peak);
    for (int way = 0; way < LR_WAYS; way++)
        chances[way] /= total;
}

/* By Cholesky: factor' factor is the Hessian, and factor' (factor w - aim) the gradient. */
static void factorise(double hessian[][LR_MOST_WEIGHTS], const double *gradient,
                      const double *weights, int size, double *factor, double *aim)
{
    double solved[LR_MOST_WEIGHTS];
    for (int i = 0; i < size; i++) {
        double *row = &factor[i * size];
        solved[i] = gradient[i];
        aim[i] = 0;
        for (int j = 0; j < size; j++) {
            double rest = hessian[i][j];
            for (int k = 0; k < i; k++)
                rest -= factor[k * size + i] * factor[k * size + j];
            row[j] = j < i ? 0 : j == i ? sqrt(rest) : rest / row[i];
            aim[i] += row[j] * weights[j];
        }
        for (int k = 0; k < i; k++)
            solved[i] -= factor[k * size + i] * solved[k];
        aim[i] -= solved[i] /= row[i];
    }
}

double lr_policy_cost(const double *utilities, const uint8_t *is_open, const int32_t *choices,
                      int count, const double *weights, int size, double ridge, double *factor,
                      double *aim)
{
    double cost = 0, gradient[LR_MOST_WEIGHTS], hessian[LR_MOST_WEIGHTS][LR_MOST_WEIGHTS] = {{0}};
    for (int a = 0; a < size; a++) {
        cost += ridge / 2 * weights[a] * weights[a];
        gradient[a] = ridge * weights[a];
        hessian[a][a] = ridge;
    }
    for (ptrdiff_t t = 0; t < count; t++) {
        if (choices[t] < 0)
            continue;
        const double *u = &utilities[t * size * LR_WAYS];
        double chances[LR_WAYS], mean[LR_MOST_WEIGHTS] = {0};
        lr_policy(u, &is_open[t * LR_WAYS], weights, size, chances);
        cost -= log(chances[choices[t]]);
        for (int a = 0; factor && a < size; a++) {
            for (int way = 0; way < LR_WAYS; way++)
                mean[a] += chances[way] * u[a * LR_WAYS + way];
            gradient[a] += mean[a] - u[a * LR_WAYS + choices[t]];
            for (int b = 0; b <= a; b++)
                for (int way = 0; way < LR_WAYS; way++)
                    hessian[b][a] += chances[way] * (u[a * LR_WAYS + way] - mean[a]) *
                                     (u[b * LR_WAYS + way] - mean[b]);
        }
    }
    if (factor)
        factorise(hessian, gradient, weights, size, factor, aim);
    return cost;
}
