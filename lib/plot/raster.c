#include "plot/raster.h"

#include <math.h>

enum { BRAILLE = 0x2800, FULL_BRAILLE = 0x28ff, EIGHTHS = 0x2580 };

enum stroke { POINT, LINE, FILL, FLAT, UPRIGHT };

/* A character for each stroke. A blank stands for dots of braille. */
static const struct {
    const wchar_t *ascii, *unicode;
    int colour;
} looks[N_INKS] = {
    [INK_MAIN] = {L"o*#-|", L"  █─│", 32},
    [INK_OUTER] = {L"...-:", L"· ░─│", 110},
    [INK_INNER] = {L":::=|", L"··▒━┃", 68},
    [INK_CENTRE] = {L"**#-|", L"●•█─│", 32},
    [INK_DATA] = {L"o##=|", L"○●█━┃", 0},
    [INK_ALERT] = {L"XXX-|", L"××█─│", 196},
    [INK_GUIDE] = {L"...-:", L"···╌┊", 244},
    [INK_SERIES] = {L"*****", L"  ***", 32},
    {L"ooooo", L"  ooo", 208},
    {L"+++++", L"  +++", 35},
    {L"xxxxx", L"  xxx", 170},
    {L"=====", L"  ===", 178},
    {L"%%%%%", L"  %%%", 44},
    {L"@@@@@", L"  @@@", 160},
    {L"~~~~~", L"  ~~~", 244},
    [INK_SHADE] = {L".....", L"·····", 153},
    {L":::::", L"∶∶∶∶∶", 117},
    {L"-----", L"░░░░░", 75},
    {L"+++++", L"▒▒▒▒▒", 39},
    {L"*****", L"▚▚▚▚▚", 33},
    {L"#####", L"▓▓▓▓▓", 27},
    {L"@@@@@", L"█████", 21},
};

static bool is_series(const struct mark *mark)
{
    return mark && mark->ink >= INK_SERIES && mark->ink < INK_SHADE;
}

/* Series in braille would differ only in colour, so without it they keep their symbols. */
static struct glyph glyph_of(const struct figure *figure, const struct mark *mark,
                             enum stroke stroke)
{
    bool unicode = figure->unicode && (figure->colour || !is_series(mark));
    wchar_t c = (unicode ? looks[mark->ink].unicode : looks[mark->ink].ascii)[stroke];
    c = c == L' ' ? BRAILLE : mark->symbol ? (unsigned char)mark->symbol : c;
    return (struct glyph){{c}, figure->colour ? looks[mark->ink].colour : 0, mark};
}

static enum stroke stroke_of(const struct mark *mark)
{
    switch (mark->shape) {
    case SHAPE_POINTS:
        return POINT;
    case SHAPE_LINE:
        return LINE;
    case SHAPE_SEGMENTS:
        return mark->count && mark->spots[0].x == mark->spots[0].x2 &&
                       mark->spots[0].y != mark->spots[0].y2
                   ? UPRIGHT
                   : FLAT;
    case SHAPE_RULE_X:
        return UPRIGHT;
    case SHAPE_RULE_Y:
        return FLAT;
    default:
        return FILL;
    }
}

struct glyph raster_sample(const struct figure *figure, const struct mark *mark)
{
    struct glyph glyph = glyph_of(figure, mark, stroke_of(mark));
    if (glyph.text[0] == BRAILLE)
        glyph.text[0] = L'⠶';
    return glyph;
}

int raster_cell(double place, int n)
{
    if (!(place > -1e-9 && place < 1 + 1e-9))
        return place > 0 ? n : -1;
    return MIN((int)(place * n + 1e-6), n - 1);
}

/* Dots are counted from the lower left: two across a cell and four up, or else one. */
struct pen {
    struct raster *raster;
    struct glyph glyph;
    int across, up; /* in the whole panel */
};

static void dab(const struct pen *pen, int x, int y)
{
    static const int bits[2][4] = {{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}};
    struct raster *raster = pen->raster;
    struct glyph glyph = pen->glyph;
    if (x < 0 || x >= pen->across || y < 0 || y >= pen->up)
        return;
    bool dotted = glyph.text[0] == BRAILLE;
    struct glyph *cell =
        raster->foot + (dotted ? x / 2 : x) - (ptrdiff_t)(dotted ? y / 4 : y) * raster->stride;
    if (glyph.mark->ink == INK_GUIDE && cell->mark)
        return;
    if (dotted) {
        bool has_dots = cell->text[0] >= BRAILLE && cell->text[0] <= FULL_BRAILLE;
        glyph.text[0] |= bits[x % 2][y % 4] | (has_dots ? cell->text[0] : 0);
    } else if (is_series(glyph.mark) && is_series(cell->mark) && cell->text[0] != glyph.text[0]) {
        glyph = (struct glyph){{RASTER_SHARED}, 0, glyph.mark};
        raster->shared = true;
    }
    *cell = glyph;
}

