/* Memory that is freed all at once, so that no path needs clean-up code. An arena belongs to one
 * thread. Running out of memory ends the program with status 1. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);

/* Make `other`, and all that is in it, part of the arena. It can no longer be used by itself. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Zeroed room for count items. */
__attribute__((malloc, returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count,
                                                           size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *items,
                                                  size_t count, size_t size);

/* Like realloc, for NULL or a block from arena_alloc or arena_copy. New room is not zeroed. */
__attribute__((returns_nonnull)) void *arena_resize(struct arena *arena, void *block, size_t count,
                                                    size_t size);

/* Free one such block early. */
void arena_release(void *block);

/* Zeroed doubles that start on a cache line, for the vector kernels. Not resizable. */
__attribute__((returns_nonnull)) double *arena_vector(struct arena *arena, size_t count);

/* Make room for one more item in an array that has only ever grown by this call, and zero it. */
__attribute__((returns_nonnull)) void *arena_extend(struct arena *arena, void *items, size_t count,
                                                    size_t size);

#define NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define COPY(arena, type, items, count) ((type *)arena_copy(arena, items, count, sizeof(type)))

/* Append a zeroed item to `items`, which has `count` of them, and yield its address. */
#define PUSH(arena, items, count)                                                                  \
    ((items) = arena_extend(arena, items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
