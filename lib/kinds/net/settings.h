/* A network's shape and its method of fitting, from the settings of a request. */
#ifndef KINDS_NET_SETTINGS_H
#define KINDS_NET_SETTINGS_H

#include "kinds/net/layers.h"
#include "kinds/net/net.h"

enum net_method {
    NET_ENSEMBLE,
    NET_LAPLACE,
    NET_LAST_LAYER,
    NET_BBB,
    NET_DROPOUT,
    NET_SWAG,
    NET_MULTISWAG,
    NET_SGLD,
    NET_NUTS
};

struct net_settings {
    enum net_method method;
    struct layers layers; /* as yet with only the hidden widths */

    /* Whole numbers. Draws, epochs and batch are 0 where the fit is to choose. */
    double members, draws, epochs, batch, rank, steps;
    double rate, holdout, dropout, temperature;
};

/* Settings that the method would not use are refused. */
bool net_settings_read(struct arena *arena, const struct model_request *request,
                       struct net_settings *settings, struct status *status);

#endif
