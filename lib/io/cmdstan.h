/* What the comments and names of CmdStan's CSV files mean. */
#ifndef IO_CMDSTAN_H
#define IO_CMDSTAN_H

#include "io/header.h"

bool cmdstan_starts(const char *comment);
bool cmdstan_ends_warmup(const char *comment);

/* Add a setting such as "#   thin = 3" to `settings`; other comments are ignored. */
void cmdstan_read_setting(struct header *settings, const char *comment);

/* The rows that come before the draws: saved warm-up, or the mean of an approximation. */
size_t cmdstan_leading_rows(const struct header *settings);

/* The draws that a finished run has, or 0 if that is not known. */
size_t cmdstan_promised_draws(const struct header *settings);

/* The settings that have a key in our own streams, under that key. */
struct header cmdstan_translate(const struct header *settings);

/* theta.1.2 as theta[1,2]. */
const char *cmdstan_name(struct arena *arena, const char *name);

/* Our variables as the columns of such a file. */
struct cmdstan_layout {
    struct strings names;
    ptrdiff_t *sources; /* the variable behind each; -1 for a column of zeros */
    bool nuts;          /* all the sampler's columns are there */
};

struct cmdstan_layout cmdstan_lay_out(struct arena *arena, const struct strings *variables);

/* What stands before and after the rows of one chain. */
void cmdstan_write_opening(FILE *out, const struct header *header,
                           const struct cmdstan_layout *layout, size_t chain, size_t n_draws);
void cmdstan_write_closing(FILE *out);

/* Our comments that say how far draws can be trusted. They travel as settings with this prefix. */
extern const char *const cmdstan_kept_keys[];
#define CMDSTAN_KEPT "bda_"

#endif
