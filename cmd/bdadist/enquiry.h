/* The tables that bdadist writes: one question, put to some distributions in turn. */
#ifndef BDADIST_ENQUIRY_H
#define BDADIST_ENQUIRY_H

#include "calc/distribution.h"
#include "cli/points.h"
#include "io/report.h"

enum question {
    QUESTION_SUMMARY,
    QUESTION_PROBABILITIES, /* at the values in the list */
    QUESTION_QUANTILES,     /* at these probabilities */
    QUESTION_STICKS,        /* that a process needs to leave less than these masses */
    QUESTION_COVARIANCES,   /* under a process, of sets with these masses */
    N_QUESTIONS
};

struct enquiry {
    enum question question;
    struct points list;
    bool log, upper;      /* probabilities are logs; those of quantiles are of the upper tail */
    bool names_rows;      /* a last column says which distribution a row is about */
    struct report report; /* starts with only its arena */
};

/* Add the rows for one distribution, whose arguments are all known. */
bool enquiry_answer(struct enquiry *enquiry, struct distribution *distribution,
                    struct status *status);

#endif
