#include "base/hash.h"

#include "base/text.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct entry {
    uint64_t hash;
    const char *key;
    size_t length;
};

struct index {
    struct arena *arena;
    size_t count;
    struct entry *entries;
    size_t n_slots; /* a power of two, and at least twice the count */
    size_t *slots;  /* an entry's number plus one, or 0 */
};

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    return XXH3_64bits_withSeed(bytes, length, hash);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

uint64_t hash_integer(uint64_t hash, uint64_t value)
{
    return hash_bytes(hash, &value, sizeof value);
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t *find_slot(const struct index *index, const struct entry *wanted)
{
    for (size_t probe = wanted->hash;; probe++) {
        size_t *slot = &index->slots[probe & (index->n_slots - 1)];
        if (!*slot)
            return slot;
        const struct entry *entry = &index->entries[*slot - 1];
        if (entry->hash == wanted->hash && entry->length == wanted->length &&
            memcmp(entry->key, wanted->key, wanted->length) == 0)
            return slot;
    }
}

static void rebuild(struct index *index, size_t n_slots)
{
    arena_release(index->slots);
    index->n_slots = n_slots;
    index->slots = NEW(index->arena, size_t, n_slots);
    for (size_t i = 0; i < index->count; i++)
        *find_slot(index, &index->entries[i]) = i + 1;
}

struct index *index_new(struct arena *arena)
{
    struct index *index = NEW(arena, struct index, 1);
    index->arena = arena;
    rebuild(index, 16);
    return index;
}

size_t index_count(const struct index *index)
{
    return index->count;
}

size_t index_add(struct index *index, const void *key, size_t length)
{
    struct entry entry = {hash_bytes(0, key, length), key, length};
    size_t *slot = find_slot(index, &entry);
    if (*slot)
        return *slot - 1;
    entry.key = text_copy(index->arena, key, length);
    *PUSH(index->arena, index->entries, index->count) = entry;
    *slot = index->count;
    if (2 * index->count > index->n_slots)
        rebuild(index, 2 * index->n_slots);
    return index->count - 1;
}

ptrdiff_t index_find(const struct index *index, const void *key, size_t length)
{
    return (ptrdiff_t)*find_slot(index, &(struct entry){hash_bytes(0, key, length), key, length}) -
           1;
}

const char *index_key(const struct index *index, size_t number)
{
    return index->entries[number].key;
}
