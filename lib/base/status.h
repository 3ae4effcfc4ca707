/* How the library reports to the user. A function that can fail takes a status as its last
 * argument and returns false or NULL; only a tool prints the message and exits. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum status_code { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_CHECK_FAILED };

struct status {
    enum status_code code;
    bool quiet; /* drop notes, as refits and tests want */
    char message[2048];
};

/* Record a failure as "file:line: cause\nremedy", replacing any earlier one. */
PRINTF_LIKE(3)
void status_set(struct status *status, enum status_code code, const char *format, ...);

/* Bad input, and bad usage. Both are false, for `return FAIL(...)`. */
#define FAIL(status, ...) (status_set(status, STATUS_FAILED, __VA_ARGS__), false)
#define MISUSE(status, ...) (status_set(status, STATUS_USAGE, __VA_ARGS__), false)

/* Put context before the recorded message, joined by ": ". */
PRINTF_LIKE(2) void status_prefix(struct status *status, const char *format, ...);

/* Tell the user something on standard error, without control characters. */
PRINTF_LIKE(2) void note(const struct status *status, const char *format, ...);

/* End the program with status 1, for want of something that no caller could do without. */
_Noreturn void end_program(const char *cause);

#endif
