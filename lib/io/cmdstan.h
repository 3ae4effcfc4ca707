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

#endif
