/* The text canvas: a page of characters, with a frame and labels round each panel's raster. */
#include "plot/raster.h"

#include <math.h>

enum { MARGIN = 9, GUTTER = 2, FEWEST_ROWS = 3, FEWEST_COLUMNS = 6 };

enum frame_part { FRAME_SIDE, FRAME_SIDE_TICK, FRAME_CORNER, FRAME_FOOT, FRAME_FOOT_TICK };

struct page {
    const struct figure *figure;
    struct arena *arena;
    int width, n_lines;
    struct glyph *cells;
    bool shared;
};

static struct glyph *cell_at(const struct page *page, int line, int column)
{
    return page->cells + (ptrdiff_t)line * page->width + column;
}

/* Returns the first of them. */
static int add_lines(struct page *page, int count)
{
    int first = page->n_lines;
    page->n_lines += count;
    page->cells = arena_resize(page->arena, page->cells,
                               (size_t)page->n_lines * (size_t)page->width, sizeof *page->cells);
    for (struct glyph *cell = cell_at(page, first, 0); cell < cell_at(page, page->n_lines, 0);)
        *cell++ = (struct glyph){.text = {L' '}};
    return first;
}

static void put_label(const struct page *page, int line, int column, struct label label)
{
    struct glyph *cell = cell_at(page, line, column), *base = cell;
    for (const wchar_t *c = label.text; *c; c++) {
        int width = wcwidth(*c);
        if (width) {
            base = cell;
            for (int i = 0; i < width; i++)
                *cell++ = (struct glyph){.text = {i ? 0 : *c}};
        } else if (base < cell && wcslen(base->text) + 1 < LENGTH(base->text)) {
            base->text[wcslen(base->text)] = *c;
        }
    }
}

/* As near to being centred on a column as it can be, from `left` up to `right`. */
static int centred(struct label label, int middle, int left, int right)
{
    return MAX(MIN(middle - label.width / 2, right - label.width), left);
}

static void put_frame(const struct page *page, int line, int column, enum frame_part part)
{
    *cell_at(page, line, column) =
        (struct glyph){.text = {(page->figure->unicode ? L"│┤└─┬" : L"|++-+")[part]}};
}

/* A panel's place on the page. Its title is on the line above `top`. */
struct slot {
    int left, right, top, n_rows;
    int side; /* the column of the vertical axis */
};

static void draw_side(const struct page *page, struct slot slot, const struct scale *y,
                      const struct panel *panel)
{
    bool grounded = panel_is_grounded(panel) && panel->y.ends[0] == 0;
    for (int row = 0; row < slot.n_rows; row++)
        put_frame(page, slot.top + row, slot.side, FRAME_SIDE);
    for (const struct tick *tick = y->ticks; tick < y->ticks + y->n_ticks; tick++) {
        int row = grounded ? (int)ceil(tick->place * slot.n_rows - 1e-6) - 1
                           : raster_cell(tick->place, slot.n_rows);
        int line = slot.top + slot.n_rows - 1 - row;
        if (cell_at(page, line, slot.side - 2)->text[0] != L' ')
            continue;
        put_label(page, line, slot.side - 1 - tick->label.width, tick->label);
        if (!panel->y.categories.count)
            put_frame(page, line, slot.side, FRAME_SIDE_TICK);
    }
}

static void draw_foot(const struct page *page, struct slot slot, const struct raster *raster,
                      const char *name)
{
    int line = slot.top + slot.n_rows, first = slot.side + 1, vacant = slot.left;
    put_frame(page, line, slot.side, FRAME_CORNER);
    for (int x = 0; x < raster->n_columns; x++)
        put_frame(page, line, first + x, FRAME_FOOT);
    for (size_t i = 0; i < raster->x.n_ticks; i++) {
        struct tick tick = raster->x.ticks[i];
        int column = first + raster_cell(tick.place, raster->n_columns);
        int start = centred(tick.label, column, slot.left, slot.right);
        if (start < vacant || start + tick.label.width > slot.right)
            continue;
        put_frame(page, line, column, FRAME_FOOT_TICK);
        put_label(page, line + 1, start, tick.label);
        vacant = start + tick.label.width + 1;
    }
    struct label label = label_new(page->arena, name, slot.right - slot.left);
    if (name)
        put_label(page, line + 2,
                  centred(label, first + raster->n_columns / 2, slot.left, slot.right), label);
}

