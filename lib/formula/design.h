/* From formulas and a table to plain arrays. Every array by row has design->n_rows items, and may
 * be shared by several parts. Names carry their formula's prefix, but no b_, sd_ or sds_. */
#ifndef FORMULA_DESIGN_H
#define FORMULA_DESIGN_H

#include "dist/family/family.h"
#include "lang/program.h"

struct edge;
struct header;
struct table;

enum {
    DESIGN_MOST_COLUMNS = 5000, /* of one formula, or of one group term */
    DESIGN_MOST_PLAIN = 100000, /* beside those: variables that are columns as they are */
    DESIGN_MOST_CELLS = 1 << 29 /* rows times computed columns: 4 GB */
};

enum read_as {
    READ_NUMBERS,
    READ_BINARY,     /* 0 and 1 as they are; else two labels, of which the second is 1 */
    READ_CATEGORIES, /* 0, 1, ... number the levels */
    READ_ORDERED     /* likewise; the order is that of numbers, or declared */
};

struct formula {
    const struct node *left; /* the response and its additions; NULL for another parameter */
    const struct node *right;
    const char *prefix; /* "" or, say, "sigma_" */
    enum read_as kind;
    bool has_baseline; /* hazard */
    /* The me() that this is the hidden formula of; or NULL. Of `right` it has only the plain terms,
     * and any me() before that one. */
    const struct node *reading;
};

struct design_request {
    size_t n_formulas;
    const struct formula *formulas;
    const struct table *table;
    const struct scope *constants; /* names that are not columns; may be NULL */
    bool without_groups; /* in a rebuild: read no labels, and give every row the first group */
    bool keeps_partial;  /* a row may lack some of its outcomes, which are then NaN */
    const struct header *whole; /* of the fit to all the rows, if these are some; or NULL */
};

/* mi(x), me(x, s) or mo(x). */
struct latent_variable {
    const struct node *call;
    const char *name, *of;   /* me(x), and x */
    const double *stand_ins; /* for its values */
    size_t n_levels;         /* of mo(), whose stand-ins are their numbers; or 0 */
    const uint32_t *level;
};

struct regressor {
    const char *name;
    const double *values;
    bool is_product; /* so shifting a predictor adds multiples of earlier columns to it */
    const struct latent_variable *latent; /* one of its factors; or NULL */
    const double *rest;                   /* the product of the others; NULL if there are none */
};

static inline bool is_imputed_column(const struct regressor *column)
{
    return column->latent && !column->latent->level;
}

/* One column of a response. */
struct outcome {
    const char *name;     /* y, or log(y) */
    const char *column;   /* y: the first column of the data in it */
    const double *values; /* see DESIGN_PREDICT */
    const double
        *log_jacobian; /* log |d values / d column| if they are a monotone function of it */
};

/* Additions that the formula lacks are NULL. */
struct observed {
    size_t n_outcomes; /* several for cbind(a, b), mvbind(a, b) and (a, b); 0 without a left side */
    struct outcome *outcomes;
    struct strings levels; /* of categories, or of a binary response that has labels */
    const double *scores;  /* those of categories, if they are numbers */
    const double *trials, *se, *weights;
    bool se_with_sigma;
    bool is_imputed, is_noisy;   /* it has mi(); and that gave the se */
    const double *censoring;     /* values of enum censoring */
    const double *interval_end;  /* the upper bound of rows that are CENSORED_INTERVAL */
    const double *lower, *upper; /* of trunc(); either may be NULL, and values may be infinite */
    size_t n_knots;
    const double *knots; /* of a baseline hazard, as logs of times */
};

struct grouping {
    const char *name;      /* g, or a:b; without the prefix */
    struct strings levels; /* sorted; after the first n_fitted come those new to a rebuilt design */
    size_t n_fitted;
    const uint32_t *level; /* by row */
};

/* (1 + x | g). The sd of an effect is named sd_GROUPING__EFFECT. */
struct group_term {
    struct grouping grouping;
    size_t n_effects;
    struct regressor *effects; /* an intercept is first, and has values too: all ones */
    bool has_intercept, correlated;
    const double *origins; /* where uncorrelated effects are so, if not at zero; else NULL */
    const char *link;      /* p of (1 | p | g), which other terms may share; or NULL */

    /* Under mm(), a row has a weighted sum of several levels' effects. */
    size_t n_members;
    struct member {
        const uint32_t *level;
        const double *weights;
    } * members;

    /* Under gr(cov = ), the lower Cholesky factor of the covariance among the levels; or NULL. */
    const double *relations;
};

/* Areas and their neighbours. Each connected part is a run of areas, and islands come last. */
struct map {
    size_t n_parts, n_edges;
    const size_t *ends; /* of each part */
    const struct edge *edges;
    const double *degrees;
};

