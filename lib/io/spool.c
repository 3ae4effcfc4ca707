#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool spool_open(struct spool *spool, struct arena *arena, struct status *status)
{
    const char *wanted = getenv("TMPDIR"), *folder = wanted && *wanted ? wanted : P_tmpdir;
    char *path = text_format(arena, "%s/bda-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    *spool = (struct spool){.file = descriptor < 0 ? NULL : fdopen(descriptor, "w+")};
    if (!spool->file)
        return FAIL(status, "cannot make a temporary file in %s: %s", folder, strerror(errno));
    unlink(path);
    strings_add(arena, &spool->paths, text_format(arena, "/dev/fd/%d", descriptor));
    return true;
}

static bool refuse_writing(int error, struct status *status)
{
    return FAIL(status, "cannot write a temporary file: %s\nset TMPDIR to a folder with more room",
                strerror(error));
}

bool spool_reserve(const struct spool *spool, size_t size, struct status *status)
{
    int error = posix_fallocate(fileno(spool->file), 0, (off_t)size);
    return !error || refuse_writing(error, status);
}

bool spool_check(const struct spool *spool, struct status *status)
{
    return (fflush(spool->file) == 0 && !ferror(spool->file)) || refuse_writing(errno, status);
}

bool spool_copy(struct spool *spool, struct arena *arena, const char *path, FILE *tee,
                struct status *status)
{
    if (!spool_open(spool, arena, status))
        return false;
    bool standard = !path || text_equal(path, "-");
    FILE *in = standard ? stdin : fopen(path, "r");
    char buffer[1 << 16];
    while (in && !feof(in) && !ferror(in)) {
        size_t length = fread(buffer, 1, sizeof buffer, in);
        fwrite(buffer, 1, length, spool->file);
        if (tee)
            fwrite(buffer, 1, length, tee);
    }
    bool read = (in && !ferror(in)) ||
                FAIL(status, "%s: %s", standard ? "standard input" : path, strerror(errno));
    if (in && !standard)
        fclose(in);
    return read && (!tee || fflush(tee) == 0) && spool_check(spool, status);
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
}
