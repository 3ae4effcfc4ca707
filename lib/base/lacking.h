/* Names that users know from R, brms and Stan, which mean nothing here. They are no misspellings,
 * so they get advice and no correction. */
#ifndef BASE_LACKING_H
#define BASE_LACKING_H

enum lacking_kind { LACKING_FUNCTION, LACKING_FAMILY, LACKING_DISTRIBUTION, LACKING_OPTION };

/* What to use instead; NULL if the name is not known. */
const char *lacking_advice(enum lacking_kind kind, const char *name);

#endif
