#include "base/processors.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* The positive number that is a file's first or second word, or NaN. */
static double read_number(struct arena *arena, const char *folder, const char *name, bool second)
{
    char text[64] = "";
    FILE *file = fopen(text_format(arena, "%s/%s", folder, name), "r");
    if (!file)
        return NAN;
    double value =
        fgets(text, sizeof text, file) ? strtod(second ? strchrnul(text, ' ') : text, NULL) : 0;
    fclose(file);
    return value > 0 ? value : NAN;
}

/* A group is bound by those above it too. In a container its own is the top. */
static double least_quota(struct arena *arena, const char *mount, const char *group, bool unified)
{
    double least = INFINITY;
    char *folder = text_format(arena, "%s%s", mount, text_equal(group, "/") ? "" : group);
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + strlen(mount), '/')) {
        *end = '\0';
        double time = read_number(arena, folder, unified ? "cpu.max" : "cpu.cfs_quota_us", false);
        if (!isnan(time))
            least =
                fmin(least, time / read_number(arena, folder,
                                               unified ? "cpu.max" : "cpu.cfs_period_us", unified));
    }
    return least;
}

double processors_quota(const char *groups, const char *mounts)
{
    FILE *file = fopen(groups, "r");
    if (!file)
        return INFINITY;
    struct arena *arena = arena_new();
    double least = INFINITY;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        struct strings fields = text_split(arena, line, ':');
        if (fields.count != 3)
            continue;
        struct strings controllers = text_split(arena, fields.items[1], ',');
        if (!*fields.items[1])
            least = fmin(least, least_quota(arena, mounts, fields.items[2], true));
        else if (strings_find(&controllers, "cpu") >= 0)
            least = fmin(least, least_quota(arena, text_format(arena, "%s/cpu", mounts),
                                            fields.items[2], false));
    }
    arena_free(arena);
    fclose(file);
    return ceil(least);
}

static size_t count; /* set once */

static void find_count(void)
{
    cpu_set_t allowed;
    double usable = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    count = (size_t)fmin(usable, processors_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}

size_t processors_count(void)
{
    static pthread_once_t counted = PTHREAD_ONCE_INIT;
    pthread_once(&counted, find_count);
    return count;
}
