#include "cli/plot.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct manual manual = {
    .name = "bdaplot-ascii",
    .usage = PLOT_USAGE,
    .summary = "Plot draws, predictions or a table as text. Without a KIND, show what suits the\n"
               "input. bdaplot-svg draws the same plots for a report.",
    .details = PLOT_KINDS,
    .examples = "bdasample 'weight ~ group' plants.csv > fit.draws\n"
                "bdaplot-ascii intervals 'b_group' < fit.draws\n"
                "bdapredict fit.draws | bdaplot-ascii ppc-stat sd --by group\n"
                "bdacover binomial -n 30 -m wald,wilson --curve | bdaplot-ascii",
};

static void suit_terminal(struct figure *figure, FILE *out)
{
    struct winsize window = {0};
    ioctl(fileno(out), TIOCGWINSZ, &window);
    if (!figure->width)
        figure->width = window.ws_col ? MAX(window.ws_col, text_canvas.least_width) : 80;
    const char *plain = getenv("NO_COLOR"), *terminal = getenv("TERM");
    figure->colour =
        isatty(fileno(out)) && !(plain && *plain) && !(terminal && text_equal(terminal, "dumb"));
}

int main(int argc, char **argv)
{
    struct plot_command command = plot_command_new(&text_canvas);
    struct figure *figure = &command.plot.figure;
    const struct flag flags[] = {
        {"width", 'W', "N", "columns (default: the terminal's, or 80)", flag_positive,
         &figure->width},
        {"height", 'H', "N", "the most lines to use", flag_positive, &figure->height},
        {"unicode", 'u', NULL, "draw with blocks and braille", flag_switch, &figure->unicode},
        {"tee", 0, NULL, "pass the input on, and draw on standard error", flag_switch,
         &command.tee},
        PLOT_FLAGS(&command),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv)) {
        FILE *out = command.tee ? stderr : tool.out;
        setvbuf(stderr, NULL, _IOLBF, 0);
        suit_terminal(figure, out);
        plot_command_run(&tool, &command, out);
    }
    return tool_finish(&tool);
}
