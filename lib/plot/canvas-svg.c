/* The SVG canvas. Lengths are pixels, and text is taken to be CHARACTER wide a column. */
#include "plot/scale.h"

#include <math.h>

enum { CHARACTER = 7, LINE = 16, PAD = 12, TICK = 4, KEY = 22, LEAST_SIDE = 24 };

static const struct {
    const char *stroke, *fill;
    double thickness, radius;
} looks[N_INKS] = {
    [INK_MAIN] = {"#1f5f99", "#7fb0d6", 1.5, 2.2},
    [INK_OUTER] = {"#8db8da", "#d3e4f2", 1, 2},
    [INK_INNER] = {"#4a8bc0", "#9cc2e0", 4, 2},
    [INK_CENTRE] = {"#123f6b", "#123f6b", 2, 3.2},
    [INK_DATA] = {"#111111", "#555555", 2, 2.2},
    [INK_ALERT] = {"#d62d20", "#d62d20", 1.5, 2.8},
    [INK_GUIDE] = {"#777777", "#dddddd", 1, 2},
    [INK_SERIES] = {"#0072b2", "#0072b2", 1.4, 2.5}, /* Okabe and Ito's, for any colour vision */
    {"#d55e00", "#d55e00", 1.4, 2.5},
    {"#009e73", "#009e73", 1.4, 2.5},
    {"#cc79a7", "#cc79a7", 1.4, 2.5},
    {"#e69f00", "#e69f00", 1.4, 2.5},
    {"#56b4e9", "#56b4e9", 1.4, 2.5},
    {"#000000", "#000000", 1.4, 2.5},
    {"#999999", "#999999", 1.4, 2.5},
    [INK_SHADE] = {.fill = "#eef4fa"},
    {.fill = "#cbdff0"},
    {.fill = "#9cc2e0"},
    {.fill = "#68a1cd"},
    {.fill = "#3a7db6"},
    {.fill = "#1c5892"},
    {.fill = "#0b2f5b"},
};

static const char *const dashes[N_INKS] = {
    [INK_GUIDE] = "4 3", [INK_SERIES + 1] = "7 3", "2 2", "8 2 2 2", "12 3", "4 4", "1 4",
    "8 2 2 2 2 2"};

/* Where a panel's marks go. */
struct frame {
    struct arena *arena;
    FILE *out;
    double left, top, width, height;
    struct scale x, y;
};

static double across(const struct frame *frame, double place)
{
    return frame->left + place * frame->width;
}

static double down(const struct frame *frame, double place)
{
    return frame->top + (1 - place) * frame->height;
}

static void write_escaped(FILE *out, struct label label)
{
    for (const wchar_t *c = label.text; *c; c++)
        fprintf(out, wcschr(L"<>&\"'", *c) ? "&#%u;" : "%lc", (wint_t)*c);
}

static void write_text(FILE *out, double x, double y, const char *attributes, struct label label)
{
    if (!label.width)
        return;
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    write_escaped(out, label);
    fputs("</text>\n", out);
}

static void write_segment(const struct frame *frame, struct spot s)
{
    if (!isnan(s.x + s.y + s.x2 + s.y2))
        fprintf(frame->out, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>\n", across(frame, s.x),
                down(frame, s.y), across(frame, s.x2), down(frame, s.y2));
}

/* No box is too thin to see. A bar's height is its tool tip. */
static void write_box(const struct frame *frame, struct spot s, double height)
{
    if (isnan(s.x + s.y + s.x2 + s.y2) || height == 0)
        return;
    double tall = fmax(fabs(s.y2 - s.y) * frame->height, 1);
    fprintf(frame->out, "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\"",
            across(frame, fmin(s.x, s.x2)), down(frame, fmin(s.y, s.y2)) - tall,
            fmax(fabs(s.x2 - s.x) * frame->width, 1), tall);
    fprintf(frame->out, isnan(height) ? "/>\n" : "><title>%.7g</title></rect>\n", height);
}

static void write_line(const struct frame *frame, const struct mark *mark)
{
    struct mark line = scale_line(&frame->x, &frame->y, mark, frame->width);
    const struct spot *s = line.spots;
    fputs("<path d=\"", frame->out);
    for (size_t i = 0; i < line.count; i++) {
        bool starts = !i || isnan(s[i - 1].x + s[i - 1].y);
        if (!isnan(s[i].x + s[i].y))
            fprintf(frame->out, "%c%.1f %.1f", starts ? 'M' : 'L', across(frame, s[i].x),
                    down(frame, s[i].y));
    }
    if (mark->shape == SHAPE_AREA && line.count)
        fprintf(frame->out, "V%.1fH%.1fZ", down(frame, 0), across(frame, s[0].x));
    fputs("\"/>\n", frame->out);
}

