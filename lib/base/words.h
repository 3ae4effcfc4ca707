/* The words of a text in any script, by Unicode's rules and ICU's dictionaries. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include "base/arena.h"

#include <stdbool.h>

struct words;

struct words *words_new(void);
void words_free(struct words *words);

/* Start on a text of less than 2 GB. False if it is not UTF-8. */
bool words_start(struct words *words, const char *text, size_t length);

/* The next word, with case and compatible forms folded (NFKC_Casefold), or NULL at the end. Numbers
 * and punctuation are not words. The result lasts until words_free. */
const char *words_next(struct words *words);

#endif
