/* A table as the terms of a design see it: the rows in use, and expressions over them. */
#ifndef FORMULA_FRAME_H
#define FORMULA_FRAME_H

#include "base/hash.h"
#include "dist/dist.h"
#include "formula/design.h"
#include "formula/fitted-constants.h"
#include "io/table.h"

/* What has been read of one column, on the rows in use. */
struct frame_column {
    double *numbers;
    struct labels labels;
};

struct frame {
    struct arena *arena;
    const struct table *table;
    const struct scope *constants;
    bool fitting, predicting, without_groups;
    struct strings groupings;
    bool partial;         /* a row may lack some of its outcomes */
    bool missing_allowed; /* while reading what a row may lack */
    size_t n_rows;
    const size_t *rows, *numbers; /* positions in the table; and numbers in the input */
    struct frame_column *columns;
    struct fitted_constants *fitted_constants;
    const struct fitted_constants
        *whole;          /* of the request's, whose terms must keep their meaning; or NULL */
    struct scope scope;  /* columns, constants, scale(), summaries, and comparisons with labels */
    struct index *names; /* those given out so far, and the notes made */
    size_t n_cells;
    struct index *computed; /* names that serve as columns, in the order of their values; or NULL */
    const double **computed_values;
    struct status *status;
};

/* A frame on the request's table, whose rows are yet to be chosen. It is fitting unless there is a
 * header to recall constants from. */
struct frame *frame_new(struct arena *arena, const struct design_request *request,
                        const struct header *header, struct status *status);

/* Which of the table's columns some nodes name. frame_mark is a visitor of names. */
struct marks {
    const struct frame *frame;
    bool *named;
    bool *observed; /* if outcomes are optional, whether each row of the table has any; else NULL */
};
struct marks frame_marks(const struct frame *frame);
void frame_mark(void *marks, const struct node *name);

/* Whether a row that lacks some of several outcomes counts for the rest. */
bool frame_keeps_partial(const struct frame *frame);

/* For each row of the table, whether it lacks a column that the node names. */
bool *frame_lacking(const struct frame *frame, const struct node *node);

/* Mark one of several outcomes, of which a row needs any. */
void frame_mark_optional(struct marks *marks, const struct node *outcome);

/* Take the rows in which nothing needed is missing, and start a hash with their numbers. */
bool frame_choose_rows(struct frame *frame, const struct marks *needed, uint64_t *hash);

/* Fail with a message about one row. False, like FAIL. */
#define FAIL_IN_ROW(frame, row, ...)                                                               \
    (status_set((frame)->status, STATUS_FAILED, __VA_ARGS__),                                      \
     status_prefix((frame)->status, "%s", frame_where(frame, row)), false)

const char *frame_where(const struct frame *frame, size_t row);

/* The column that a node names, or -1. The second says why not. */
ptrdiff_t frame_find(const struct frame *frame, const struct node *node);
ptrdiff_t frame_require(const struct frame *frame, const struct node *node);

/* Make a name stand for values by row; and find those, or NULL. */
void frame_add_computed(struct frame *frame, const char *name, const double *values);
const double *frame_computed(const struct frame *frame, const char *name);

/* Whether a node names either kind of column, and not a constant. */
bool frame_varies(const struct frame *frame, const struct node *node);

/* Whether the fit had no column of a name, which may then mean something else. */
bool frame_fit_lacked(struct frame *frame, const struct node *name);

/* Whether a node names a column of words, or of TRUE and FALSE, and fail if that is unclear. */
bool frame_kind(struct frame *frame, const struct node *node, enum column_kind *kind);

/* A column on the rows in use, or NULL. */
const double *frame_numbers(struct frame *frame, size_t column);
const struct labels *frame_labels(struct frame *frame, size_t column);

/* Room for computed columns of the named term, or NULL past the limit on size. */
double **frame_allot(struct frame *frame, size_t n_columns, const char *term);

/* Give back such columns. */
void frame_release(struct frame *frame, size_t n_columns, const double **columns);

/* The least and the greatest of a column's values that are not NaN. */
struct interval frame_range(const struct frame *frame, const double *values);

/* The constants of the fit to all the rows, or NULL if this is that fit. The second keeps a list
 * for this fit, or else takes that one's. */
const struct fitted_constants *frame_earlier(const struct frame *frame);
bool frame_keep_for_whole(struct frame *frame, const char *name, struct strings *list);

/* Whether the text is new among frame->names, which it joins. */
bool frame_claim(struct frame *frame, const char *text);

/* From evaluate.c: the frame's scope; an expression's value in each row; and the same if they are
 * all finite, or missing where that is allowed. */
struct scope frame_scope(struct frame *frame);
const double *frame_evaluate_any(struct frame *frame, const struct node *node);
const double *frame_evaluate(struct frame *frame, const struct node *node);

bool frame_check_finite(struct frame *frame, const char *name, const double *values);

/* From calendar.c: bind a call such as month(date), and leave any other alone. */
bool calendar_resolve(struct frame *frame, const struct node *call, struct binding *binding);

/* From fingerprint.c: a hash of all that has been read, and the names of those columns. */
uint64_t frame_fingerprint(const struct frame *frame, struct strings *used);

/* A hash of numbers, or of the labels that they number. Labels that are numbers count as such. */
uint64_t fingerprint_values(uint64_t hash, size_t n, const double *values,
                            const struct strings *levels);

#endif