static void write_band(const struct frame *frame, const struct mark *mark)
{
    fputs("<polygon points=\"", frame->out);
    for (size_t i = 0; i < 2 * mark->count; i++) {
        bool back = i >= mark->count;
        struct spot s =
            scale_spot(&frame->x, &frame->y, mark->spots[back ? 2 * mark->count - 1 - i : i]);
        if (!isnan(s.x + s.y + s.y2))
            fprintf(frame->out, "%.1f,%.1f ", across(frame, s.x), down(frame, back ? s.y2 : s.y));
    }
    fputs("\"/>\n", frame->out);
}

/* Series differ in their outlines as well as their colours. */
static void write_point(const struct frame *frame, enum ink ink, struct spot s, double opacity)
{
    double x = across(frame, s.x), y = down(frame, s.y), r = looks[ink].radius;
    if (ink <= INK_SERIES) {
        fprintf(frame->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"", x, y, r);
    } else {
        int k = (int)ink - INK_SERIES - 1, corners = 3 + k % 2, turns = k / 2;
        fputs("<polygon points=\"", frame->out);
        for (int i = 0; i < corners; i++) {
            double angle = 2 * M_PI * (i + turns * 0.375) / corners;
            fprintf(frame->out, "%.1f,%.1f ", x + 1.5 * r * sin(angle), y - 1.5 * r * cos(angle));
        }
        putc('"', frame->out);
    }
    fprintf(frame->out, opacity < 1 ? " opacity=\"%.2f\"/>\n" : "/>\n", opacity);
}

/* Points within two pixels are written as one darker point, which bounds the size of the file. */
static void write_points(const struct frame *frame, const struct mark *mark)
{
    size_t n_across = (size_t)frame->width / 2, n_up = (size_t)frame->height / 2;
    unsigned *counts = NEW(frame->arena, unsigned, (n_across + 1) * (n_up + 1));
    double each = mark->ink == INK_ALERT ? 1 : fmin(14 / sqrt((double)mark->count), 1);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < mark->count; i++) {
            struct spot s = scale_spot(&frame->x, &frame->y, mark->spots[i]);
            if (!(s.x >= 0 && s.x <= 1 && s.y >= 0 && s.y <= 1))
                continue;
            unsigned *count = counts + (size_t)(s.y * (double)n_up) * (n_across + 1) +
                              (size_t)(s.x * (double)n_across);
            if (pass && *count)
                write_point(frame, mark->ink, s, fmax(1 - pow(1 - each, *count), 0.1));
            *count = pass ? 0 : *count + 1;
        }
    arena_release(counts);
}

static void open_style(FILE *out, const struct mark *mark)
{
    const char *stroke = looks[mark->ink].stroke, *fill = looks[mark->ink].fill;
    if (mark->shape == SHAPE_POINTS)
        fprintf(out, "<g fill=\"%s\">\n", stroke);
    else if (mark->shape == SHAPE_BAND || mark->shape == SHAPE_BOXES)
        fprintf(out, "<g fill=\"%s\"%s>\n", fill,
                mark->shape == SHAPE_BOXES ? " shape-rendering=\"crispEdges\"" : "");
    else if (mark->shape == SHAPE_BARS || mark->shape == SHAPE_AREA)
        fprintf(out, "<g fill=\"%s\" stroke=\"%s\" stroke-width=\"0.6\">\n", fill, stroke);
    else if (mark->symbol && mark->count > 100) /* a trace, in which dashes would be lost */
        fprintf(out, "<g fill=\"none\" stroke=\"%s\" stroke-width=\"0.7\" opacity=\"0.75\">\n",
                stroke);
    else
        fprintf(out,
                "<g fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-dasharray=\"%s\">\n",
                stroke, looks[mark->ink].thickness, dashes[mark->ink] ? dashes[mark->ink] : "none");
}

