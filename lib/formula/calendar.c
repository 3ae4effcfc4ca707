/* The parts of a date, in UTC: year(d), month(d) and so on. */
#include "formula/clock.h"
#include "io/date.h"

#include <math.h>
#include <stddef.h>

static const struct part {
    const char *name;
    size_t field; /* of a struct tm */
    int first;    /* what a field of 0 stands for */
} parts[] = {
    {"year", offsetof(struct tm, tm_year), 1900}, {"month", offsetof(struct tm, tm_mon), 1},
    {"day", offsetof(struct tm, tm_mday), 0},     {"mday", offsetof(struct tm, tm_mday), 0},
    {"yday", offsetof(struct tm, tm_yday), 1},    {"weekday", offsetof(struct tm, tm_wday), 0},
    {"hour", offsetof(struct tm, tm_hour), 0},    {"minute", offsetof(struct tm, tm_min), 0}};

static double part_of(const struct part *part, double days)
{
    const int sunday = 7; /* as in ISO 8601 */
    if (isnan(days))
        return NAN;
    struct tm date = date_fields(days);
    date.tm_wday = date.tm_wday ? date.tm_wday : sunday;
    return part->first + *(const int *)((const char *)&date + part->field);
}

/* Of a number such as 202403 or 1987.25, the month would be nonsense. */
static bool check_dates(struct frame *frame, const struct node *call, const struct node *of)
{
    return !frame->fitting || frame->whole || frame_find(frame, of) < 0 ||
           clock_has_dates(frame->arena, frame, of) ||
           FAIL_AT(of, frame->status, "%s() takes dates such as 2024-03-31, and these are not",
                   call->text);
}

bool calendar_resolve(struct frame *frame, const struct node *call, struct binding *binding)
{
    for (const struct part *part = parts; part < parts + LENGTH(parts); part++) {
        suggestion_offer(&binding->suggestion, part->name);
        if (!text_equal(part->name, call->text))
            continue;
        const struct node *of;
        const double *days =
            node_arguments(call, (const char *[]){"x", NULL}, 1, &of, frame->status)
                ? frame_evaluate_any(frame, of)
                : NULL;
        if (!days || !check_dates(frame, call, of))
            return false;
        double *values = NEW(frame->arena, double, frame->n_rows);
        for (size_t row = 0; row < frame->n_rows; row++)
            values[row] = part_of(part, days[row]);
        *binding = (struct binding){BINDING_DATA, .data = values, .n_rows = frame->n_rows};
        break;
    }
    return true;
}
