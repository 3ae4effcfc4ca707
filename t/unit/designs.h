/* Designs from text, for tests. Data are CSV with '/' between rows. */
#ifndef UNIT_DESIGNS_H
#define UNIT_DESIGNS_H

#include "expect.h"
#include "formula/design.h"

struct example {
    const char *model; /* a formula for sigma is one for a parameter; others have responses */
    const char *data;
    enum read_as kind;
    const char *levels; /* as for --levels, or NULL */
    const char *notes;  /* set to what was said on standard error */
};

struct design *example_build(struct trial *t, struct example *example);

/* Save a design, pass its header through text, and rebuild it on other data. */
struct design *example_rebuild(struct trial *t, struct example *example, const struct design *fit,
                               const char *data, enum design_use use);

/* "1,2.5,3" */
const char *numbers_text(struct trial *t, size_t n, const double *values);

void expect_text_at(struct trial *t, const char *got, const char *want, bool whole,
                    const char *file, int line);

#define EXPECT_TEXT(t, got, want) expect_text_at(t, got, want, true, __FILE__, __LINE__)
#define EXPECT_PART(t, got, want) expect_text_at(t, got, want, false, __FILE__, __LINE__)

#endif