static void write_mark(const struct frame *frame, const struct mark *mark)
{
    open_style(frame->out, mark);
    if (mark->shape == SHAPE_LINE || mark->shape == SHAPE_AREA)
        write_line(frame, mark);
    else if (mark->shape == SHAPE_BAND)
        write_band(frame, mark);
    else if (mark->shape == SHAPE_POINTS)
        write_points(frame, mark);
    else
        for (size_t i = 0; i < mark->count; i++) {
            struct spot s = scale_spot(&frame->x, &frame->y, mark->spots[i]);
            if (mark->shape == SHAPE_BARS)
                write_box(frame, (struct spot){s.x, 0, s.x2, fmax(s.y, 0)}, mark->spots[i].y);
            else if (mark->shape == SHAPE_BOXES)
                write_box(frame, s, NAN);
            else
                write_segment(frame, mark->shape == SHAPE_RULE_X   ? (struct spot){s.x, 0, s.x, 1}
                                     : mark->shape == SHAPE_RULE_Y ? (struct spot){0, s.y, 1, s.y}
                                                                   : s);
        }
    fputs("</g>\n", frame->out);
}

static void write_axes(const struct frame *frame)
{
    FILE *out = frame->out;
    double foot = down(frame, 0);
    fprintf(out, "<path fill=\"none\" stroke=\"#444444\" d=\"M%.1f %.1fV%.1fh%.1f", frame->left,
            frame->top, foot, frame->width);
    for (size_t i = 0; i < frame->x.n_ticks; i++)
        fprintf(out, "M%.1f %.1fv%d", across(frame, frame->x.ticks[i].place), foot, TICK);
    for (size_t i = 0; i < frame->y.n_ticks; i++)
        fprintf(out, "M%.1f %.1fh-%d", frame->left, down(frame, frame->y.ticks[i].place), TICK);
    fputs("\"/>\n", out);
    for (size_t i = 0; i < frame->x.n_ticks; i++)
        write_text(out, across(frame, frame->x.ticks[i].place), foot + LINE + 1,
                   "text-anchor=\"middle\"", frame->x.ticks[i].label);
    for (size_t i = 0; i < frame->y.n_ticks; i++)
        write_text(out, frame->left - 2 * TICK, down(frame, frame->y.ticks[i].place) + TICK,
                   "text-anchor=\"end\"", frame->y.ticks[i].label);
}

static void write_panel(const struct figure *figure, size_t p, struct frame frame,
                        double outer_left)
{
    const struct panel *panel = figure->panels[p];
    struct arena *arena = figure->arena;
    int length = (int)(frame.width / CHARACTER);
    frame.x = scale_across(arena, &panel->x, length, 0.025);
    fprintf(frame.out,
            "<clipPath id=\"panel%zu\"><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>"
            "</clipPath>\n<g clip-path=\"url(#panel%zu)\">\n",
            p, frame.left, frame.top, frame.width, frame.height, p);
    for (size_t m = 0; m < panel->n_marks; m++)
        write_mark(&frame, panel->marks[m]);
    fputs("</g>\n", frame.out);
    write_axes(&frame);
    write_text(frame.out, across(&frame, 0.5), frame.top - 6,
               "text-anchor=\"middle\" font-weight=\"bold\"",
               label_new(arena, panel->title, length));
    write_text(frame.out, across(&frame, 0.5), down(&frame, 0) + 2 * LINE + 3,
               "text-anchor=\"middle\"", label_new(arena, panel->x.label, length + 4));
    if (figure_labels_y(figure, p))
        write_text(frame.out, -down(&frame, 0.5), outer_left + PAD,
                   "text-anchor=\"middle\" transform=\"rotate(-90)\"",
                   label_new(arena, panel->y.label, (int)(frame.height / CHARACTER) + 4));
}

static void write_key(struct frame key, const struct mark *mark)
{
    open_style(key.out, mark);
    if (mark->shape == SHAPE_POINTS)
        write_point(&key, mark->ink, (struct spot){.x = 0.5, .y = 0.5}, 1);
    else if (mark->shape >= SHAPE_AREA && mark->shape <= SHAPE_BOXES)
        write_box(&key, (struct spot){0, 0, 1, 1}, NAN);
    else
        write_segment(&key, (struct spot){0, 0.5, 1, 0.5});
    fputs("</g>\n", key.out);
}

