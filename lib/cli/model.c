#include "cli/model.h"

#include "graph/prior.h"
#include "lang/constant.h"
#include "model/written/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *read_model_file(struct arena *arena, const char *path, struct status *status)
{
    FILE *file = fopen(path, "r");
    char *text =
        NEW(arena, char, PARSE_MOST_BYTES + 2); /* one too many, for the parser to refuse */
    size_t length = file ? fread(text, 1, PARSE_MOST_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        status_set(status, STATUS_FAILED, "%s: %s", path, strerror(errno));
    else if (strlen(text) < length)
        status_set(status, STATUS_FAILED, "%s: not UTF-8 text\nconvert it with iconv", path);
    if (file)
        fclose(file);
    for (char *end = text; (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? '\r' : '\n';
    return status->code == STATUS_DONE ? text : NULL;
}

static bool parse_model(struct tool *tool, const struct model_options *options,
                        struct model_request *request)
{
    struct status *status = &tool->status;
    const char *text = options->file ? read_model_file(tool->arena, options->file, status)
                                     : tool->operands.items[0];
    if (!text ||
        !parse_statements(tool->arena, options->file, text, NULL, &request->statements, status))
        return false;
    request->n_own = options->priors_only ? 0 : request->statements.count;
    for (size_t i = request->n_own; i < request->statements.count; i++)
        if (!statement_is_prior(&request->statements.items[i]))
            return FAIL_AT(&request->statements.items[i], status,
                           "this model can have only priors, such as 'mu ~ normal(0, 1)'");
    for (size_t i = 0; i < options->priors.count; i++)
        if (!parse_statements(tool->arena, NULL, options->priors.items[i], NULL,
                              &request->statements, status))
            return false;
    return true;
}

struct coverage {
    struct strings supplied;
    bool complete;
};

static void check_supplied(void *context, const struct node *name)
{
    struct coverage *coverage = context;
    coverage->complete &= strings_find(&coverage->supplied, name->text) >= 0 ||
                          constant_number(name, NULL, &(double){0}, &(struct status){0});
}

/* Whether -v gives every name that the model takes from data. */
static bool values_suffice(struct arena *arena, const struct model_options *options,
                           const struct statements *statements,
                           const struct symbol_table *symbol_table)
{
    const struct strings *values = &options->values;
    struct coverage coverage = {.complete = symbol_table || values->count > 0};
    for (size_t i = 0; i < options->deferred.count; i++)
        strings_add(arena, &coverage.supplied, options->deferred.items[i]);
    for (size_t i = 0; i < values->count; i++)
        strings_add(arena, &coverage.supplied, text_split(arena, values->items[i], '=').items[0]);
    for (size_t i = 0; symbol_table && i < symbol_table->data.count; i++)
        coverage.complete &= strings_find(&coverage.supplied, symbol_table->data.items[i]) >= 0;
    for (size_t i = 0, n_formulas = 0; !symbol_table && i < statements->count; i++) {
        const struct statement *statement = &statements->items[i];
        if (statement->kind == STATEMENT_EXPRESSION)
            node_visit_names(statement->right, check_supplied, &coverage);
        if (statement->kind != STATEMENT_TILDE || statement_is_prior(statement))
            continue;
        /* Later formulas may be for parameters. */
        if (!n_formulas++)
            node_visit_names(statement->left, check_supplied, &coverage);
        node_visit_names(statement->right, check_supplied, &coverage);
    }
    return coverage.complete;
}

static struct table *read_data(struct tool *tool, const struct model_options *options,
                               const struct model_request *request, const char *path)
{
    const struct symbol_table *symbol_table = NULL;
    if (!request->kind && model_is_written(&request->statements) &&
        !(symbol_table = symbol_table_new(tool->arena, request, &tool->status)))
        return NULL;
    if (!path && values_suffice(tool->arena, options, &request->statements, symbol_table))
        return table_from_values(&options->values, &options->table, &tool->status);
    if (!path && symbol_table && options->values.count && isatty(STDIN_FILENO))
        return table_from_values(&options->values, &options->table,
                                 &tool->status); /* to name what is lacking */
    if (!tool_has_input(tool, path))
        return NULL;
    /* Levels may be declared for a column that -v adds. */
    struct table_options reading = {.names = options->table.names, .na = options->table.na};
    struct table *table = table_read(path, &reading, &tool->status);
    if (table && !(table_add_values(table, &options->values, &tool->status) &&
                   table_declare_levels(table, &options->table.levels, &tool->status))) {
        table_free(table);
        return NULL;
    }
    return table;
}

static bool check_operands(struct tool *tool, size_t n_for_model)
{
    const struct strings *operands = &tool->operands;
    if (operands->count < n_for_model)
        return tool_usage(tool, "no model");
    if (operands->count > n_for_model + 1)
        return tool_usage(tool, "too many operands; put the whole model in quotes");
    struct stat file;
    if (n_for_model && !strchr(operands->items[0], '~') && stat(operands->items[0], &file) == 0 &&
        !S_ISDIR(file.st_mode))
        return tool_usage(tool, "the model comes before the data, or from --model FILE");
    return true;
}

struct mentions {
    const struct table *table;
    bool *columns, all;
};

static void mention(void *context, const struct node *name)
{
    struct mentions *mentions = context;
    ptrdiff_t column = table_find(mentions->table, name->text);
    if (column >= 0)
        mentions->columns[column] = true;
    mentions->all |= text_equal(name->text, ".");
}

/* A list is a column, which may go unused like any other. But -v sigma=1 looks as if it did more.
 */
static bool check_mentions(struct tool *tool, const struct model_options *options,
                           const struct model_request *request)
{
    const struct table *table = request->table;
    struct mentions mentions = {table, NEW(tool->arena, bool, table->names.count), false};
    for (size_t i = 0; i < request->statements.count; i++)
        statement_visit_names(&request->statements.items[i], mention, &mentions);
    for (size_t i = 0; !mentions.all && !request->kind && i < options->table.levels.count; i++) {
        const char *name = text_split(tool->arena, options->table.levels.items[i], '=').items[0];
        ptrdiff_t column = table_find(table, name);
        if (column >= 0 && !mentions.columns[column])
            note(&tool->status, "--levels %s has no effect: the model does not use that column",
                 name);
    }
    for (size_t j = 0; !mentions.all && j < table->names.count; j++)
        if (table_is_constant(table, j) && !mentions.columns[j])
            return MISUSE(&tool->status,
                          "-v %s has no effect: the model does not use that name\n"
                          "to fix a parameter, write -p 'NAME ~ constant(VALUE)'",
                          table->names.items[j]);
    return true;
}

struct table *request_from_tool(struct tool *tool, const struct model_options *options,
                                struct model_request *request)
{
    size_t n_for_model = !options->file;
    *request = (struct model_request){.family = options->family,
                                      .link = options->link,
                                      .kind = options->kind,
                                      .settings = options->settings,
                                      .shown = true};
    if (!check_operands(tool, n_for_model) || !parse_model(tool, options, request))
        return NULL;
    const char *path =
        tool->operands.count > n_for_model ? tool->operands.items[n_for_model] : NULL;
    struct table *table = read_data(tool, options, request, path);
    request->table = table;
    if (!table || check_mentions(tool, options, request))
        return table;
    table_free(table);
    return NULL;
}

struct model *model_from_tool(struct tool *tool, const struct model_options *options,
                              enum plan_kind plan, struct header *source)
{
    struct model_request request;
    struct table *table = request_from_tool(tool, options, &request);
    if (!table)
        return NULL;
    request.plan = plan;
    struct model *model = plan == PLAN_NONE ? model_of_prior(tool->arena, request, &tool->status)
                                            : model_new(tool->arena, &request, &tool->status);
    if (model)
        model_record_source(table, model, options->embed_data, source);
    table_free(table);
    return model;
}

bool recall_from_tool(struct stored_fit *stored_fit, struct tool *tool, unsigned accepted,
                      struct draws *draws)
{
    static const char *const stored[] = {"family", "link", "prior",  "value",
                                         "names",  "na",   "levels", "init"};
    struct status *status = &tool->status;
    for (size_t i = 0; i < LENGTH(stored); i++)
        if (tool_was_given(tool, stored[i]))
            return tool_usage(tool, text_format(tool->arena, "--%s needs a model", stored[i]));
    if (draws_read(tool->arena, &tool->operands, NULL, draws, status) &&
        stored_fit_open(stored_fit, tool->arena, draws, accepted, status))
        return true;
    return !header_get(&draws->header, "model") &&
           tool_usage(tool, text_format(tool->arena, "no model, and no draws that hold one: %s",
                                        status->message));
}
