#include "cli/plot.h"

static const struct manual manual = {
    .name = "bdaplot-svg",
    .usage = PLOT_USAGE,
    .summary = "Plot draws, predictions or a table as SVG. Without a KIND, show what suits the\n"
               "input. bdaplot-ascii draws the same plots in a terminal.",
    .details = PLOT_KINDS,
    .examples = "bdasample 'weight ~ group' plants.csv > fit.draws\n"
                "bdaplot-svg dens fit.draws > posterior.svg\n"
                "bdapredict fit.draws | bdaplot-svg ppc-dens > check.svg",
};

int main(int argc, char **argv)
{
    struct plot_command command = plot_command_new(&svg_canvas);
    struct figure *figure = &command.plot.figure;
    figure->width = 720;
    const struct flag flags[] = {
        {"width", 'W', "N", "in pixels (default: 720)", flag_positive, &figure->width},
        {"height", 'H', "N", "in pixels (default: to suit the panels)", flag_positive,
         &figure->height},
        PLOT_FLAGS(&command),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        plot_command_run(&tool, &command, tool.out);
    return tool_finish(&tool);
}
