#include "service/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/sanitizer.h"

static constexpr int STOP_CHECK_MS = 100;
static constexpr int EXIT_NOT_RUN = 127;
static constexpr size_t READ_BYTES = 1 << 16;

enum { READ_END, WRITE_END };

struct child {
    const child_command_t *command; /* valid only during child_start() */
    char name[32];
    pid_t pid; /* -1 if there is no process to reap */
    pthread_t parent_thread;
    sem_t forked;
    int input[2], output[2], errors;

    char *buffer; /* standard output; the bytes in [consumed, length) have not been returned */
    size_t consumed, length, capacity;
    bool at_end;
};

static bool read_flag(const void *flag)
{
    return *(const _Atomic bool *)flag;
}

stop_condition_t stop_condition_from_flag(const _Atomic bool *flag)
{
    return (stop_condition_t){read_flag, (const void *)flag};
}

bool stop_condition_is_set(stop_condition_t self)
{
    return self.is_set != nullptr && self.is_set(self.context);
}

/* Between fork and exec in a program with threads: system calls only. */
[[noreturn]] static void execute_command(const child_t *self, pid_t parent)
{
    const child_command_t *command = self->command;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || (command->directory != nullptr && chdir(command->directory) != 0))
        _exit(EXIT_NOT_RUN);
    setpgid(0, 0); /* Ctrl-C is for the daemon, which then requeues the jobs */

    /* If the machine runs out of memory, the kernel should kill a child before the daemon. */
    [[maybe_unused]] ssize_t written = write(open("/proc/self/oom_score_adj", O_WRONLY), "500", 3);
    dup2(self->input[READ_END], STDIN_FILENO);
    dup2(self->output[WRITE_END], STDOUT_FILENO);
    dup2(self->errors, STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + command->nice);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (command->cpu_seconds > 0)
        setrlimit(RLIMIT_CPU, &(struct rlimit){command->cpu_seconds, command->cpu_seconds + 1});
    if (command->memory_bytes > 0 && !SANITIZER_ENABLED)
        setrlimit(RLIMIT_DATA, &(struct rlimit){command->memory_bytes, command->memory_bytes});
    execvpe(command->program != nullptr ? command->program : command->argv[0],
            (char *const *)command->argv,
            command->environment != nullptr ? (char *const *)command->environment : environ);
    _exit(EXIT_NOT_RUN);
}

/* PR_SET_PDEATHSIG fires when the thread that forked exits, so this thread lives as long as the
 * child. It does not reap, so that the process id stays valid for kill(). */
static void *fork_and_wait(void *context)
{
    child_t *self = context;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        execute_command(self, parent);
    self->pid = pid;
    sem_post(&self->forked);
    while (pid > 0 && waitid(P_PID, (id_t)pid, &(siginfo_t){}, WEXITED | WNOWAIT) < 0 &&
           errno == EINTR)
        continue;
    return nullptr;
}

static void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

status_t child_start(child_t **out, const child_command_t *command, error_info_t *error)
{
    child_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (child_t){.command = command,
                      .pid = -1,
                      .input = {-1, -1},
                      .output = {-1, -1},
                      .errors = memfd_create("errors", MFD_CLOEXEC)};
    snprintf(self->name, sizeof self->name, "%s", command->argv[0]);
    sem_init(&self->forked, 0, 0);
    if (self->errors >= 0 && pipe2(self->input, O_CLOEXEC) == 0 &&
        pipe2(self->output, O_CLOEXEC) == 0 &&
        pthread_create(&self->parent_thread, nullptr, fork_and_wait, self) == 0) {
        while (sem_wait(&self->forked) != 0)
            continue;
        if (self->pid < 0)
            pthread_join(self->parent_thread, nullptr);
    }
    close_descriptor(&self->input[READ_END]);
    close_descriptor(&self->output[WRITE_END]);
    if (self->pid < 0)
        return set_error(error, ERR_MEMORY,
                         "cannot start %s: out of memory, processes or descriptors", self->name);
    return STATUS_OK;
}

