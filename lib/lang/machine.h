/* Runs a program over blocks of rows, with reverse-mode derivatives. Nothing is allocated in a run.
 * A machine belongs to one thread; several may share a program.
 *
 *     machine_start(machine, inputs);
 *     for (size_t first = 0; first < n; first += BLOCK) {
 *         const double *const *values = machine_forward(machine, first, MIN(BLOCK, n - first));
 *         ... a function of the values, and its partial derivatives ...
 *         machine_backward(machine, partials, gradient);
 *     }
 *     machine_finish(machine, gradient);
 *
 * For values alone, leave out machine_backward and machine_finish. If nothing varies by row, make
 * one pass with any number of rows. */
#ifndef LANG_MACHINE_H
#define LANG_MACHINE_H

#include "lang/program.h"

struct machine;

struct machine *machine_new(struct arena *arena, const struct program *program);

/* Compute what is the same for all rows. The inputs are borrowed until the run ends. */
void machine_start(struct machine *machine, const double *inputs);

/* For each expression its n values if it is by row, else its one value. n is at most BLOCK. */
const double *const *machine_forward(struct machine *machine, size_t first, size_t n);

/* Take the derivatives of some total with respect to the last block's values, in the same shapes
 * (NULL for none), and add to the gradient, which is laid out like the inputs. */
void machine_backward(struct machine *machine, const double *const *partials, double *gradient);

/* Add the rest of the gradient: that of the scalar inputs. */
void machine_finish(struct machine *machine, double *gradient);

#endif
