/* Readers of CmdStan's files take the sampler's columns to come first, and a name with points to be
 * part of a whole array whose first index runs fastest. */
#include "base/hash.h"
#include "io/cmdstan.h"
#include "io/draws.h"
#include "io/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const sampler_names[] = {"lp__",        "accept_stat__", "stepsize__",
                                            "treedepth__", "n_leapfrog__",  "divergent__",
                                            "energy__"};

/* Runs of other characters become one underscore. */
static char *identifier(struct arena *arena, const char *name, size_t length)
{
    char *text = NEW(arena, char, length + 2), *end = text;
    if (!isalpha((unsigned char)*name))
        *end++ = 'v';
    for (size_t i = 0; i < length; i++)
        if (isalnum((unsigned char)name[i]) || name[i] == '_')
            *end++ = name[i];
        else if (end[-1] != '_')
            *end++ = '_';
    while (end[-1] == '_')
        *--end = '\0';
    return text;
}

/* Whether the subscript of a name is the place of this element in an array of these extents. */
static bool is_element(struct arena *arena, const char *subscript, size_t element,
                       const struct strings *extents, size_t count)
{
    const char *wanted = "";
    size_t size = 1;
    for (size_t d = 0; d < extents->count; d++) {
        size_t extent = strtoul(extents->items[d], NULL, 10);
        if (!extent || extent > count / size)
            return false;
        wanted = text_format(arena, "%s%c%zu", wanted, d ? ',' : '[', element / size % extent + 1);
        size *= extent;
    }
    return size == count && text_equal(subscript, text_format(arena, "%s]", wanted));
}

static bool is_array(const char *const *names, size_t count, size_t stem)
{
    if (!names[0][stem])
        return false;
    struct arena *scratch = arena_new();
    struct strings extents = text_split(scratch, names[count - 1] + stem + 1, ',');
    bool whole = true;
    for (size_t i = 0; whole && i < count; i++)
        whole = is_element(scratch, names[i] + stem, i, &extents, count);
    arena_free(scratch);
    return whole;
}

static const char *unused(struct arena *arena, struct index *used, const char *wanted)
{
    const char *name = wanted;
    for (size_t k = 2; index_find(used, name, strlen(name)) >= 0; k++)
        name = text_format(arena, "%s_%zu", wanted, k);
    index_add(used, name, strlen(name));
    return name;
}

static void add(struct arena *arena, struct cmdstan_layout *layout, const char *name,
                ptrdiff_t source)
{
    layout->sources[layout->names.count] = source;
    strings_add(arena, &layout->names, name);
}

static void add_run(struct arena *arena, struct cmdstan_layout *layout, struct index *used,
                    const char *const *names, size_t start, size_t end)
{
    size_t stem = draws_stem_length(names[start]);
    const char *array = is_array(names + start, end - start, stem)
                            ? unused(arena, used, identifier(arena, names[start], stem))
                            : NULL;
    for (size_t j = start; j < end; j++) {
        const char *name = names[j];
        if (array) {
            struct strings places =
                text_split(arena, text_copy(arena, name + stem + 1, strlen(name) - stem - 2), ',');
            name = text_format(arena, "%s.%s", array, strings_join(arena, &places, ".", SIZE_MAX));
        } else {
            name = unused(arena, used, identifier(arena, name, strlen(name)));
        }
        add(arena, layout, name, (ptrdiff_t)j);
    }
}

struct cmdstan_layout cmdstan_lay_out(struct arena *arena, const struct strings *variables)
{
    struct cmdstan_layout layout = {
        .sources = NEW(arena, ptrdiff_t, variables->count + LENGTH(sampler_names))};
    const struct strings sampler = {LENGTH(sampler_names), (const char **)sampler_names};
    for (size_t i = 0; i < sampler.count; i++) {
        ptrdiff_t source = strings_find(variables, sampler_names[i]);
        if (source >= 0 || i < 2) /* CmdStan too writes these two, sampler or not */
            add(arena, &layout, sampler_names[i], source);
    }
    layout.nuts = layout.names.count == sampler.count;
    struct index *used = index_new(arena);
    const char *const *names = variables->items;
    for (size_t start = 0, end; start < variables->count; start = end) {
        size_t stem = draws_stem_length(names[start]);
        for (end = start + 1; end < variables->count && names[start][stem] &&
                              strncmp(names[start], names[end], stem + 1) == 0;)
            end++;
        if (strings_find(&sampler, names[start]) < 0)
            add_run(arena, &layout, used, names, start, end);
    }
    return layout;
}

static double setting(const struct header *header, const char *key, double otherwise)
{
    const char *text = header_get(header, key);
    double value;
    return text && number_parse(text, &value) ? value : otherwise;
}

/* CmdStanPy insists on some warm-up and on a metric, so these have stand-ins. rstan wants numbers
 * for what is true or false. */
void cmdstan_write_opening(FILE *out, const struct header *header,
                           const struct cmdstan_layout *layout, size_t chain, size_t n_draws)
{
    fprintf(out,
            "# stan_version_major = 2\n# stan_version_minor = 36\n# stan_version_patch = 0\n"
            "# model = bda\n# method = sample\n#   sample\n#     num_samples = %zu\n"
            "#     num_warmup = 1\n#     save_warmup = 0\n#     thin = 1\n",
            n_draws);
    if (layout->nuts)
        fprintf(out,
                "#     adapt\n#       delta = %g\n#     algorithm = hmc\n#       hmc\n"
                "#         engine = nuts\n#           nuts\n#             max_depth = %.0f\n"
                "#         metric = unit_e\n",
                setting(header, "adapt-delta", 0.8), setting(header, "max-depth", 10));
    else
        fputs("#     algorithm = fixed_param\n", out);
    for (const char *const *key = cmdstan_kept_keys; *key; key++) {
        struct strings values = header_get_all(header, *key);
        for (size_t i = 0; i < values.count; i++) {
            char *line =
                text_format(header->arena, "# " CMDSTAN_KEPT "%s = %s", *key, values.items[i]);
            text_strip_controls(line);
            fprintf(out, "%s\n", line);
        }
    }
    fprintf(out, "# id = %zu\n%s\n", chain,
            strings_join(header->arena, &layout->names, ",", SIZE_MAX));
    if (layout->nuts)
        fputs("# Adaptation terminated\n# Step size = nan\n# No free parameters for unit metric\n",
              out);
}

void cmdstan_write_closing(FILE *out)
{
    fputs("# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n"
          "#                0 seconds (Total)\n# \n",
          out);
}