static void dab_column(const struct pen *pen, int x, double y, double y2)
{
    int last = raster_cell(fmax(y, y2), pen->up);
    for (int row = raster_cell(fmin(y, y2), pen->up); row <= last; row++)
        dab(pen, x, row);
}

/* The heights of a straight line where it enters and leaves a column, within its own ends. */
static void cross(double x, double y, double x2, double y2, int column, int n, double heights[2])
{
    for (int side = 0; side < 2; side++) {
        double along = x == x2 ? side : ((double)(column + side) / n - x) / (x2 - x);
        heights[side] = y + (y2 - y) * fmin(fmax(along, 0), 1);
    }
}

/* A gentle slope takes one dot a column. A steep one, and each vertex, takes all that it reaches.
 */
static void draw_segment(const struct pen *pen, struct spot s)
{
    if (isnan(s.x + s.y + s.x2 + s.y2))
        return;
    int last = raster_cell(fmax(s.x, s.x2), pen->across);
    for (int x = raster_cell(fmin(s.x, s.x2), pen->across); x <= last; x++) {
        double heights[2];
        cross(s.x, s.y, s.x2, s.y2, x, pen->across, heights);
        double middle = (heights[0] + heights[1]) / 2;
        double half = fmax(fabs(heights[1] - heights[0]) - 1.0 / pen->up, 0) / 2;
        dab_column(pen, x, middle - half, middle + half);
    }
}

static void draw_line(const struct pen *pen, const struct mark *mark)
{
    struct mark line = scale_line(&pen->raster->x, &pen->raster->y, mark, pen->across);
    const struct spot *s = line.spots;
    for (size_t i = 0; i < line.count; i++) {
        bool inner = i && i + 1 < line.count && !isnan(s[i - 1].y + s[i + 1].y);
        if (!inner || (s[i].y - s[i - 1].y) * (s[i + 1].y - s[i].y) <= 0)
            dab(pen, raster_cell(s[i].x, pen->across), raster_cell(s[i].y, pen->up));
        if (i)
            draw_segment(pen, (struct spot){s[i - 1].x, s[i - 1].y, s[i].x, s[i].y});
    }
}

static void draw_band(const struct pen *pen, struct spot a, struct spot b)
{
    if (isnan(a.x + a.y + a.y2 + b.x + b.y + b.y2))
        return;
    for (int x = raster_cell(a.x, pen->across); x <= raster_cell(b.x, pen->across); x++) {
        double low[2], high[2];
        cross(a.x, a.y, b.x, b.y, x, pen->across, low);
        cross(a.x, a.y2, b.x, b.y2, x, pen->across, high);
        dab_column(pen, x, fmin(low[0], low[1]), fmax(high[0], high[1]));
    }
}

/* The cells whose middles are between two places; or else the one that they are in. */
static void cells_between(double a, double b, int n, int cells[2])
{
    cells[0] = (int)fmax(floor(fmin(a, b) * n + 0.5 - 1e-6), 0);
    cells[1] = (int)fmin(floor(fmax(a, b) * n + 0.5 - 1e-6), n) - 1;
    if (cells[1] < cells[0])
        cells[0] = cells[1] = raster_cell((a + b) / 2, n);
}

static void draw_box(const struct pen *pen, struct spot s)
{
    int columns[2], rows[2];
    if (isnan(s.x + s.y + s.x2 + s.y2))
        return;
    cells_between(s.x, s.x2, pen->across, columns);
    cells_between(s.y, s.y2, pen->up, rows);
    for (int x = columns[0]; x <= columns[1]; x++)
        for (int y = rows[0]; y <= rows[1]; y++)
            dab(pen, x, y);
}

/* The top of a bar shows parts of a row, and the least bar shows. */
static void draw_stack(struct pen pen, int x, double height)
{
    double rows = fmin(height, 1) * pen.up;
    int full = (int)(rows + 1e-6);
    for (int y = 0; y < full; y++)
        dab(&pen, x, y);
    double part = rows - full;
    if (part < (full ? 0.07 : 1e-12))
        return;
    if (pen.glyph.text[0] == L'█')
        pen.glyph.text[0] = EIGHTHS + (wchar_t)fmax(round(8 * part), 1);
    else if (pen.glyph.text[0] == L'#' && part < 0.8)
        pen.glyph.text[0] = part < 0.4 ? L'.' : L':';
    dab(&pen, x, full);
}