/* car(), whose grouping has all the map's areas. */
struct car_term {
    const char *name;
    enum car_type { CAR_PROPER, CAR_INTRINSIC, CAR_BYM2 } type;
    struct grouping grouping;
    struct map map;
};

/* The wiggly part of s() or te(), or of one level of their `by`: centred columns. Their
 * coefficients are independent normal(0, sds), and their mean squares sum to 1. Or else there are
 * two sds, and a coefficient's precision is the sum of its penalties over their squares. */
struct smooth {
    const char *name;       /* s(x), or s(x):g[a] */
    size_t size, n_columns; /* the first is its k */
    const double **columns, *penalties[2];
    const double *x;    /* by row, close where the rows are; NaN in those of other levels */
    const double *by;   /* which multiplies the columns; or NULL */
    bool sized_by_user; /* k was given */
    const struct cubics *cubics;

    /* The rest is private. */
    const struct smooth_kind *kind;
    const double *inputs[2];
    double period;
};

/* gp(x) is the sum of columns[j] * sqrt(S(frequencies[j])) * z[j], with z standard normal and S the
 * kernel's spectral density in angular frequency. All is on the scale of x. */
struct gp_term {
    const char *name; /* gp(x) */
    size_t n_inputs, n_columns;
    const double **columns;
    const double *frequencies; /* their lengths, if there are two inputs */
    const double *x, *by;      /* as a smooth has them */
    double range;              /* of the widest input in the fit */
    double shortest, longest;  /* the length scales that this basis represents */
    bool sized_by_user;        /* k or c was given */
    struct gp_basis *basis;    /* private */
};

/* The distinct times of rw() or ar(), in order within each series: points starts[s] up to
 * starts[s + 1] belong to series s. Under ar() each point has one row, and times are counts of
 * its step. */
struct time_term {
    const char *name;       /* rw(time), or ar(time) */
    size_t order, ma_order; /* p and q of arma() */
    struct grouping series; /* without gr, one level and a NULL name */
    size_t n_points;
    const size_t *starts;
    const double *times;
    const double *gaps;    /* since the point before; 0 for the first of a series */
    const uint32_t *point; /* by row */

    /* A rebuilt design has the points of the fit as well as those of its own rows. This gives each
     * point's number in the fit, or -1. */
    const ptrdiff_t *fitted;
};

/* The right side of one formula. */
struct predictor {
    bool has_intercept;
    bool names_intercept; /* as in 0 + Intercept, so that it belongs to the class b */
    size_t n_columns;     /* population-level, uncentred, without the intercept */
    struct regressor *columns;
    const double *offset; /* or NULL */
    size_t n_groups, n_smooths, n_gps, n_walks, n_cars;
    struct group_term *groups;
    struct smooth *smooths;
    struct gp_term *gps;
    struct time_term *walks;
    struct car_term *cars;
    struct time_term *ar; /* or NULL */
};

/* Whether it has nothing but an intercept, an offset and plain columns. */
bool predictor_is_plain(const struct predictor *predictor);

struct design {
    size_t n_rows;
    const size_t *rows;    /* positions in the table; see table_row_number */
    const size_t *numbers; /* in the input */
    size_t n_formulas;
    struct observed *responses;    /* one for each formula */
    struct predictor *predictors;  /* likewise */
    struct strings used;           /* the columns read, as the table names them */
    struct strings groupings;      /* the names that label groups with effects */
    uint64_t fingerprint;          /* of the values used */
    uint64_t response_fingerprint; /* of the responses' own columns, with their row numbers */
    bool is_partial;               /* rows may lack outcomes */
    struct frame *frame;           /* private */
};

/* Incomplete rows are left out, with a note. */
struct design *design_build(struct arena *arena, const struct design_request *request,
                            struct status *status);

/* Write every constant that the design took from its data. */
void design_save(const struct design *design, struct header *header);

enum design_use {
    DESIGN_SCORE,  /* as in the fit: responses are needed, and incomplete rows are left out */
    DESIGN_PREDICT /* a missing predictor is refused. Outcomes' values are NaN where missing, and
                      NULL if the table lacks them; unknown weights are 1, and unknown censoring is
                      none. */
};

/* The design that was saved, given the same formulas, on any rows. */
struct design *design_rebuild(struct arena *arena, const struct design_request *request,
                              const struct header *header, enum design_use use,
                              struct status *status);

/* Give a gp() term of a built design a basis for these length scales, or as near as the limit on
 * its size allows: see its shortest and longest afterwards. */
void design_resize_gp(struct design *design, struct gp_term *term, double shortest, double longest);

/* Likewise give a spline this size, or about twice the columns, as far as its rows allow. */
void design_resize_smooth(struct design *design, struct smooth *smooth, size_t size);
void design_refine_smooth(struct design *design, struct smooth *smooth);

/* "file:line" of one of the design's rows. Only this needs the table to be kept. */
const char *design_where(const struct design *design, size_t row);

#endif
