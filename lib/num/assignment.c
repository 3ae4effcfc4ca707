/* The Hungarian method, by shortest augmenting paths (Jonker and Volgenant 1987). Prices on rows
 * and columns keep every reduced cost from being negative, so Dijkstra's search finds each path. */
#include "num/assignment.h"

#include "base/arena.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define UNOWNED SIZE_MAX

struct column {
    double price, distance;
    size_t owner; /* a row, or UNOWNED */
    size_t via;   /* the row before it on the shortest path, or UNOWNED until it is reached */
    bool settled;
};

struct market {
    size_t n;
    const double *costs;
    double *row_prices;
    struct column *columns;
};

/* Extend the paths through a row that is `distance` away, and settle the nearest column. */
static size_t settle_next(struct market *market, size_t row, double distance)
{
    struct column *columns = market->columns;
    size_t nearest = UNOWNED;
    for (size_t j = 0; j < market->n; j++) {
        struct column *column = &columns[j];
        if (column->settled)
            continue;
        double reduced =
            market->costs[row * market->n + j] - market->row_prices[row] - column->price;
        if (column->via == UNOWNED || distance + reduced < column->distance) {
            column->distance = distance + reduced;
            column->via = row;
        }
        /* Among equals a free column ends the search, which matters when many costs tie. */
        if (nearest == UNOWNED || column->distance < columns[nearest].distance ||
            (column->distance == columns[nearest].distance && column->owner == UNOWNED))
            nearest = j;
    }
    columns[nearest].settled = true;
    return nearest;
}

static void add_row(struct market *market, size_t row, size_t *column_of_row)
{
    struct column *columns = market->columns;
    for (size_t j = 0; j < market->n; j++) {
        columns[j].via = UNOWNED;
        columns[j].settled = false;
    }
    size_t end = settle_next(market, row, 0);
    while (columns[end].owner != UNOWNED)
        end = settle_next(market, columns[end].owner, columns[end].distance);

    double length = columns[end].distance;
    market->row_prices[row] += length;
    for (size_t j = 0; j < market->n; j++) {
        if (columns[j].settled && j != end) {
            market->row_prices[columns[j].owner] += length - columns[j].distance;
            columns[j].price -= length - columns[j].distance;
        }
    }

    column_of_row[row] = UNOWNED;
    while (end != UNOWNED) {
        size_t taker = columns[end].via, given_up = column_of_row[taker];
        columns[end].owner = taker;
        column_of_row[taker] = end;
        end = given_up;
    }
}

void assignment_solve(size_t n, const double *costs, size_t *column_of_row)
{
    struct arena *scratch = arena_new();
    struct market market = {n, costs, NEW(scratch, double, n), NEW(scratch, struct column, n)};
    for (size_t j = 0; j < n; j++)
        market.columns[j].owner = UNOWNED;
    for (size_t row = 0; row < n; row++)
        add_row(&market, row, column_of_row);
    arena_free(scratch);
}
