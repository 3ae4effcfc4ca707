/* Disjoint sets. Each item has a parent in its set, and a root is its own. */
#ifndef BASE_UNION_FIND_H
#define BASE_UNION_FIND_H

#include <stddef.h>

static inline size_t find_root(size_t *parents, size_t i)
{
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

#endif
