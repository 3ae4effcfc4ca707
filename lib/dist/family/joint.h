/* Several families on the same rows, as one likelihood. They are independent given their operands,
 * but that one's response may be among another's predictors.
 *
 * Such a response is latent in the rows where it is missing or noisy. Its value there is the one
 * that has a given standard normal score, under its own family and any noisy reading. The predictor
 * holds a stand-in for it, and a product adds the slope times the difference.
 *
 * A normal one whose only use is in the mean of one other normal response is integrated out. Its
 * score is then 0, and its spread widens that response's sigma. */
#ifndef DIST_FAMILY_JOINT_H
#define DIST_FAMILY_JOINT_H

#include "dist/family/family.h"

struct joint_part {
    struct likelihood likelihood;   /* prepared, and NaN where a row lacks it */
    size_t first_mean, first_other; /* of its operands, among the joint's */
    bool is_hidden; /* it has no columns, and is no part of a row's log likelihood */
    size_t first_column, first_mean_column;

    /* If it may be latent: its values as read and as the predictors have them, and its scores. */
    const double *values, *stand_ins;
    bool is_noisy; /* its se is that of a reading */
    size_t scores; /* an operand */
    bool is_integrated, is_widened;
};

struct joint_product {
    size_t operand, slope; /* the second is a scalar operand */
    size_t part;           /* whose value it multiplies; before that of the operand */
    size_t number;         /* of the column that it mends, in its predictor */
    const double *column;  /* a further factor; or NULL */
};

struct joint {
    size_t n_parts, n_products;
    struct joint_part *parts;
    struct joint_product *products;
    size_t n_operands, n_links; /* the means of the parts that show come first */
    size_t n_columns, n_means;  /* beside others, an ordinal part has its mean score */
    bool replicates; /* simulated responses serve as predictors, in place of those that were read */
};

static inline size_t joint_operand(const struct joint_part *part, size_t own)
{
    size_t n_means = likelihood_parameter_size(&part->likelihood, 0);
    return own < n_means ? part->first_mean + own : part->first_other + own - n_means;
}

/* Which of a part's operands a product joins, or SIZE_MAX. */
size_t joint_target(const struct joint_part *part, const struct joint_product *product);

/* Once the parts and the products are there, mark those that can be integrated out. */
void joint_integrate(struct joint *joint);

bool joint_is_predictor(const struct joint *joint, size_t p);
bool joint_is_latent(const struct joint_part *part, size_t row);

/* The likelihood of them all, which borrows the joint. If only one part shows, it looks like that
 * one, whose weights are then those of whole rows. */
struct likelihood joint_likelihood(struct arena *arena, const struct joint *joint, const double *y);

/* Like likelihood_mean: the linear predictors of the means; and a column of values for each part,
 * which are set only where it is latent. Those that are integrated out are drawn given their rows'
 * responses, or without a random stream take their means. */
void joint_links(const struct likelihood *likelihood, size_t first_row, size_t count,
                 const struct operand *operands, double *out);
void joint_latents(const struct likelihood *likelihood, size_t first_row, size_t count,
                   const struct operand *operands, struct random *random, double *out);

#endif
