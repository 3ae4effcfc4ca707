#include "plot/scale.h"

#include "io/number.h"

#include <math.h>

enum { FAR = 1000 }; /* panels' lengths; further places are no different, and would overflow */

static double warp(enum spacing spacing, double value)
{
    if (spacing == SPACING_EVEN || isnan(value))
        return value;
    return spacing == SPACING_LOG ? log10(fmax(value, 0)) : sqrt(fmax(value, 0));
}

double scale_place(const struct scale *scale, double value)
{
    double place = (warp(scale->spacing, value) - scale->from) / (scale->to - scale->from);
    return place < -FAR ? -FAR : place > FAR ? FAR : place;
}

struct spot scale_spot(const struct scale *x, const struct scale *y, struct spot spot)
{
    return (struct spot){scale_place(x, spot.x), scale_place(y, spot.y), scale_place(x, spot.x2),
                         scale_place(y, spot.y2)};
}

static struct scale scale_of(const struct axis *axis, double below, double above)
{
    double from = warp(axis->spacing, axis->ends[0]), to = warp(axis->spacing, axis->ends[1]);
    return (struct scale){axis->spacing, .from = from - below * (to - from),
                          .to = to + above * (to - from)};
}

static void add_tick(struct arena *arena, struct scale *scale, double value, const char *text,
                     int most)
{
    struct tick tick = {scale_place(scale, value), label_new(arena, text, most)};
    if (!(tick.place > -1e-9 && tick.place < 1 + 1e-9))
        return;
    *PUSH(arena, scale->ticks, scale->n_ticks) = tick;
    scale->widest = MAX(scale->widest, tick.label.width);
}

