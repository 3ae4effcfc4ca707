/* Hashes, and an index that numbers distinct keys. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/arena.h"

#include <stdint.h>

/* Mix more data into a hash; start from 0. Stored fingerprints depend on these values. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_integer(uint64_t hash, uint64_t value);

/* Numbers byte strings 0, 1, 2, ... in the order in which they first appear. */
struct index;

struct index *index_new(struct arena *arena);
size_t index_count(const struct index *index);

/* The number of a key, which is copied if it is new. */
size_t index_add(struct index *index, const void *key, size_t length);

/* The number of a key, or -1. */
ptrdiff_t index_find(const struct index *index, const void *key, size_t length);

/* The copy of a key, followed by a NUL. */
const char *index_key(const struct index *index, size_t number);

#endif
