#include "base/arena.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

/* Each block is its own allocation, so the sanitizers see its bounds. The blocks form a ring. */
struct arena {
    _Alignas(max_align_t) struct arena *previous;
    struct arena *next;
};

static void *checked(void *memory)
{
    if (!memory)
        end_program("out of memory");
    return memory;
}

static size_t block_bytes(size_t count, size_t size)
{
    if (size && count > PTRDIFF_MAX / 2 / size)
        checked(NULL);
    return sizeof(struct arena) + count * size;
}

static void *link_block(struct arena *arena, struct arena *block)
{
    block->previous = arena;
    block->next = arena->next;
    block->next->previous = block;
    arena->next = block;
    return block + 1;
}

static struct arena *unlink_block(void *memory)
{
    struct arena *block = (struct arena *)memory - 1;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    return block;
}

struct arena *arena_new(void)
{
    struct arena *arena = checked(malloc(sizeof *arena));
    arena->previous = arena->next = arena;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    for (struct arena *block = arena->next, *next; block != arena; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena *last = other->previous;
    last->next = arena->next;
    last->next->previous = last;
    arena->next = other;
    other->previous = arena;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return link_block(arena, checked(calloc(1, block_bytes(count, size))));
}

void *arena_resize(struct arena *arena, void *block, size_t count, size_t size)
{
    struct arena *old = block ? unlink_block(block) : NULL;
    return link_block(arena, checked(realloc(old, block_bytes(count, size))));
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_resize(arena, NULL, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void arena_release(void *block)
{
    if (block)
        free(unlink_block(block));
}

double *arena_vector(struct arena *arena, size_t count)
{
    char *block = arena_alloc(arena, 1, block_bytes(count, sizeof(double)) + CACHE_LINE);
    return (double *)(block + (-(uintptr_t)block & (CACHE_LINE - 1)));
}

void *arena_extend(struct arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = arena_resize(arena, items, count ? 2 * count : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
