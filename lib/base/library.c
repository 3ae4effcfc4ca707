#include "base/library.h"

#include "base/status.h"

#include <dlfcn.h>

static void *demand(void *found)
{
    if (!found)
        end_program(dlerror());
    return found;
}

void *library_open(const char *name)
{
    return demand(dlopen(name, RTLD_LAZY));
}

void *library_find(void *library, const char *symbol)
{
    return demand(dlsym(library, symbol));
}
