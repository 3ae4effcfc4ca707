#include "cli/points.h"

#include "cli/flags.h"
#include "io/number.h"
#include "io/selection.h"

enum { CURVE_POINTS = 1001 };

struct points points_spaced(struct arena *arena, struct interval range, size_t count)
{
    struct points points = {count, NEW(arena, double, count)};
    for (size_t i = 0; i + 1 < count; i++)
        points.values[i] = range.lower + (range.upper - range.lower) * i / (count - 1);
    points.values[count - 1] = range.upper;
    return points;
}

struct points points_crowded(struct arena *arena, struct interval range, size_t count)
{
    struct points points = points_spaced(arena, (struct interval){0, M_PI}, count);
    for (size_t i = 0; i < count; i++) {
        double share = (1 - cos(points.values[i])) / 2;
        points.values[i] = (1 - share) * range.lower + share * range.upper;
    }
    return points;
}

struct interval points_span(struct points points)
{
    struct interval span = {INFINITY, -INFINITY};
    for (size_t i = 0; i < points.count; i++)
        span = (struct interval){fmin(span.lower, points.values[i]),
                                 fmax(span.upper, points.values[i])};
    return span;
}

static bool refuse_order(struct tool *tool, const char *text)
{
    return MISUSE(&tool->status, "in '%s', the first number must be below the second", text);
}

/* Numbers between colons, of which the second is not below the first. */
static bool read_fields(struct tool *tool, const char *text, size_t least, size_t most,
                        const char *form, double *fields)
{
    struct strings parts = text_split(tool->arena, text, ':');
    if (parts.count < least || parts.count > most)
        return MISUSE(&tool->status, "'%s' is not of the form %s", text, form);
    for (size_t i = 0; i < parts.count; i++)
        if (!flag_real(tool, parts.items[i], &fields[i]))
            return false;
    if (parts.count > 1 && !(fields[0] <= fields[1] && isfinite(fields[1] - fields[0])))
        return refuse_order(tool, text);
    return true;
}

static bool add_points(struct tool *tool, const char *text, size_t least_fields, const char *form,
                       struct points *points)
{
    double fields[] = {NAN, NAN, NAN};
    if (!read_fields(tool, text, least_fields, LENGTH(fields), form, fields))
        return false;
    struct interval range = {fields[0], fmax(fields[0], fields[1])};
    double count = fields[2];
    if (isnan(count)) {
        count = floor(range.upper - range.lower) + 1;
        if (count < 2 && range.lower < range.upper)
            return MISUSE(&tool->status, "'%s' has no step of one; write LO:HI:COUNT", text);
        range.upper = range.lower + (count - 1);
    } else if (count < 2 || count != floor(count)) {
        return MISUSE(&tool->status, "in '%s', COUNT must be a whole number from 2 up", text);
    }
    if (count + points->count > MOST_POINTS)
        return MISUSE(&tool->status, "there may be at most %d values", MOST_POINTS);
    struct points added = points_spaced(tool->arena, range, (size_t)count);
    for (size_t i = 0; i < added.count; i++)
        *PUSH(tool->arena, points->values, points->count) = added.values[i];
    return true;
}

bool flag_points(struct tool *tool, const char *text, void *target)
{
    struct strings items = text_split(tool->arena, text, ',');
    for (size_t i = 0; i < items.count; i++)
        if (!add_points(tool, items.items[i], 1, "X, LO:HI or LO:HI:COUNT", target))
            return false;
    return true;
}

bool flag_grid(struct tool *tool, const char *text, void *target)
{
    return add_points(tool, text, 3, "LO:HI:COUNT", target);
}

bool flag_range(struct tool *tool, const char *text, void *target)
{
    double fields[2] = {0};
    bool valid = read_fields(tool, text, 2, 2, "LO:HI", fields);
    *(struct interval *)target = (struct interval){fields[0], fields[1]};
    return valid && (fields[0] < fields[1] || refuse_order(tool, text));
}

bool region_settle(struct arena *arena, struct region *region, struct interval space,
                   struct interval usual, struct status *status)
{
    bool ranged = region->range.lower < region->range.upper;
    if (ranged + (region->at.count > 0) + (region->grid.count > 0) > 1)
        return MISUSE(status, "give only one of --range, --grid and --at");
    region->points = region->at.count ? region->at : region->grid;
    if (!ranged)
        region->range = region->points.count ? points_span(region->points) : usual;
    if (region->range.lower < space.lower || region->range.upper > space.upper)
        return MISUSE(status, "the parameter cannot be %g: it lies from %g to %g",
                      region->range.lower < space.lower ? region->range.lower : region->range.upper,
                      space.lower, space.upper);
    if (region->curve && !region->points.count)
        region->points = points_spaced(arena, region->range, CURVE_POINTS);
    region->curve |= region->at.count > 0;
    return true;
}

int operand_choose(struct tool *tool, const char *const *names)
{
    if (tool->operands.count == 1)
        return tool_choose(tool, tool->operands.items[0], names);
    tool_usage(tool, "name one model");
    return -1;
}

struct strings lists_split(struct arena *arena, const struct strings *lists)
{
    return selection_new(arena, lists).patterns;
}