/* Appends what output there is, if any arrives within STOP_CHECK_MS, and a terminator. */
static status_t read_output(child_t *self, stop_condition_t stop, error_info_t *error)
{
    if (stop_condition_is_set(stop))
        return set_error(error, ERR_CANCELLED, "the service is stopping: try again shortly");
    if (!array_reserve(&self->buffer, &self->capacity, self->length + READ_BYTES + 1))
        return set_memory_error(error);
    if (poll(&(struct pollfd){self->output[READ_END], POLLIN, 0}, 1, STOP_CHECK_MS) > 0) {
        ssize_t byte_count = read(self->output[READ_END], self->buffer + self->length, READ_BYTES);
        self->at_end = byte_count == 0;
        self->length += byte_count > 0 ? (size_t)byte_count : 0;
    }
    self->buffer[self->length] = '\0';
    return STATUS_OK;
}

status_t child_read_line(child_t *self, stop_condition_t stop, const char **line,
                         error_info_t *error)
{
    for (*line = nullptr;;) {
        size_t pending = self->length - self->consumed;
        char *end = pending > 0 ? memchr(self->buffer + self->consumed, '\n', pending) : nullptr;
        if (end != nullptr) {
            *end = '\0';
            *line = self->buffer + self->consumed;
            self->consumed = (size_t)(end + 1 - self->buffer);
            return STATUS_OK;
        }
        if (self->at_end)
            return STATUS_OK;
        if (self->consumed > 0)
            memmove(self->buffer, self->buffer + self->consumed, pending);
        self->length = pending;
        self->consumed = 0;
        TRY(read_output(self, stop, error));
    }
}

void child_close_input(child_t *self)
{
    close_descriptor(&self->input[WRITE_END]);
}

static int reap_process(child_t *self)
{
    int state = 0;
    pthread_join(self->parent_thread, nullptr);
    waitpid(self->pid, &state, 0);
    self->pid = -1;
    return state;
}

status_t child_wait(child_t *self, child_outcome_t *outcome, error_info_t *error)
{
    int state = reap_process(self);
    *outcome = (child_outcome_t){.exit_code = WIFEXITED(state) ? WEXITSTATUS(state) : -1,
                                 .signal = WIFSIGNALED(state) ? WTERMSIG(state) : 0};
    ssize_t length = pread(self->errors, outcome->errors, sizeof outcome->errors - 1, 0);
    if (length > 0 && outcome->errors[length - 1] == '\n')
        outcome->errors[length - 1] = '\0';
    if (outcome->exit_code == EXIT_NOT_RUN)
        return set_error(error, ERR_INTERNAL, "cannot run %s: is it installed? %s", self->name,
                         outcome->errors);
    return STATUS_OK;
}

void child_free(child_t *self)
{
    if (self == nullptr)
        return;
    if (self->pid > 0) {
        kill(self->pid, SIGKILL);
        reap_process(self);
    }
    close_descriptor(&self->input[WRITE_END]);
    close_descriptor(&self->output[READ_END]);
    close_descriptor(&self->errors);
    sem_destroy(&self->forked);
    free(self->buffer);
    free(self);
}

status_t child_run(const child_command_t *command, stop_condition_t stop, char **output,
                   child_outcome_t *outcome, error_info_t *error)
{
    *outcome = (child_outcome_t){};
    *output = nullptr;
    child_t *child = nullptr;
    status_t status = child_start(&child, command, error);
    if (status == STATUS_OK)
        child_close_input(child);
    while (status == STATUS_OK && !child->at_end)
        status = read_output(child, stop, error);
    if (status == STATUS_OK) {
        *output = child->buffer;
        child->buffer = nullptr;
        status = child_wait(child, outcome, error);
    }
    child_free(child);
    return status;
}
