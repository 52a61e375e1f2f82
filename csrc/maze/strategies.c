/* The six strategies of Yang et al. (2022), and the policy that weighs them. */
#include "strategies.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { LOCAL, GLOBAL, EVADE, APPROACH = EVADE + 2, ENERGIZER };
enum { LEFT, RIGHT, UP, DOWN };
enum { PATH_MOVES = 10 };
static const double ITEM_DROPS[] = {[LR_NOTHING] = 0, [LR_PELLET] = 2, [LR_ENERGIZER] = 4};
static const double GHOST_DROPS = 8; /* for eating one; being caught counts as much against */

/* A search of the paths that begin with one move. `sums` has each strategy's reward, added up over
 * all those paths. */
typedef struct {
    const lr_tile *tiles;
    const uint8_t *items;
    const lr_situation *situation;
    int path[PATH_MOVES];
    double sums[LR_STRATEGIES];
} path_search;

static int opposite(int way)
{
    return way ^ 1;
}

/* Adds the rewards of a tile that so many paths go through. */
static void add_tile(path_search *search, int tile, double paths)
{
    const lr_situation *situation = search->situation;
    double drops = ITEM_DROPS[search->items[tile]];
    double fruit_drops = tile == situation->fruit ? situation->fruit_drops : 0;
    search->sums[LOCAL] += paths * (drops + fruit_drops);
    if (search->items[tile] == LR_ENERGIZER)
        search->sums[ENERGIZER] += paths * drops;
    for (int ghost = 0; ghost < 2; ghost++) {
        if (tile != situation->ghosts[ghost] || situation->moods[ghost] == LR_DEAD)
            continue;
        search->sums[APPROACH] += paths * GHOST_DROPS;
        if (situation->moods[ghost] == LR_NORMAL)
            search->sums[EVADE + ghost] -= paths * GHOST_DROPS;
    }
}

/* Whether the path has been on this tile before its last move. A tile pays only once. */
static bool was_visited(const path_search *search, int tile, int moves)
{
    for (int before = 0; before < moves; before++)
        if (search->path[before] == tile)
            return true;
    return tile == search->situation->player;
}

/* Adds up all paths that go on from here and never reverse. Returns how many there are. */
static int follow(path_search *search, int tile, int way, int moves)
{
    int paths = 0;
    search->path[moves] = tile;
    for (int turn = 0; moves + 1 < PATH_MOVES && turn < LR_WAYS; turn++) {
        int next = search->tiles[tile].next[turn];
        if (turn != opposite(way) && next >= 0)
            paths += follow(search, next, turn, moves + 1);
    }
    if (paths == 0) /* the path ends here, or in a blind alley */
        paths = 1;
    if (!was_visited(search, tile, moves))
        add_tile(search, tile, paths);
    return paths;
}

/* The pellets in the whole maze that lie further in this direction than the player. */
static int pellets_towards(const path_search *search, int count, int way)
{
    const lr_tile *from = &search->tiles[search->situation->player];
    bool is_sideways = way == LEFT || way == RIGHT, is_growing = way == RIGHT || way == DOWN;
    int pellets = 0;
    for (int i = 0; i < count; i++) {
        int offset = is_sideways ? search->tiles[i].x - from->x : search->tiles[i].y - from->y;
        pellets += search->items[i] == LR_PELLET && (is_growing ? offset > 0 : offset < 0);
    }
    return pellets;
}

void lr_utilities(const lr_tile *tiles, int count, const uint8_t *items,
                  const lr_situation *situation, double *utilities)
{
    double largest[LR_STRATEGIES] = {0};
    for (int way = 0; way < LR_WAYS; way++) {
        path_search search = {tiles, items, situation, {0}, {0}};
        int first = tiles[situation->player].next[way];
        if (first >= 0) {
            double paths = follow(&search, first, way, 0);
            for (int strategy = 0; strategy < LR_STRATEGIES; strategy++)
                search.sums[strategy] /= paths;
            /* Evading only has penalties. This lifts them, so that no utility is negative. */
            search.sums[EVADE] += GHOST_DROPS;
            search.sums[EVADE + 1] += GHOST_DROPS;
            search.sums[GLOBAL] = pellets_towards(&search, count, way);
        }
        for (int strategy = 0; strategy < LR_STRATEGIES; strategy++) {
            utilities[strategy * LR_WAYS + way] = search.sums[strategy];
            largest[strategy] = fmax(largest[strategy], search.sums[strategy]);
        }
    }
    for (int strategy = 0; strategy < LR_STRATEGIES; strategy++)
        for (int way = 0; largest[strategy] > 0 && way < LR_WAYS; way++)
            utilities[strategy * LR_WAYS + way] /= largest[strategy];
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
    for (int way = 0; way < LR_WAYS; way++) {
        chances[way] = exp(chances[way] - peak);
        total += chances[way];
    }
    for (int way = 0; way < LR_WAYS; way++)
        chances[way] /= total;
}

/* Finds the upper triangular `factor` and the `aim`, by Cholesky's method. With F for the factor
 * and F' for its transpose, F' F is the Hessian, and F' (F weights - aim) is the gradient. */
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
            if (j < i)
                row[j] = 0;
            else if (j == i)
                row[j] = sqrt(rest);
            else
                row[j] = rest / row[i];
            aim[i] += row[j] * weights[j];
        }
        for (int k = 0; k < i; k++)
            solved[i] -= factor[k * size + i] * solved[k];
        solved[i] /= row[i];
        aim[i] -= solved[i];
    }
}

/* Adds one step's part to the cost's gradient, and to the upper triangle of its Hessian. They are
 * the utilities' mean under the policy less those of the choice, and their covariance. */
static void add_derivatives(const double *utilities, const double *chances, int choice, int size,
                            double *gradient, double hessian[][LR_MOST_WEIGHTS])
{
    double mean[LR_MOST_WEIGHTS] = {0};
    for (int a = 0; a < size; a++) {
        for (int way = 0; way < LR_WAYS; way++)
            mean[a] += chances[way] * utilities[a * LR_WAYS + way];
        gradient[a] += mean[a] - utilities[a * LR_WAYS + choice];
        for (int b = 0; b <= a; b++)
            for (int way = 0; way < LR_WAYS; way++)
                hessian[b][a] += chances[way] * (utilities[a * LR_WAYS + way] - mean[a]) *
                                 (utilities[b * LR_WAYS + way] - mean[b]);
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
    for (ptrdiff_t step = 0; step < count; step++) {
        if (choices[step] < 0)
            continue;
        const double *of_step = &utilities[step * size * LR_WAYS];
        double chances[LR_WAYS];
        lr_policy(of_step, &is_open[step * LR_WAYS], weights, size, chances);
        cost -= log(chances[choices[step]]);
        if (factor)
            add_derivatives(of_step, chances, choices[step], size, gradient, hessian);
    }
    if (factor)
        factorise(hessian, gradient, weights, size, factor, aim);
    return cost;
}
