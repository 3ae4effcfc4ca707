#include "flow/sample/row-store.h"

#include "num/vector.h"

#include <unistd.h>

enum { MOST_IN_MEMORY = 1 << 25 }; /* values, which take 256 MB */

/* The room is taken now, so that a long run cannot fail for want of it. */
bool row_store_reserve(struct row_store *store, size_t n_rows, struct status *status)
{
    if (store->rows || store->spool.file)
        return true;
    size_t count = n_rows * store->width;
    if (count <= MOST_IN_MEMORY) {
        store->rows = arena_vector(store->arena, count);
        return true;
    }
    return spool_open(&store->spool, store->arena, status) &&
           spool_reserve(&store->spool, count * sizeof(double), status);
}

static void check_transfer(ssize_t done, size_t size)
{
    if (done != (ssize_t)size)
        end_program("a temporary file that held the draws has failed");
}

void row_store_put(const struct row_store *store, size_t index, const double *row)
{
    size_t size = store->width * sizeof *row;
    if (store->rows)
        vector_copy(store->width, row, store->rows + index * store->width);
    else
        check_transfer(pwrite(fileno(store->spool.file), row, size, (off_t)(index * size)), size);
}

void row_store_get(const struct row_store *store, size_t index, double *row)
{
    size_t size = store->width * sizeof *row;
    if (store->rows)
        vector_copy(store->width, store->rows + index * store->width, row);
    else
        check_transfer(pread(fileno(store->spool.file), row, size, (off_t)(index * size)), size);
}
