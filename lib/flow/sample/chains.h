/* The methods that run independent Markov chains. */
#ifndef FLOW_SAMPLE_CHAINS_H
#define FLOW_SAMPLE_CHAINS_H

#include "flow/sample/methods.h"

sample_function sample_by_nuts;

/* For a method that names its kernel. */
sample_function sample_by_kernel;

#endif