/* The vertical axis is named above it, unless the title needs the room. */
static void draw_head(const struct page *page, struct slot slot, size_t p, int middle)
{
    const struct panel *panel = page->figure->panels[p];
    int width = slot.right - slot.left, left = slot.left;
    struct label title = label_new(page->arena, panel->title, width);
    struct label name = label_new(page->arena, panel->y.label, width);
    if (figure_labels_y(page->figure, p) &&
        (!title.width || name.width + title.width < width - 1)) {
        put_label(page, slot.top - 1, left, name);
        left += name.width + 2;
    }
    if (title.width)
        put_label(page, slot.top - 1, centred(title, middle, left, slot.right), title);
}

static void draw_panel(struct page *page, struct slot slot, size_t p, struct scale y)
{
    const struct panel *panel = page->figure->panels[p];
    int n_columns = slot.right - slot.side - 1;
    int n_bins = (int)(panel->x.n_bins ? panel->x.n_bins : panel->x.categories.count);
    if (n_bins && n_columns % n_bins < n_columns / 4)
        n_columns -= n_columns % n_bins;
    struct raster raster = {page->figure,
                            cell_at(page, slot.top + slot.n_rows - 1, slot.side + 1),
                            page->width,
                            n_columns,
                            slot.n_rows,
                            scale_across(page->arena, &panel->x, n_columns, 0.5 / (n_columns - 1)),
                            y,
                            false};
    for (size_t m = 0; m < panel->n_marks; m++)
        raster_draw(&raster, panel->marks[m]);
    page->shared |= raster.shared;
    if (panel->title || panel->y.label)
        draw_head(page, slot, p, slot.side + 1 + n_columns / 2);
    draw_side(page, slot, &y, panel);
    draw_foot(page, slot, &raster, panel->x.label);
}

/* Returns the column after it. */
static int add_entry(struct page *page, int column, struct glyph sample, const char *text)
{
    struct label label = label_new(page->arena, text, page->width - 2);
    if (column + 2 + label.width > page->width) {
        add_lines(page, 1);
        column = 0;
    }
    *cell_at(page, page->n_lines - 1, column) = sample;
    put_label(page, page->n_lines - 1, column + 2, label);
    return column + label.width + 5;
}

static void add_paragraph(struct page *page, const char *text)
{
    struct strings words = text_split(page->arena, text, ' ');
    int column = page->width;
    for (size_t i = 0; i < words.count; i++) {
        struct label word = label_new(page->arena, words.items[i], page->width);
        if (column + word.width > page->width || !i) {
            add_lines(page, 1);
            column = 0;
        }
        put_label(page, page->n_lines - 1, column, word);
        column += word.width + 1;
    }
}

static void add_footer(struct page *page)
{
    const struct figure *figure = page->figure;
    size_t count;
    const struct mark **entries = figure_legend(figure, &count);
    int column = page->width;
    for (size_t i = 0; i < count; i++)
        column = add_entry(page, column, raster_sample(figure, entries[i]), entries[i]->label);
    if (page->shared)
        add_entry(page, column, (struct glyph){.text = {RASTER_SHARED}}, "several");
    for (size_t i = 0; i < figure->captions.count; i++)
        add_paragraph(page, figure->captions.items[i]);
}

/* What all the panels share. */
struct grid {
    int n_across, n_down, n_rows;
    bool has_head, has_name;
};

