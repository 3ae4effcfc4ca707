/* Lines of text from a file or a pipe, without copying, and with a way to look ahead. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

#include "base/arena.h"
#include "base/status.h"

struct input {
    const char *name; /* for messages */
    int descriptor;
    bool failed;       /* reading stopped early, and the status says why */
    bool beyond_ascii; /* some byte so far was */
    bool holding;      /* while this is set, the lines that are read can be read again */

    /* The rest is private. */
    struct arena *arena;
    struct status *status;
    bool exhausted;
    char newline;
    char *buffer;
    size_t offset, filled, capacity; /* the buffer starts `offset` bytes into the input */
};

/* So many bytes after a line may be read, whatever they hold. */
enum { LINE_SLACK = 64 };

/* A line is also a place in the input. Start from {0}. */
struct line {
    const char *text; /* valid until the next read; followed by a line ending or a NUL */
    size_t length;    /* without the ending */
    bool ended;       /* false if the input stops within it */
    size_t number, last_number;
    size_t start, end;
};

/* Open a file, or standard input if path is NULL or "-". Later failures go to the same status. */
bool input_open(struct input *input, struct arena *arena, const char *path, struct status *status);
void input_close(struct input *input);

/* Move to the next line, or lengthen this one by it. False at the end, or on failure. */
bool input_next(struct input *input, struct line *line);
bool input_extend(struct input *input, struct line *line);

/* Make the text of a line that is held valid again, after later reads. */
void input_refresh(const struct input *input, struct line *line);

/* The size of a regular file, or else 0. */
size_t input_size(const struct input *input);

#endif
