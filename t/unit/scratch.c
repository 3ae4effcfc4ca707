#include "scratch.h"

#include <stdio.h>
#include <sys/mman.h>

const char *scratch_file(char path[static 32], const char *text)
{
    int descriptor = memfd_create("scratch", 0);
    dprintf(descriptor, "%s", text);
    sprintf(path, "/proc/self/fd/%d", descriptor);
    return path;
}
