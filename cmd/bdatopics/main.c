#include "cli/fitted-draws.h"
#include "cli/sample.h"
#include "flow/stream.h"
#include "kinds/topics/topics.h"
#include "model/kinds.h"

static const struct manual manual = {
    .name = "bdatopics",
    .usage = "-k K [OPTION...] [CORPUS]\n--process hdp [OPTION...] [CORPUS]\n"
             "--show WHAT [OPTION...] [DRAWS...]",
    .summary =
        "Find the topics of a corpus: a table with the columns doc, word and perhaps count,\n"
        "or a column of texts, or text with a document on each line. Writes draws; or with\n"
        "--show, a table, from the corpus or from draws that were written before.",
    .examples = "bdatopics -k 4 -c 2 -n 50 --thin 2 news.csv > fit.draws\n"
                "bdatopics --show topics fit.draws\n"
                "echo 'Rain stopped the match' | bdatopics --show documents --new - fit.draws",
};

struct settings {
    struct model_options model;
    struct sample_request request;
    struct fitted_draws fitted;
    struct topics_query query;
    size_t n_topics, min_count, n_draws, thin, n_warmup;
    const char *stop_path, *new_path;
    bool hdp, svi, symmetric, lines;
    enum report_format format;
    struct table *corpus, *new_documents;
};

static bool flag_process(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"lda", "hdp", NULL});
    *(bool *)target = choice == 1;
    return choice >= 0;
}

static bool flag_method(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"gibbs", "svi", NULL});
    *(bool *)target = choice == 1;
    return choice >= 0;
}

static bool flag_view(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, topics_views);
    *(enum topics_view *)target = (enum topics_view)choice;
    return choice >= 0;
}

static bool check_settings(struct tool *tool, const struct settings *s, bool fitting, bool showing)
{
    static const char *const for_fits[] = {"process", "method",    "symmetric", "prior",
                                           "stop",    "min-count", "chains",    "chain",
                                           "draws",   "thin",      "warmup",    "embed-data"};
    bool on_documents = showing && s->query.view >= VIEW_DOCUMENTS, reads = fitting || s->new_path;
    const struct idle_rule rules[] = {
        {"symmetric", s->hdp, "with --process hdp"},
        {"new", !on_documents, "without --show documents, proportions or perplexity"},
        {"data", fitting || !on_documents || s->new_path,
         "unless the documents of draws are shown"},
        {"top", on_documents, "on a table of documents"},
        {"format", !showing, "without --show"},
        {"embed-data", showing, "with --show"},
        {"partial", fitting, "on a corpus"},
        {"lines", !reads, "without a corpus or --new"},
        {"text", !reads || s->lines, "unless a table is read"},
        {"names", !reads || s->lines, "unless a table is read"},
        {"na", !reads || s->lines, "unless a table is read"}};
    if (!fitting && !showing)
        return tool_usage(tool, "give the number of topics, or --process hdp to learn it");
    for (size_t i = 0; i < LENGTH(for_fits); i++)
        if (!tool_refuse_idle(tool, 1, &(struct idle_rule){for_fits[i], !fitting, "without -k"}))
            return false;
    if (fitting && tool->operands.count > 1)
        return tool_usage(tool, "too many operands");
    if (s->query.view == VIEW_PERPLEXITY && !s->new_path)
        return MISUSE(&tool->status, "perplexity needs documents that the fit has not seen\n"
                                     "name them with --new FILE, or use bdaloo --kfold");
    return tool_refuse_idle(tool, LENGTH(rules), rules);
}

static struct table *read_corpus(struct tool *tool, const struct settings *s, const char *path)
{
    return tool_has_input(tool, path)
               ? table_read_corpus(path, s->lines, &s->model.table, &tool->status)
               : NULL;
}

static bool add_stop_words(struct tool *tool, const char *path, struct strings *settings)
{
    struct table *table = table_read_corpus(path, true, NULL, &tool->status);
    struct labels words;
    struct header list = {.arena = tool->arena};
    bool read = table && table_labels(tool->arena, table, (size_t)table_find(table, "word"), &words,
                                      &tool->status);
    table_free(table);
    if (read) {
        header_add_labels(&list, "stop", &words.levels);
        kind_add_setting(tool->arena, settings, "stop", list.entries->value);
    }
    return read;
}

static bool describe(struct tool *tool, const struct settings *s, struct model_request *request)
{
    struct arena *arena = tool->arena;
    struct strings *settings = &request->settings;
    kind_add_setting(arena, settings, "process", s->hdp ? "hdp" : "lda");
    kind_add_setting(arena, settings, "method", s->svi ? "svi" : "gibbs");
    kind_add_count(arena, settings, "topics", s->n_topics);
    kind_add_count(arena, settings, "symmetric", s->symmetric);
    kind_add_count(arena, settings, "min-count", s->min_count);
    kind_add_count(arena, settings, "draws", s->n_draws);
    kind_add_count(arena, settings, "thin", s->thin);
    kind_add_count(arena, settings, "warmup", s->n_warmup);
    kind_add_count(arena, settings, "top", tool_was_given(tool, "show") ? 0 : s->query.n_top);
    for (size_t i = 0; i < s->model.priors.count; i++)
        if (!parse_statements(arena, NULL, s->model.priors.items[i], NULL, &request->statements,
                              &tool->status))
            return false;
    return !s->stop_path || add_stop_words(tool, s->stop_path, settings);
}

static bool build_model(struct tool *tool, struct settings *s)
{
    struct model_request request = {.kind = "topics", .shown = true};
    if (s->svi && !tool_was_given(tool, "chains"))
        s->request.sampler.n_chains = 1;
    s->request.sampler.threads = s->fitted.threads;
    s->request.seed = s->fitted.seed;
    return sample_settle(tool, &s->request) && describe(tool, s, &request) &&
           (request.table = s->corpus =
                read_corpus(tool, s, tool->operands.count ? tool->operands.items[0] : NULL)) &&
           (s->request.model = model_new(tool->arena, &request, &tool->status));
}