/* The legend and captions, from `top` down. Returns their height, and writes them if `out`. */
static double write_footer(const struct figure *figure, double top, FILE *out)
{
    size_t count;
    const struct mark **entries = figure_legend(figure, &count);
    double width = (double)figure->width, x = width, y = top;
    int length = (int)((width - 2 * PAD) / CHARACTER);
    for (size_t i = 0; i < count; i++) {
        struct label label = label_new(figure->arena, entries[i]->label, length - 4);
        if (x + KEY + (label.width + 1) * CHARACTER > width - PAD) {
            x = PAD;
            y += LINE + 2;
        }
        if (out) {
            write_key((struct frame){.out = out, x, y - 10, KEY, 11}, entries[i]);
            write_text(out, x + KEY + 6, y, "class=\"legend\"", label);
        }
        x += KEY + (label.width + 3) * CHARACTER;
    }
    for (size_t i = 0; i < figure->captions.count; i++) {
        y += LINE;
        if (out)
            write_text(out, PAD, y, "fill=\"#666666\" font-size=\"11\"",
                       label_new(figure->arena, figure->captions.items[i], length * 7 / 6));
    }
    return y - top + PAD;
}

/* A frame for each panel, in rows from `top`. Sets *bottom to where they end. */
static struct frame *lay_out(const struct figure *figure, double top, double *bottom)
{
    size_t n = figure->n_panels, n_across = figure_across(figure, n);
    size_t n_down = (n + n_across - 1) / n_across, n_categories = 0;
    double head = 0, foot = LINE + PAD, width = ((double)figure->width - PAD) / (double)n_across;
    for (size_t p = 0; p < n; p++) {
        head = figure->panels[p]->title ? LINE : head;
        foot = figure->panels[p]->x.label ? 2 * LINE + PAD : foot;
        n_categories = MAX(n_categories, figure->panels[p]->y.categories.count);
    }
    double height = fmin(0.52 * width, 340);
    if (figure->height)
        height = ((double)figure->height - top - write_footer(figure, 0, NULL)) / (double)n_down -
                 head - foot;
    else if (n_categories)
        height = (double)n_categories * (n_categories > 20 ? LINE : 1.6 * LINE);
    struct frame *frames = NEW(figure->arena, struct frame, n);
    double *margins = NEW(figure->arena, double, n_across);
    for (size_t p = 0; p < n; p++) {
        frames[p].y = scale_up(figure->arena, figure->panels[p], (int)fmax(height / LINE, 1),
                               (int)(0.4 * width / CHARACTER), false);
        double margin = (frames[p].y.widest + 1) * CHARACTER + TICK;
        margins[p % n_across] =
            fmax(margins[p % n_across], margin + (figure_labels_y(figure, p) ? LINE + TICK : 0));
    }
    for (size_t p = 0; p < n; p++) {
        size_t row = p / n_across, column = p % n_across;
        frames[p].left = round(PAD + (double)column * width + margins[column]) + 0.5;
        frames[p].top = round(top + (double)row * (head + height + foot) + head) + 0.5;
        frames[p].width = round(width - margins[column] - PAD);
        frames[p].height = round(height);
    }
    *bottom = top + (double)n_down * (head + height + foot);
    return frames;
}

static bool draw(const struct figure *figure, FILE *out, struct status *status)
{
    double bottom;
    struct frame *frames = lay_out(figure, figure->title ? 2 * LINE + PAD : PAD, &bottom);
    for (size_t p = 0; p < figure->n_panels; p++)
        if (frames[p].width < LEAST_SIDE || frames[p].height < LEAST_SIDE)
            return FAIL(status, "the plot does not fit\nraise --width or --height");
    double height = round(bottom + write_footer(figure, 0, NULL));
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%.0f\" "
            "viewBox=\"0 0 %zu %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
            "font-size=\"12\" fill=\"#222222\" stroke-linejoin=\"round\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            figure->width, height, figure->width, height);
    write_text(out, PAD, PAD + LINE, "font-size=\"15\" font-weight=\"bold\"",
               label_new(figure->arena, figure->title, (int)figure->width / (CHARACTER + 2)));
    size_t n_across = figure_across(figure, figure->n_panels);
    for (size_t p = 0; p < figure->n_panels; p++) {
        frames[p].arena = figure->arena;
        frames[p].out = out;
        if (!figure->panels[p]->vacant)
            write_panel(figure, p, frames[p],
                        PAD + (double)(p % n_across * (figure->width - PAD)) / (double)n_across);
    }
    write_footer(figure, bottom - TICK, out);
    fputs("</svg>\n", out);
    return true;
}

const struct canvas svg_canvas = {.least_width = 200,
                                  .least_height = 120,
                                  .most_size = 10000,
                                  .panel_width = 235,
                                  .margin = 60,
                                  .bin_width = 6,
                                  .draw = draw};
