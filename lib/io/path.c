#include "io/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The comments on a fit's data, and on the new rows of a prediction. */
static const struct keys {
    const char *name, *beside, *found;
} all_keys[] = {{"data", "data-beside", "data-found"},
                {"new-data", "new-data-beside", "new-data-found"}};

bool path_is_regular(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_among(const char *path, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (is_same_file(path, paths->items[i]))
            return true;
    return false;
}

const char *path_of(struct arena *arena, int descriptor, const char *opened)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    if (opened && *opened != '/' && !text_equal(opened, "-"))
        return text_copy(arena, opened, strlen(opened));
    char full[PATH_MAX], here[PATH_MAX];
    if (!realpath(text_format(arena, "/proc/self/fd/%d", descriptor), full))
        return NULL;
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    bool below = length && text_starts(full, here) && full[length] == '/';
    return text_format(arena, "%s", below ? full + length + 1 : full);
}

/* With its last slash; empty for the working directory. */
static const char *folder_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return text_copy(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
}

static void offer(struct arena *arena, struct strings *places, const char *path)
{
    if (path_is_regular(path) && !is_among(path, places))
        strings_add(arena, places, path);
}

/* A fit is mostly written to the working directory or below it, so the name that it has for its
 * data holds in its own folder or in one above. */
static void search_upwards(struct arena *arena, struct strings *places, const char *name,
                           const char *draws_path)
{
    for (const char *folder = folder_of(arena, draws_path), *above; *name != '/'; folder = above) {
        offer(arena, places, text_format(arena, "%s%s", folder, name));
        above = text_format(arena, "%s../", folder);
        if (access(above, X_OK) != 0 || is_same_file(above, *folder ? folder : "."))
            return;
    }
}

static struct strings places_of(const struct header *header, const struct keys *keys)
{
    struct strings places = {0}, found = header_get_all(header, keys->found);
    offer(header->arena, &places, header_get(header, keys->name));
    for (size_t i = 0; i < found.count; i++)
        offer(header->arena, &places, found.items[i]);
    return places;
}

struct strings path_data_places(const struct header *header)
{
    return places_of(header, all_keys);
}

void path_find_data(struct header *header, const char *draws_path)
{
    struct arena *arena = header->arena;
    for (const struct keys *keys = all_keys; keys < all_keys + LENGTH(all_keys); keys++) {
        const char *name = header_get(header, keys->name);
        struct strings beside = header_get_all(header, keys->beside);
        header_remove(header, keys->beside);
        if (!name || !draws_path)
            continue;
        struct strings places = places_of(header, keys);
        size_t n_known = places.count;
        for (size_t i = 0; i < beside.count; i++)
            offer(arena, &places,
                  text_format(arena, "%s%s", folder_of(arena, draws_path), beside.items[i]));
        search_upwards(arena, &places, name, draws_path);
        for (size_t i = n_known; i < places.count; i++)
            header_add(header, keys->found, "%s", places.items[i]);
    }
}

/* The way from the folder of one file to another, or NULL. */
static const char *way_between(struct arena *arena, const char *from, const char *to)
{
    char start[PATH_MAX], end[PATH_MAX];
    if (!realpath(from, start) || !realpath(to, end))
        return NULL;
    size_t shared = 0;
    for (size_t i = 0; start[i] && start[i] == end[i]; i++)
        shared = start[i] == '/' ? i + 1 : shared;
    const char *way = text_format(arena, "%s", end + shared);
    for (const char *slash = start + shared; (slash = strchr(slash, '/')); slash++)
        way = text_format(arena, "../%s", way);
    return way;
}

void path_mark_data(struct header *header, const char *draws_path)
{
    for (const struct keys *keys = all_keys; keys < all_keys + LENGTH(all_keys); keys++) {
        const char *name = header_get(header, keys->name);
        if (!draws_path || !name || *name == '/')
            continue;
        struct strings places = places_of(header, keys), reached = {0};
        search_upwards(header->arena, &reached, name, draws_path);
        for (size_t i = 0; i < places.count; i++) {
            const char *way = way_between(header->arena, draws_path, places.items[i]);
            if (way && !is_among(places.items[i], &reached))
                header_add(header, keys->beside, "%s", way);
        }
    }
}
