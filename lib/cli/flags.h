/* The options that concern tables, draws and shards. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "cli/tool.h"
#include "io/report.h"
#include "io/shard.h"

bool flag_real(struct tool *tool, const char *text, void *target);   /* a finite double */
bool flag_format(struct tool *tool, const char *text, void *target); /* enum report_format */
bool flag_shard(struct tool *tool, const char *text, void *target);  /* struct shards */

/* clang-format off */
#define FORMAT_FLAG(format) \
    {"format", 0, "FORMAT", "csv, tsv, json or table (default: table on a terminal, else csv)", \
     flag_format, format}
#define TABLE_FLAGS(options) \
    {"names", 0, "LIST", "names for the columns of the data", flag_text, &(options)->names}, \
    {"na", 0, "LIST", "what marks a missing value (default: NA, NULL and the like)", flag_text, \
     &(options)->na}, \
    {"levels", 0, "COLUMN=LIST", "the labels of a column, in order", flag_list, &(options)->levels}
#define DATA_FLAG(path) \
    {"data", 'd', "FILE", "the data of the fit, if they have moved or came through a pipe", \
     flag_text, path}
#define PARTIAL_FLAG(partial) \
    {"partial", 0, NULL, "accept a stream that was cut short", flag_switch, partial}
#define VARIABLES_FLAG(lists) \
    {"variables", 'V', "LIST", "only these variables, such as 'b_*,sigma,theta'", flag_list, lists}
#define SHARD_FLAGS(shards) \
    {"shard", 0, "K/N", "do only share K of N, for --merge; see bda-cluster(7)", flag_shard, \
     shards}, \
    {"merge", 0, "FILE", "finish the run from its shards; - is standard input", flag_list, \
     &(shards)->paths}
/* clang-format on */

/* Check the options, and read whatever is to be merged. */
bool shards_from_tool(struct shards *shards, struct tool *tool, size_t n_parts);

#endif