double scale_round_step(double least)
{
    double power = pow(10, floor(log10(least))), lead = least / power * (1 - 1e-9);
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

/* All the ticks of an axis have the same decimals. */
static const char *tick_text(struct arena *arena, double value, double step, double largest)
{
    int last = (int)floor(log10(step) + 1e-9);
    if (last > -6 && last < 6 && largest < 1e15)
        return text_format(arena, "%.*f", MAX(-last, 0), value + 0.0);
    char text[NUMBER_SIZE];
    number_print(text, value, MAX(MIN((int)ceil(log10(largest)) - last, 15), 1));
    return text_format(arena, "%s", text);
}

static void step_ticks(struct arena *arena, struct scale *scale, double from, double to,
                       double step)
{
    double first = ceil(from / step - 1e-9), count = floor(to / step + 1e-9) - first + 1;
    double largest = fmax(fabs(from), fabs(to));
    int power = scale->spacing == SPACING_ROOT ? 2 : 1;
    for (int i = 0; i < count && i < FAR; i++) {
        double value = pow((first + i) * step, power);
        add_tick(arena, scale, value,
                 tick_text(arena, value, pow(step, power), pow(largest, power)), NUMBER_SIZE);
    }
}

static void log_ticks(struct arena *arena, struct scale *scale, double most)
{
    static const double leads[] = {1, 2, 5};
    double decades = scale->to - scale->from;
    int stride = (int)ceil(decades / most);
    for (int power = (int)floor(scale->from / stride) * stride; power <= scale->to + 1e-9;
         power += stride)
        for (size_t k = 0; k < (decades * 3 <= most || decades < 2 ? LENGTH(leads) : 1); k++) {
            double value = leads[k] * pow(10, power);
            add_tick(arena, scale, value, text_format(arena, "%g", value), NUMBER_SIZE);
        }
}

/* With at most about this many gaps. */
static struct scale with_ticks(struct arena *arena, struct scale scale, bool whole, double most)
{
    bool log = scale.spacing == SPACING_LOG;
    if (log && scale.to - scale.from >= 1) {
        log_ticks(arena, &scale, most);
        return scale;
    }
    double from = log ? pow(10, scale.from) : scale.from, to = log ? pow(10, scale.to) : scale.to;
    step_ticks(arena, &scale, from, to, fmax(scale_round_step((to - from) / most), whole));
    return scale;
}

/* Every category that there is room for. */
static struct scale with_categories(struct arena *arena, struct scale scale,
                                    const struct axis *axis, size_t most, int width)
{
    const struct strings *categories = &axis->categories;
    size_t stride = (categories->count + most - 1) / most;
    for (size_t i = 0; i < categories->count; i += stride)
        add_tick(arena, &scale, axis->first_category + (double)i, categories->items[i], width);
    return scale;
}

struct scale scale_across(struct arena *arena, const struct axis *axis, int length, double room)
{
    enum { SHORTEST_CATEGORY = 6 };
    size_t count = axis->categories.count;
    if (count) {
        struct scale bare = scale_of(axis, 0, 0);
        int widest = with_categories(arena, bare, axis, count, length).widest;
        int width = MIN(widest, MAX(length / (int)count - 1, SHORTEST_CATEGORY));
        return with_categories(arena, bare, axis, (size_t)MAX(length / (width + 1), 1), width);
    }
    if (axis->blank)
        return scale_of(axis, 0, 0);
    room = axis->n_bins ? 0 : room;
    for (int most = MAX(MIN(length / 5, 12), 4);; most--) {
        struct scale scale = with_ticks(arena, scale_of(axis, room, room), axis->whole, most);
        double gap = 1;
        for (size_t i = 1; i < scale.n_ticks; i++)
            gap = fmin(gap, scale.ticks[i].place - scale.ticks[i - 1].place);
        if (most == 1 || scale.n_ticks <= 2 ||
            gap * length >= scale.widest + (scale.n_ticks > 4 ? 3 : 1))
            return scale;
    }
}

/* The finest scale that has a round step every few rows. Bars fill a row up to its tick; other
 * marks have theirs in its middle. */
static struct scale snapped(struct arena *arena, struct scale scale, int n_rows, bool grounded,
                            bool whole)
{
    double span = scale.to - scale.from, unit = INFINITY, step = 0;
    for (int apart = MIN(MAX(n_rows / 2, 3), 8); apart >= 2; apart--) {
        double trial = fmax(scale_round_step(span * apart / n_rows), whole);
        while (!grounded &&
               round(scale.to * apart / trial) - round(scale.from * apart / trial) >= n_rows)
            trial = scale_round_step(trial * 1.5);
        if (trial / apart < unit * (1 - 1e-9)) {
            unit = trial / apart;
            step = trial;
        }
    }
    if (!grounded) {
        double lowest = round(scale.from / unit);
        double spare = n_rows - 1 - (round(scale.to / unit) - lowest);
        double shift =
            scale.to == 1 ? spare : floor(spare / 2); /* 1 is likely a ceiling, 0 a floor */
        scale.from = (lowest - (lowest >= 0 ? fmin(shift, lowest) : shift) - 0.5) * unit;
    }
    scale.to = scale.from + n_rows * unit;
    step_ticks(arena, &scale, scale.from, scale.to, step);
    return scale;
}

struct scale scale_up(struct arena *arena, const struct panel *panel, int n_rows, int label_width,
                      bool snap)
{
    const struct axis *axis = &panel->y;
    if (axis->categories.count)
        return with_categories(arena, (struct scale){.from = axis->ends[1], .to = axis->ends[0]},
                               axis, (size_t)n_rows, label_width);
    if (axis->blank)
        return scale_of(axis, 0, 0);
    bool grounded = panel_is_grounded(panel) && axis->ends[0] == 0;
    if (snap && axis->spacing != SPACING_LOG && !axis->n_bins)
        return snapped(arena, scale_of(axis, 0, 0), n_rows, grounded, axis->whole);
    double room = axis->n_bins ? 0 : 0.04;
    return with_ticks(arena, scale_of(axis, grounded ? 0 : room, room), axis->whole,
                      fmax(fmin(n_rows / 2.0, 8), 3));
}

struct mark scale_line(const struct scale *x, const struct scale *y, const struct mark *line,
                       double n_steps)
{
    struct mark kept = {.arena = line->arena};
    const struct spot *spots = line->spots;
    for (size_t first = 0, end; first < line->count; first = end) {
        double step = floor(scale_place(x, spots[first].x) * n_steps);
        size_t low = first, high = first;
        for (end = first + 1; end < line->count && !isnan(spots[end].y + spots[first].y) &&
                              floor(scale_place(x, spots[end].x) * n_steps) == step;
             end++) {
            low = spots[end].y < spots[low].y ? end : low;
            high = spots[end].y > spots[high].y ? end : high;
        }
        const size_t picks[] = {first, MIN(low, high), MAX(low, high), end - 1};
        for (size_t k = 0; k < LENGTH(picks); k++)
            if (!k || picks[k] != picks[k - 1])
                *PUSH(kept.arena, kept.spots, kept.count) = scale_spot(x, y, spots[picks[k]]);
    }
    return kept;
}
