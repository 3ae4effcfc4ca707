#include "base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 100 }; /* milliseconds between looks at whether a silent command has ended */

/* Returns an errno. */
static int start(const char *command, int in, int out, pid_t *child)
{
    char *const arguments[] = {(char *)"sh", (char *)"-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    int error = posix_spawn(child, "/bin/sh", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* False if there is too much. */
static bool drain(int from, pid_t child, FILE *out, size_t most_bytes)
{
    char buffer[1 << 16];
    for (size_t total = 0; total <= most_bytes;) {
        bool ended = has_ended(child);
        if (poll(&(struct pollfd){from, .events = POLLIN}, 1, ended ? 0 : PATIENCE) <= 0) {
            if (ended)
                return true;
            continue;
        }
        ssize_t length = read(from, buffer, sizeof buffer);
        if (length <= 0)
            return true;
        fwrite(buffer, 1, (size_t)length, out);
        total += (size_t)length;
    }
    return false;
}

static bool check_exit(pid_t child, struct status *status)
{
    int how;
    if (waitpid(child, &how, 0) < 0)
        return FAIL(status, "%s", strerror(errno));
    if (WIFSIGNALED(how))
        return FAIL(status, "ended by a signal: %s", strsignal(WTERMSIG(how)));
    return !WEXITSTATUS(how) || FAIL(status, "ended with status %d", WEXITSTATUS(how));
}

static bool go_to_start(FILE *file, struct status *status)
{
    return (fseek(file, 0, SEEK_SET) == 0 && !ferror(file)) ||
           FAIL(status, "a temporary file: %s", strerror(errno));
}

bool command_filter(const char *command, FILE *in, FILE *out, size_t most_bytes,
                    struct status *status)
{
    int ends[2];
    if (!go_to_start(in, status))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(status, "%s", strerror(errno));
    pid_t child;
    int error = start(command, fileno(in), ends[1], &child);
    close(ends[1]);
    bool drained = !error && drain(ends[0], child, out, most_bytes);
    close(ends[0]);
    if (error)
        return FAIL(status, "%s", strerror(error));
    if (drained)
        return check_exit(child, status) && go_to_start(out, status);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return FAIL(status, "stopped after %zu bytes, which is more than was asked of it", most_bytes);
}
