#include "base/status.h"

#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void status_set(struct status *status, enum status_code code, const char *format, ...)
{
    /* The arguments may include the old message. */
    char message[sizeof status->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(status->message, message, sizeof message);
    status->code = code;
}

void status_prefix(struct status *status, const char *format, ...)
{
    char context[sizeof status->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    status_set(status, status->code, "%s: %s", context, status->message);
}

void note(const struct status *status, const char *format, ...)
{
    if (status->quiet)
        return;
    char message[sizeof status->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *speaker = program_invocation_short_name;
    char *rest = message;
    progress_pause();
    for (char *line; (line = strsep(&rest, "\n")); speaker = NULL) {
        text_strip_controls(line);
        if (speaker)
            fprintf(stderr, "%s: %s\n", speaker, line);
        else
            fprintf(stderr, "  %s\n", line);
    }
    progress_resume();
}

void end_program(const char *cause)
{
    note(&(struct status){0}, "%s", cause);
    _Exit(STATUS_FAILED);
}
