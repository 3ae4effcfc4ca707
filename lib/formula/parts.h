/* The builders of a design's parts, each in the file of its name. */
#ifndef FORMULA_PARTS_H
#define FORMULA_PARTS_H

#include "formula/terms.h"

struct regressors {
    size_t count;
    struct regressor *items;
};

/* Append the columns of terms that are all ordinary. Names have no prefix yet. */
bool columns_build(struct frame *frame, const struct terms *terms, struct regressors *columns);

/* Append the columns of poly(), and of bs() or ns(). Both end with the third, which checks them and
 * names them by what follows the call's name: [1], [2], ... */
bool poly_build(struct frame *frame, const struct node *call, struct regressors *columns);
bool bspline_build(struct frame *frame, const struct node *call, struct regressors *columns);
bool regressors_add_numbered(struct frame *frame, const char *name, size_t count, double **values,
                             struct regressors *columns);

/* Whether it is mi(), me() or mo(); and what that says, or NULL on failure. */
bool is_latent_call(const struct node *node);
const struct latent_variable *latent_build(struct frame *frame, const struct node *call);

/* Whether a variable of a formula is no column, but a term of another kind. */
bool is_special_term(const struct node *node);

/* Each of these adds one term, of the kind that its node is, to a predictor. */
bool groups_build(struct frame *frame, const struct node *node, const char *prefix,
                  struct predictor *predictor);
bool smooth_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor);
bool gp_build(struct frame *frame, const struct node *call, const char *prefix,
              struct predictor *predictor);
bool car_build(struct frame *frame, const struct node *call, const char *prefix,
               struct predictor *predictor);
bool series_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor);

/* The points of `time T by SERIES`, where the second may be NULL. Each has at most one row. */
bool series_declare(struct frame *frame, const struct node *time, const struct node *series,
                    struct time_term *term);

/* The same for the rows alone, whatever the fit had. Several may have one point. */
bool series_lay(struct frame *frame, const struct node *time, const struct node *series,
                struct time_term *term);

#define SERIES_BROKEN                                                                              \
    "a series can lose rows only from its end, since each row leads to the next\n"                 \
    "leave out whole series, or use bdaloo --future"

bool predictor_build(struct frame *frame, const struct formula *formula, const struct terms *terms,
                     struct predictor *predictor);

/* The name of a term, such as sigma_s(x), with `suffix` after it. NULL if the
 * design has it already. */
const char *predictor_name_term(struct frame *frame, const struct node *call, const char *prefix,
                                const char *inside, const char *suffix);

/* groupings.c: the right of a group term's bar, where that is mm() or gr(). */
bool members_build(struct frame *frame, const struct node *call, struct group_term *group);
bool relations_build(struct frame *frame, const struct node *call, struct group_term *group);

/* second-table.c: the file that a quoted name gives. A fit keeps it, so it is read only then. The
 * header is its first row only if `with_header`. */
struct second_table {
    size_t n_rows, n_columns;
    const char *const *cells; /* by rows */
};

bool second_table_read(struct frame *frame, const struct node *name, size_t most_columns,
                       bool with_header, struct second_table *table);

/* neighbours.c: a map, from a table of edges. The areas become all those of either, in its order.
 */
bool neighbours_read(struct frame *frame, const struct node *file, struct strings *areas,
                     struct map *map);

/* The left side of a formula, taken apart. */
struct left_side {
    size_t n_outcomes;
    const struct node *const *outcomes;
    const struct node *trials, *se, *with_sigma, *weights, *censoring, *interval_end, *lower,
        *upper, *n_knots, *knots, *noise;
    bool imputes;
    bool marks_events; /* in place of censoring, as Surv() does */
};

bool additions_parse(const struct node *const *left, struct left_side *side, struct status *status);

/* Mark the columns that a row needs for it, which the end of an interval is not. */
void left_side_mark(const struct left_side *side, struct marks *marks);

/* The outcomes, which continue the fingerprint; and after them the additions. */
bool response_build(struct frame *frame, const struct left_side *side, enum read_as kind,
                    struct observed *response, uint64_t *fingerprint);
bool additions_build(struct frame *frame, const struct left_side *side, struct observed *response);
bool baseline_build(struct frame *frame, const struct left_side *side, struct observed *response);

#endif
