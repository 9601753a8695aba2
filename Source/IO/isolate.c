/* The library's side of isolate.h. */
#include "IO/isolate_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20 /* the most that Linux gives by default; it holds a usual slice */
};

const char *tg__reader_program;

static GMutex server_lock;
static struct {
    int socket;
    pid_t id, parent; /* a process forked from the parent shares the program, but cannot wait */
} server = {.socket = -1};

static void stop_server(void)
{
    if (server.socket >= 0 && server.parent == getpid()) {
        shutdown(server.socket, SHUT_RDWR);
        TEMP_FAILURE_RETRY(waitpid(server.id, NULL, 0));
    }
    close(server.socket);
    server.socket = -1;
}

/* A container may have no process that collects orphans. */
__attribute__((constructor)) static void stop_server_on_exit(void)
{
    atexit(stop_server);
    at_quick_exit(stop_server);
}

static tg_status cannot_start(int error)
{
    return tg__fail(TG_ERROR_MEMORY, "cannot start a process to read it (%s); close other programs",
                    g_strerror(error));
}

/* In a process group of its own, it outlives an interrupt that the caller survives. */
static int spawn_server(const char *program, int socket)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    int error = posix_spawn(&server.id, program, &files, &attributes,
                            (char *[]){(char *)program, "serve", NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static tg_status start_server(void)
{
    g_autofree char *installed = tg__module_path("tomogauge-reader");
    const char *program = tg__reader_program ? tg__reader_program : installed;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(errno);
    int error = spawn_server(program, ends[1]);
    close(ends[1]);
    if (!error) {
        server.socket = ends[0];
        server.parent = getpid();
        return TG_OK;
    }
    close(ends[0]);
    if (error == ENOMEM || error == EAGAIN)
        return cannot_start(error);
    return tg__fail(TG_ERROR_INSTALLATION, "%s cannot be run (%s); install Tomogauge again",
                    program, g_strerror(error));
}

/* Starts the program if it is not running, or has died since the last order. */
static tg_status send_order(tg__order order, const int files[TG__ORDER_FILES])
{
    size_t size = TG__ORDER_FILES * sizeof *files;
    tg__order_files control = {.room = {0}};
    control.head.cmsg_len = CMSG_LEN(size);
    control.head.cmsg_level = SOL_SOCKET;
    control.head.cmsg_type = SCM_RIGHTS;
    memcpy(control.room + CMSG_LEN(0), files, size);
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server_lock);
    if (TEMP_FAILURE_RETRY(sendmsg(server.socket, &message, MSG_NOSIGNAL)) > 0)
        return TG_OK;
    stop_server();
    TG_TRY(start_server());
    return sendmsg(server.socket, &message, MSG_NOSIGNAL) > 0 ? TG_OK : cannot_start(errno);
}

typedef struct worker_link {
    FILE *replies;
    int lifeline;
    void *buffer;
    size_t room;
} worker_link;

static void worker_end(worker_link *worker)
{
    close(worker->lifeline);
    if (worker->replies)
        fclose(worker->replies);
    g_free(worker->buffer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(worker_link, worker_end)

static bool list_tasks(int file, const tg__isolation *work, tg__stretch tasks)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t index = tasks.from; index < tasks.to; index++) {
        g_autofree char *settings = g_malloc0(work->settings_size + 1);
        const char *path = work->describe(settings, index, work->payload);
        g_string_append_len(list, settings, (gssize)work->settings_size);
        g_string_append_len(list, path, (gssize)strlen(path) + 1);
    }
    return write(file, list->str, list->len) == (ssize_t)list->len;
}

static tg_status worker_start(worker_link *worker, const tg__isolation *work, tg__stretch tasks)
{
    int replies[] = {-1, -1}, lifeline[] = {-1, -1};
    bool is_ready = pipe2(replies, O_CLOEXEC) == 0 && pipe2(lifeline, O_CLOEXEC) == 0;
    int files[] = {[TG__ORDER_TASKS] = memfd_create("tasks", MFD_CLOEXEC),
                   [TG__ORDER_REPLIES] = replies[1],
                   [TG__ORDER_LIFELINE] = lifeline[0],
                   [TG__ORDER_FOLDER] = open(".", O_PATH | O_CLOEXEC)};
    if (files[TG__ORDER_FOLDER] < 0)
        files[TG__ORDER_FOLDER] = open("/", O_PATH | O_CLOEXEC);
    worker->lifeline = lifeline[1];
    worker->replies = fdopen(replies[0], "r");
    is_ready = is_ready && worker->replies && list_tasks(files[TG__ORDER_TASKS], work, tasks);
    tg_status status = is_ready ? TG_OK : cannot_start(errno);
    fcntl(replies[0], F_SETPIPE_SZ, PIPE_BYTES);
    tg__order order = {work->reader, work->libraries, tasks.to - tasks.from, work->settings_size};
    if (status == TG_OK)
        status = send_order(order, files);
    for (int i = 0; i < TG__ORDER_FILES; i++)
        close(files[i]);
    return status;
}

static bool read_fully(void *bytes, size_t size, FILE *stream)
{
    for (size_t done = 0;; clearerr(stream)) {
        done += fread((char *)bytes + done, 1, size - done, stream);
        if (done == size || feof(stream) || errno != EINTR)
            return done == size;
    }
}

/* Returns the receiver's failure; `outcome` is the task's own, and stays negative on a crash. */
static tg_status follow_task(int *outcome, worker_link *worker, const tg__isolation *work,
                             size_t index)
{
    *outcome = TG__MORE_TO_COME;
    tg__reply_head head;
    for (size_t part = 0; read_fully(&head, sizeof head, worker->replies); part++) {
        if (!worker->buffer || (size_t)head.size > worker->room) {
            g_free(worker->buffer);
            worker->room = head.size;
            worker->buffer = tg__allocate(worker->room, 1, false);
            if (!worker->buffer)
                return TG_ERROR_MEMORY;
        }
        if (!read_fully(worker->buffer, head.size, worker->replies))
            break;
        if (head.status != TG__MORE_TO_COME) {
            if (head.status != TG_OK)
                tg__set_error("%s", (char *)worker->buffer);
            *outcome = (int)head.status;
            return TG_OK;
        }
        TG_TRY(work->receive(index, part, worker->buffer, head.size, work->payload));
    }
    tg__set_error(
        "the file is damaged or cut short, and stopped its reader; copy or export it again");
    return TG_OK;
}

typedef struct shares {
    const tg__isolation *work;
    size_t count;
} shares;

/* One worker goes through a share of the tasks; after a crash, another takes up the rest. */
static tg_status run_share(size_t share, void *payload)
{
    const shares *all = payload;
    const tg__isolation *work = all->work;
    tg__stretch own = tg__share_of(work->count, share, all->count);
    size_t first = own.from, end = own.to;
    for (size_t index = first; index < end;) {
        g_auto(worker_link) worker = {.lifeline = -1};
        TG_TRY(worker_start(&worker, work, (tg__stretch){index, end}));
        for (int outcome = TG_OK; outcome >= 0 && index < end; index++) {
            if (work->stage)
                TG_TRY(tg__progress(work->stage, (double)(index - first) / (double)(end - first)));
            TG_TRY(follow_task(&outcome, &worker, work, index));
            tg_status status = outcome < 0 ? TG_ERROR_INPUT : (tg_status)outcome;
            if (status == TG_ERROR_INSTALLATION)
                return status;
            if (status != TG_OK)
                TG_TRY(work->failed ? work->failed(index, status, work->payload) : status);
        }
    }
    return TG_OK;
}

tg_status tg__isolate(const tg__isolation *work)
{
    shares all = {work, MIN(work->count, (size_t)tg__threads())};
    return tg__parallel(NULL, all.count, run_share, &all);
}