static bool write_draws(struct tool *tool, struct settings *s)
{
    model_record_source(s->corpus, s->request.model, s->model.embed_data, s->request.source);
    table_free(s->corpus);
    s->corpus = NULL;
    return sample_write(tool, &s->request);
}

static bool query_fit(struct tool *tool, struct settings *s)
{
    struct sample sample;
    struct topics_query *query = &s->query;
    query->model = s->request.model;
    query->documents = s->corpus;
    query->key = s->request.sampler.key = stream_key(query->model, "own", s->request.seed);
    if (!sample_run(tool->arena, &s->request, &sample, &tool->status))
        return false;
    query->n_draws = sample.n_chains * sample.n_draws;
    query->rows = sample.rows;
    return true;
}

static bool query_draws(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct fitted_draws *fitted = &s->fitted;
    struct stored_fit *stored_fit = &fitted->stored_fit;
    if (!fitted_draws_open(fitted, tool, SAMPLED_ANY)) {
        if (!header_get(&fitted->draws.header, "model"))
            status_prefix(status, "no -k, so draws were expected");
        return false;
    }
    bool own_data = s->query.view >= VIEW_DOCUMENTS && !s->new_path;
    if (!fitted_draws_require_kind(fitted, "topics", status) ||
        !fitted_draws_use(fitted,
                          own_data ? stored_fit_rebuild(stored_fit, PLAN_COLLAPSED, status)
                                   : stored_fit_model_on(stored_fit, NULL, true, status),
                          status))
        return false;
    s->query.model = fitted->model;
    s->query.n_draws = fitted->draws.n_draws;
    s->query.rows = fitted->rows;
    s->query.documents = stored_fit->table;
    s->query.key = fitted->key;
    return true;
}

static bool run(struct tool *tool, struct settings *s)
{
    bool fitting = s->n_topics || s->hdp, showing = tool_was_given(tool, "show");
    if (!check_settings(tool, s, fitting, showing) || (fitting && !build_model(tool, s)))
        return false;
    if (!showing)
        return write_draws(tool, s);
    if (s->new_path && text_equal(s->new_path, "-") &&
        (!tool->operands.count || strings_find(&tool->operands, "-") >= 0))
        return MISUSE(&tool->status, "only one input can come from standard input");
    if ((s->new_path && !(s->new_documents = read_corpus(tool, s, s->new_path))) ||
        !(fitting ? query_fit : query_draws)(tool, s))
        return false;
    s->query.threads = s->fitted.threads;
    s->query.fitted = !s->new_path;
    s->query.documents = s->new_path ? s->new_documents : s->query.documents;
    struct report report = {.arena = tool->arena};
    if (!topics_show(&report, &s->query, &tool->status))
        return false;
    report_write(&report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.request = sample_defaults(), .fitted.seed = tool_random_seed()};
    const struct flag flags[] = {
        {"topics", 'k', "K", "number of topics; for hdp, the most (default: 100)", flag_positive,
         &s.n_topics},
        {"process", 0, "NAME", "lda, or hdp to learn the number (default: lda)", flag_process,
         &s.hdp},
        {"method", 'm', "NAME", "gibbs, or svi for a large corpus (default: gibbs)", flag_method,
         &s.svi},
        {"symmetric", 0, NULL, "give every topic the same prior weight", flag_switch, &s.symmetric},
        {"prior", 'p', "STATEMENT", "add a prior on alpha, beta or gamma", flag_list,
         &s.model.priors},
        {"stop", 0, "FILE", "leave out the words in this file", flag_text, &s.stop_path},
        {"min-count", 0, "N", "leave out words that occur fewer times", flag_positive,
         &s.min_count},
        {"lines", 0, NULL, "read text, even if it looks like a table", flag_switch, &s.lines},
        {"text", 0, "COLUMN", "read a table with a document in each cell of this column", flag_text,
         &s.model.table.text},
        {"names", 0, "LIST", "names for the columns of a table", flag_text, &s.model.table.names},
        {"na", 0, "LIST", "what marks a missing value there", flag_text, &s.model.table.na},
        {"embed-data", 'E', NULL, "carry the corpus along with the draws", flag_switch,
         &s.model.embed_data},
        {"chains", 'c', "N", "chains to run (default: 4, or 1 for svi)", flag_positive,
         &s.request.sampler.n_chains},
        {"chain", 0, "K", "run only chain K", flag_positive, &s.request.only_chain},
        {"draws", 'n', "N", "draws from each chain (default: 6 to 250, by their size)",
         flag_positive, &s.n_draws},
        {"thin", 0, "N", "passes over the corpus for each draw", flag_positive, &s.thin},
        {"warmup", 0, "N", "passes before the draws (default: by the corpus's size)", flag_positive,
         &s.n_warmup},
        {"show", 0, "WHAT", "topics, words, documents, proportions or perplexity", flag_view,
         &s.query.view},
        {"top", 0, "N", "words of each topic (default: 10)", flag_positive, &s.query.n_top},
        {"new", 0, "FILE", "show these documents instead of the fit's", flag_text, &s.new_path},
        FORMAT_FLAG(&s.format),
        DATA_FLAG(&s.fitted.stored_fit.data_path),
        PARTIAL_FLAG(&s.fitted.partial),
        SEED_FLAG(&s.fitted.seed),
        THREADS_FLAG(&s.fitted.threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    table_free(s.corpus);
    table_free(s.new_documents);
    stored_fit_close(&s.fitted.stored_fit);
    return tool_finish(&tool);
}
