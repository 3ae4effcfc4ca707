/* The first lines of a table, each measured under every separator. */
#ifndef IO_SURVEY_H
#define IO_SURVEY_H

#include "io/record.h"

enum separator { TAB, SEMICOLON, COMMA, BAR, BLANKS, N_SEPARATORS };
extern const char separators[N_SEPARATORS];

enum { SURVEYED_LINES = 32 };

/* What a line looks like under one separator. All but the last four count cells. */
struct shape {
    size_t width;
    size_t used;   /* up to the last that is not empty */
    size_t filled; /* not empty */
    size_t values, words;
    size_t points, commas; /* numbers with that decimal mark, which cannot be one of thousands */
    bool quoted;           /* its first cell is */
    double first;          /* the value of its first cell, or NaN */
    bool counts_up;        /* its filled cells are consecutive whole numbers */
    bool may_be_cut;       /* two neighbours might be the halves of one number, such as 52,100 */
};

struct survey {
    size_t count;
    struct surveyed {
        struct line before;
        bool after_gap, after_comment;
        struct line before_comment;
        struct shape shapes[N_SEPARATORS];
    } lines[SURVEYED_LINES]; /* but for empty ones and comments */
};

/* From the line after this one. The input must be holding. The record is scratch. */
void survey_take(struct survey *survey, struct record *record, struct input *input,
                 struct line line);

/* Under the record's separator. */
struct shape survey_measure(struct record *record, const struct line *line);

/* Past the end of the survey, the last line stands in. */
static inline const struct shape *shape_of(const struct survey *survey, size_t i, enum separator s)
{
    return &survey->lines[MIN(i, survey->count - 1)].shapes[s];
}

/* Whether the header has no cell for a column of row names, as when R's write.table wrote it. */
bool survey_has_row_names(const struct survey *survey, size_t header, enum separator s);

/* The line at which the table starts, and its separator. */
size_t survey_find_start(const struct survey *survey, enum separator *separator);

#endif
