#ifndef BASE_PROCESSORS_H
#define BASE_PROCESSORS_H

#include <stddef.h>

/* Those that this process may run on, or fewer if its control group has a quota. */
size_t processors_count(void);

/* That quota, rounded up; or infinity. `groups` is a file like /proc/self/cgroup, and `mounts` a
 * folder like /sys/fs/cgroup. */
double processors_quota(const char *groups, const char *mounts);

#endif
