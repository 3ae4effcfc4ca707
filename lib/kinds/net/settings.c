#include "kinds/net/settings.h"

#include "io/number.h"
#include "model/kinds.h"

const char *const net_method_names[] = {"ensemble", "laplace",   "last-layer", "bbb",  "dropout",
                                        "swag",     "multiswag", "sgld",       "nuts", NULL};
const char *const net_activation_names[] = {"relu", "tanh", NULL};

enum { MOST_UNITS = 100000 }; /* in a layer */

enum {
    ANY = ~0,
    TRAINED = ~(1 << NET_NUTS),
    INDEPENDENT = TRAINED & ~(1 << NET_SGLD),
    SWAGS = 1 << NET_SWAG | 1 << NET_MULTISWAG
};

#define AT(member) #member, offsetof(struct net_settings, member)

static const struct number {
    const char *name;
    size_t offset;
    int methods; /* that use it, as bits */
    bool whole;
    double least, most, usual;
} numbers[] = {
    {AT(members), INDEPENDENT, true, 1, 1e4, 1},
    {AT(draws), ANY, true, 1, 1e6, 0},
    {AT(epochs), TRAINED, true, 1, 1e7, 0},
    {AT(batch), TRAINED, true, 1, 1e9, 0},
    {AT(rank), SWAGS, true, 2, 1000, 20},
    {AT(steps), 1 << NET_SGLD, true, 10, 1e9, 6000},
    {AT(rate), TRAINED, false, 1e-6, 1, 0.05},
    {AT(holdout), TRAINED, false, 0, 0.5, 0.2},
    {AT(dropout), 1 << NET_DROPOUT, false, 0.001, 0.9, 0.1},
    {AT(temperature), 1 << NET_SGLD, false, 1e-6, 1e3, 1},
};

static bool is_whole_within(double value, double least, double most)
{
    return value == floor(value) && value >= least && value <= most;
}

static bool read_number(const struct model_request *request, const struct number *number,
                        struct net_settings *settings, struct status *status)
{
    double *value = (double *)((char *)settings + number->offset);
    const char *text = kind_setting(request, number->name);
    bool used = number->methods >> settings->method & 1;
    *value = used ? number->usual : 0;
    if (!text)
        return true;
    if (!used)
        return MISUSE(status, "--%s has no effect with -m %s", number->name,
                      net_method_names[settings->method]);
    if (number_parse(text, value) && *value >= number->least && *value <= number->most &&
        (!number->whole || *value == floor(*value)))
        return true;
    return MISUSE(status, "--%s takes a %snumber from %.10g to %.10g, not '%s'", number->name,
                  number->whole ? "whole " : "", number->least, number->most, text);
}

static bool read_hidden(struct arena *arena, const char *text, struct layers *layers,
                        struct status *status)
{
    struct strings widths = text_split(arena, text ? text : "", ',');
    bool valid = widths.count && widths.count < MOST_LAYERS;
    for (size_t l = 0; valid && l < widths.count; l++) {
        double width;
        valid = number_parse(widths.items[l], &width) && is_whole_within(width, 1, MOST_UNITS);
        layers->widths[l + 1] = valid ? (size_t)width : 0;
    }
    layers->count = widths.count + 1;
    return valid || MISUSE(status, "--hidden takes up to %d widths from 1 to %d, such as 50,50",
                           MOST_LAYERS - 1, MOST_UNITS);
}

bool net_settings_read(struct arena *arena, const struct model_request *request,
                       struct net_settings *settings, struct status *status)
{
    int method = kind_choice(arena, request, "method", net_method_names, status);
    int activation = kind_choice(arena, request, "activation", net_activation_names, status);
    if (method < 0 || activation < 0)
        return false;
    *settings = (struct net_settings){(enum net_method)method,
                                      .layers.activation = (enum activation)activation};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (!read_number(request, &numbers[i], settings, status))
            return false;
    if (!kind_setting(request, "members"))
        settings->members = method == NET_ENSEMBLE ? 10 : method == NET_MULTISWAG ? 5 : 1;
    return read_hidden(arena, kind_setting(request, "hidden"), &settings->layers, status);
}