/* Each column is as high as the highest thing in it. */
static void draw_stacks(const struct pen *pen, const struct mark *mark)
{
    const struct raster *raster = pen->raster;
    double *heights = NEW(mark->arena, double, (size_t)pen->across);
    for (size_t i = 0; i < mark->count; i++) {
        struct spot s = scale_spot(&raster->x, &raster->y, mark->spots[i]);
        if (mark->shape == SHAPE_AREA && i + 1 < mark->count)
            s.x2 = scale_place(&raster->x, mark->spots[i + 1].x);
        int columns[2];
        cells_between(s.x, s.x2, pen->across, columns);
        for (int x = MAX(columns[0], 0); x <= MIN(columns[1], pen->across - 1); x++)
            heights[x] = fmax(heights[x], s.y);
    }
    for (int x = 0; x < pen->across; x++)
        draw_stack(*pen, x, heights[x]);
}

/* Where points crowd, a cell's character says how many it holds. */
static void draw_cloud(struct pen pen, const struct mark *mark)
{
    static const wchar_t ascii[] = L".:+*#", shades[] = L"·░▒▓█";
    struct raster *raster = pen.raster;
    size_t n_cells = (size_t)raster->n_columns * (size_t)raster->n_rows, most = 0;
    size_t *counts = NEW(mark->arena, size_t, n_cells);
    for (size_t i = 0; i < mark->count; i++) {
        int x = raster_cell(scale_place(&raster->x, mark->spots[i].x), raster->n_columns);
        int y = raster_cell(scale_place(&raster->y, mark->spots[i].y), raster->n_rows);
        if (x >= 0 && x < raster->n_columns && y >= 0 && y < raster->n_rows) {
            size_t count = ++counts[y * raster->n_columns + x];
            most = MAX(most, count);
        }
    }
    pen.across = raster->n_columns;
    pen.up = raster->n_rows;
    for (size_t i = 0; i < n_cells; i++) {
        if (!counts[i])
            continue;
        size_t level = (size_t)(4.99 * pow((double)(counts[i] - 1) / (double)most, 0.7));
        pen.glyph.text[0] = (raster->figure->unicode ? shades : ascii)[level];
        dab(&pen, (int)i % pen.across, (int)i / pen.across);
    }
}

void raster_draw(struct raster *raster, const struct mark *mark)
{
    struct glyph glyph = glyph_of(raster->figure, mark, stroke_of(mark));
    bool dotted = glyph.text[0] == BRAILLE;
    struct pen pen = {raster, glyph, raster->n_columns * (dotted ? 2 : 1),
                      raster->n_rows * (dotted ? 4 : 1)};
    if (mark->shape == SHAPE_LINE) {
        draw_line(&pen, mark);
        return;
    }
    if (mark->shape == SHAPE_BARS || mark->shape == SHAPE_AREA) {
        draw_stacks(&pen, mark);
        return;
    }
    if (mark->shape == SHAPE_POINTS && mark->ink == INK_MAIN && !mark->label &&
        mark->count > (size_t)(pen.across * pen.up) / (dotted ? 2 : 4)) {
        draw_cloud(pen, mark);
        return;
    }
    for (size_t i = 0; i < mark->count; i++) {
        struct spot s = scale_spot(&raster->x, &raster->y, mark->spots[i]);
        if (mark->shape == SHAPE_POINTS)
            dab(&pen, raster_cell(s.x, pen.across), raster_cell(s.y, pen.up));
        else if (mark->shape == SHAPE_BAND)
            draw_band(&pen, scale_spot(&raster->x, &raster->y, mark->spots[i - (i > 0)]), s);
        else if (mark->shape == SHAPE_BOXES)
            draw_box(&pen, s);
        else if (mark->shape == SHAPE_RULE_Y)
            draw_segment(&pen, (struct spot){0, s.y, 1, s.y});
        else if (mark->shape == SHAPE_RULE_X)
            dab_column(&pen, raster_cell(s.x, pen.across), 0, 1);
        else if (s.x == s.x2 && !isnan(s.y + s.y2))
            dab_column(&pen, raster_cell(s.x, pen.across), s.y, s.y2);
        else
            draw_segment(&pen, s);
    }
}