static struct grid grid_of(const struct page *page, int n_other_lines)
{
    const struct figure *figure = page->figure;
    struct grid grid = {.n_across = (int)figure_across(figure, figure->n_panels)};
    grid.n_down = ((int)figure->n_panels + grid.n_across - 1) / grid.n_across;
    size_t n_categories = 0;
    bool tiled = figure->panels[0]->x.categories.count ||
                 figure->panels[0]->x.n_bins; /* only tiles can share a row */
    for (size_t p = 0; p < figure->n_panels; p++) {
        const struct panel *panel = figure->panels[p];
        grid.has_head |= panel->title || panel->y.label;
        grid.has_name |= panel->x.label != NULL;
        n_categories = MAX(n_categories, panel->y.categories.count);
    }
    int each = ((int)figure->height - n_other_lines) / grid.n_down;
    int usual = grid.n_down > 2 ? 6 : grid.n_down > 1 ? 8 : grid.n_across > 1 ? 12 : 16;
    grid.n_rows = figure->height ? each - 2 - grid.has_head - grid.has_name : usual;
    if (n_categories && (!figure->height || grid.n_rows >= (int)n_categories))
        grid.n_rows = (int)n_categories;
    else if (grid.n_rows < FEWEST_ROWS || (n_categories && !tiled))
        grid.n_rows = 0;
    return grid;
}

static bool add_panels(struct page *page, struct grid grid, struct status *status)
{
    const struct figure *figure = page->figure;
    int gutter = grid.n_across > 1 ? GUTTER : 0, width = (page->width + gutter) / grid.n_across;
    int *margins = NEW(page->arena, int, (size_t)grid.n_across), top = 0;
    struct scale *scales = NEW(page->arena, struct scale, figure->n_panels);
    for (size_t p = 0; p < figure->n_panels; p++) {
        int *margin = margins + (int)p % grid.n_across;
        scales[p] = scale_up(page->arena, figure->panels[p], grid.n_rows, width * 2 / 5, true);
        *margin = MAX(*margin, MAX(scales[p].widest, 1) + 1);
        if (width - gutter - *margin - 1 < FEWEST_COLUMNS)
            return FAIL(status, "the plot does not fit in %d columns\nraise --width", page->width);
    }
    for (size_t p = 0; p < figure->n_panels; p++) {
        int across = (int)p % grid.n_across, left = across * width;
        if (!across)
            top = add_lines(page, grid.has_head + grid.n_rows + 2 + grid.has_name) + grid.has_head;
        struct slot slot = {left, left + width - gutter, top, grid.n_rows, left + margins[across]};
        if (!figure->panels[p]->vacant)
            draw_panel(page, slot, p, scales[p]);
    }
    return true;
}

static void write_page(const struct page *page, FILE *out)
{
    for (int line = 0; line < page->n_lines; line++) {
        const struct glyph *cell = cell_at(page, line, 0), *end = cell + page->width;
        while (end > cell && end[-1].text[0] == L' ')
            end--;
        int colour = 0;
        for (; cell < end; cell++) {
            if (cell->colour != colour)
                fprintf(out, cell->colour ? "\033[38;5;%dm" : "\033[%dm", cell->colour);
            colour = cell->colour;
            fprintf(out, "%ls", cell->text);
        }
        fputs(colour ? "\033[0m\n" : "\n", out);
    }
}

static bool draw(const struct figure *figure, FILE *out, struct status *status)
{
    struct page page = {figure, figure->arena, .width = (int)figure->width};
    struct page footer = page; /* only to be measured, at its longest */
    for (size_t m = 0; m < figure->panels[0]->n_marks; m++)
        footer.shared |= figure->panels[0]->marks[m]->ink == series_ink(1);
    add_footer(&footer);
    if (figure->title)
        add_paragraph(&page, figure->title);
    struct grid grid = grid_of(&page, page.n_lines + footer.n_lines);
    if (!grid.n_rows)
        return FAIL(status, "the plot does not fit in %zu lines\nraise --height, or leave it out",
                    figure->height);
    if (!add_panels(&page, grid, status))
        return false;
    add_footer(&page);
    write_page(&page, out);
    return true;
}

const struct canvas text_canvas = {.least_width = 20,
                                   .least_height = 5,
                                   .most_size = 2000,
                                   .panel_width = 36,
                                   .margin = MARGIN,
                                   .bin_width = 1,
                                   .draw = draw};
