/* Where a function of one variable changes sign, when no bracket is known. */
#ifndef NUM_CROSSING_H
#define NUM_CROSSING_H

/* Search outward from 0, as far as the logs of doubles go, and then to the last digit. The function
 * may have steps and plateaus, and may be NaN over part of the line. NaN if none is found. */
double crossing_find(double (*function)(void *context, double x), void *context);

#endif
