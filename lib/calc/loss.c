#include "calc/loss.h"

#include "calc/written.h"

#include <string.h>

bool loss_quantile(struct arena *arena, const char *text, double *p, struct status *status)
{
    return written_arguments(arena, text, "quantile", 1, p, status) &&
           ((*p > 0 && *p < 1) || MISUSE(status, "%s: expected a number between 0 and 1", text));
}

bool loss_tolerance(struct arena *arena, const char *text, double *tolerance, struct status *status)
{
    return written_arguments(arena, text, "zero_one", 1, tolerance, status) &&
           (*tolerance > 0 || MISUSE(status, "%s: the tolerance must be positive", text));
}

const char *loss_expression(struct arena *arena, const char *text, const char *action,
                            struct status *status)
{
    const char *error = text_format(arena, "(`%s` - theta)", action);
    double number;
    if (written_is_call(text, "weighted"))
        return text_format(arena, "%s * %s^2", text + strlen("weighted"), error);
    if (written_is_call(text, "quantile"))
        return loss_quantile(arena, text, &number, status)
                   ? text_format(arena, "max(%.17g * %s, %.17g * %s)", 1 - number, error, -number,
                                 error)
                   : NULL;
    if (written_is_call(text, "zero_one"))
        return loss_tolerance(arena, text, &number, status)
                   ? text_format(arena, "abs%s > %.17g", error, number)
                   : NULL;
    if (!text_equal(text, "0-1") && !text_equal(text, "zero_one"))
        return text;
    status_set(status, STATUS_USAGE,
               "for the 0-1 loss, say how near is right, as in 'zero_one(0.05)'");
    return NULL;
}
