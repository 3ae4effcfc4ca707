#include "plot/figure.h"

#include <math.h>

struct panel *figure_panel(struct figure *figure, const char *title, const char *x_label,
                           const char *y_label)
{
    struct panel *panel = NEW(figure->arena, struct panel, 1);
    *panel = (struct panel){.arena = figure->arena,
                            .title = title,
                            .x = {.label = x_label, .ends = {NAN, NAN}},
                            .y = {.label = y_label, .ends = {NAN, NAN}}};
    return *PUSH(figure->arena, figure->panels, figure->n_panels) = panel;
}

struct mark *panel_mark(struct panel *panel, enum shape shape, enum ink ink, const char *label)
{
    struct mark *mark = NEW(panel->arena, struct mark, 1);
    *mark = (struct mark){.arena = panel->arena, .shape = shape, .ink = ink, .label = label};
    return *PUSH(panel->arena, panel->marks, panel->n_marks) = mark;
}

void panel_rule(struct panel *panel, enum shape shape, enum ink ink, const char *label, double at)
{
    if (isfinite(at))
        mark_point(panel_mark(panel, shape, ink, label), shape == SHAPE_RULE_X ? at : NAN,
                   shape == SHAPE_RULE_Y ? at : NAN);
}

void mark_point(struct mark *mark, double x, double y)
{
    mark_span(mark, x, y, x, y);
}

void mark_span(struct mark *mark, double x, double y, double x2, double y2)
{
    *PUSH(mark->arena, mark->spots, mark->count) = (struct spot){x, y, x2, y2};
}

enum ink series_ink(size_t series)
{
    return (enum ink)(INK_SERIES + series % N_SERIES_INKS);
}

size_t figure_across(const struct figure *figure, size_t n_panels)
{
    if (figure->n_across)
        return figure->n_across;
    size_t most = MAX(figure->width / figure->canvas->panel_width, 1);
    size_t n_down = MAX((n_panels + most - 1) / most, 1);
    return MAX((n_panels + n_down - 1) / n_down, 1);
}

size_t figure_most_bins(const struct figure *figure, size_t n_panels)
{
    const struct canvas *canvas = figure->canvas;
    size_t width = figure->width / figure_across(figure, n_panels);
    return MAX((width - MIN(width, canvas->margin)) / canvas->bin_width, 2);
}

static bool has_zero_base(const struct mark *mark)
{
    return mark->shape == SHAPE_BARS || mark->shape == SHAPE_AREA;
}

bool panel_is_grounded(const struct panel *panel)
{
    for (size_t m = 0; m < panel->n_marks; m++)
        if (has_zero_base(panel->marks[m]))
            return true;
    return false;
}

struct extent {
    double low, high;
    size_t n_unshown;
};

static void extend(struct extent *extent, const struct panel *panel, bool vertical)
{
    double floor = (vertical ? panel->y : panel->x).spacing == SPACING_LOG ? 0 : -INFINITY;
    if (vertical && floor < 0 && panel_is_grounded(panel))
        extent->low = MIN(extent->low, 0);
    for (size_t m = 0; m < panel->n_marks; m++) {
        const struct mark *mark = panel->marks[m];
        bool counts = floor == 0 && !has_zero_base(mark) && mark->ink != INK_GUIDE;
        for (const struct spot *spot = mark->spots; spot < mark->spots + mark->count; spot++) {
            const double values[] = {vertical ? spot->y : spot->x, vertical ? spot->y2 : spot->x2};
            extent->n_unshown += counts && (values[0] <= 0 || values[1] <= 0);
            for (size_t i = 0; i < 2; i++)
                if (values[i] > floor && values[i] < INFINITY) {
                    extent->low = MIN(extent->low, values[i]);
                    extent->high = MAX(extent->high, values[i]);
                }
        }
    }
}

static void settle(struct axis *axis, struct extent extent)
{
    double *ends = axis->ends;
    if (axis->categories.count)
        extent = (struct extent){axis->first_category - 0.5,
                                 axis->first_category + (double)axis->categories.count - 0.5, 0};
    axis->blank = extent.low > extent.high;
    if (axis->blank)
        extent.low = extent.high = 1;
    bool log = axis->spacing == SPACING_LOG;
    bool free_low = isnan(ends[0]) || (log && ends[0] <= 0), free_high = isnan(ends[1]);
    ends[0] = free_low ? fmin(extent.low, ends[1]) : ends[0];
    ends[1] = free_high ? fmax(extent.high, ends[0]) : ends[1];
    if (ends[1] - ends[0] > 1e-14 * fabs(ends[0]))
        return;
    double room = ends[0] == 0 ? 1 : fabs(ends[0]) / 2;
    ends[0] -= free_low || !free_high ? room : 0;
    ends[1] += free_high || !free_low ? room : 0;
}

static size_t fit_axes(struct figure *figure, bool vertical, bool same)
{
    size_t n_unshown = 0, batch = same ? figure->n_panels : 1;
    for (size_t first = 0; first < figure->n_panels; first += batch) {
        struct extent extent = {INFINITY, -INFINITY, 0};
        for (size_t p = first; p < first + batch; p++)
            extend(&extent, figure->panels[p], vertical);
        for (size_t p = first; p < first + batch; p++)
            settle(vertical ? &figure->panels[p]->y : &figure->panels[p]->x, extent);
        n_unshown += extent.n_unshown;
    }
    return n_unshown;
}

static bool is_drawable(const struct axis *axis)
{
    double span = axis->ends[1] - axis->ends[0];
    return span > 1e-300 && span < 1e300;
}

bool figure_fit(struct figure *figure, struct status *status)
{
    size_t n_unshown = fit_axes(figure, false, figure->same_x);
    n_unshown += fit_axes(figure, true, figure->same_y);
    if (n_unshown)
        CAPTION(figure, "not positive, so off the log axis: %zu", n_unshown);
    for (size_t p = 0; p < figure->n_panels; p++)
        if (!is_drawable(&figure->panels[p]->x) || !is_drawable(&figure->panels[p]->y))
            return FAIL(status, "an axis must span from 1e-300 to 1e300\nrescale the values");
    return true;
}

const struct mark **figure_legend(const struct figure *figure, size_t *count)
{
    const struct mark **entries = NULL;
    struct strings labels = {0};
    *count = 0;
    for (size_t p = 0; p < figure->n_panels; p++)
        for (size_t m = 0; m < figure->panels[p]->n_marks; m++) {
            const struct mark *mark = figure->panels[p]->marks[m];
            if (!mark->label || !mark->count || strings_find(&labels, mark->label) >= 0)
                continue;
            strings_add(figure->arena, &labels, mark->label);
            *PUSH(figure->arena, entries, *count) = mark;
        }
    return entries;
}

bool figure_labels_y(const struct figure *figure, size_t panel)
{
    const char *label = figure->panels[panel]->y.label;
    if (!label || panel % figure_across(figure, figure->n_panels) == 0)
        return label;
    const char *left = figure->panels[panel - 1]->y.label;
    return !left || !text_equal(left, label);
}
