#include "kinds/mixture/parts.h"

#include "num/vector.h"

static size_t add_single(struct arena *arena, struct mixture *mixture, const char *name,
                         bool present)
{
    if (!present)
        return ABSENT;
    strings_add(arena, &mixture->model.variables, name);
    return mixture->model.variables.count - 1;
}

static size_t add_slots(struct arena *arena, struct mixture *mixture, const char *stem, bool hidden)
{
    struct strings *variables = &mixture->model.variables;
    for (size_t k = 1; k <= mixture->layout.n_slots; k++)
        strings_add(arena, variables, text_format(arena, "%s%s[%zu]", stem, hidden ? "__" : "", k));
    return variables->count - mixture->layout.n_slots;
}

static void add_components(struct arena *arena, struct mixture *mixture, bool hidden)
{
    mixture->layout.parameters = mixture->model.variables.count;
    EACH_FACET(mixture)
        for (size_t i = 0; i < facet->stems.count; i++)
            add_slots(arena, mixture, facet->stems.items[i], hidden);
    mixture->layout.weights = add_slots(arena, mixture, "weight", hidden);
}

void row_lay_out(struct arena *arena, struct mixture *mixture, size_t n_slots)
{
    struct row_layout *layout = &mixture->layout;
    bool finite = mixture_is_finite(mixture);
    layout->n_slots = n_slots;
    if (finite)
        add_components(arena, mixture, false);
    layout->n_clusters = add_single(arena, mixture, "n_clusters", true);
    layout->n_large = add_single(arena, mixture, "n_large", mixture->settings.least_size);
    layout->n_components = add_single(arena, mixture, "n_components", mixture->urn.kind == URN_MFM);
    layout->alpha = add_single(arena, mixture, "alpha", true);
    layout->discount = add_single(arena, mixture, "discount", mixture->urn.kind == URN_PY);
    mixture->model.n_main = mixture->model.variables.count;
    layout->rest = add_single(arena, mixture, "rest__", !finite);
    if (!finite)
        add_components(arena, mixture, true);
    layout->sizes = add_slots(arena, mixture, "size", true);
}

static void put(double *row, size_t position, double value)
{
    if (position != ABSENT)
        row[position] = value;
}

/* A variational size is an expectation, so it is rounded. */
double row_count_clusters(const struct mixture *mixture, const double *row, size_t least_size)
{
    size_t count = 0;
    for (size_t k = 0; k < mixture->layout.n_slots; k++)
        count += row[mixture->layout.sizes + k] >= (double)least_size - 0.5;
    return (double)count;
}

void row_write(const struct mixture *mixture, const struct urn *urn, size_t n,
               struct cluster *const *clusters, double rest, double *row)
{
    const struct row_layout *layout = &mixture->layout;
    if (n < layout->n_slots)
        vector_fill(mixture->model.variables.count, NAN, row);
    for (size_t k = 0; k < n; k++) {
        double *values = row + layout->parameters + k;
        EACH_FACET(mixture) {
            facet->methods->write(facet, clusters[k]->cells + facet->offset, values,
                                  layout->n_slots);
            values += facet->stems.count * layout->n_slots;
        }
        row[layout->weights + k] = exp(clusters[k]->log_weight);
        row[layout->sizes + k] = cluster_size(clusters[k]);
    }
    put(row, layout->n_clusters, row_count_clusters(mixture, row, 1));
    put(row, layout->n_large, row_count_clusters(mixture, row, mixture->settings.least_size));
    put(row, layout->n_components, (double)urn->k);
    put(row, layout->alpha, urn->alpha);
    put(row, layout->discount, urn->discount);
    put(row, layout->rest, rest);
}

size_t row_read(const struct mixture *mixture, const double *row, struct urn *urn,
                struct cluster *const *clusters)
{
    const struct row_layout *layout = &mixture->layout;
    size_t k = 0;
    for (; k < layout->n_slots && (!k || !isnan(row[layout->weights + k])); k++) {
        const double *values = row + layout->parameters + k;
        EACH_FACET(mixture) {
            facet->methods->read(facet, clusters[k]->cells + facet->offset, values,
                                 layout->n_slots);
            values += facet->stems.count * layout->n_slots;
        }
        clusters[k]->log_weight = log(row[layout->weights + k]);
    }
    *urn = urn_start(&mixture->urn, mixture->data.count, NULL);
    urn->alpha = row[layout->alpha];
    urn->discount = layout->discount == ABSENT ? 0 : row[layout->discount];
    if (layout->n_components != ABSENT)
        urn->k = (size_t)fmin(fmax(row[layout->n_components], (double)k), MFM_MOST_COMPONENTS);
    return k;
}
