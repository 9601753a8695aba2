#include "IO/isolate.h"

#include "Core/libraries.h"
#include "IO/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20,
    MARGIN_BYTES = 256 << 20,
    MOST_CPU_SECONDS = 600, /* for one task */
    PATIENCE_MS = 500,
    MOST_RESTARTS = 3,
    MORE_TO_COME = -1
};

/* Precedes each reply, and each task's end, where the bytes are its message. */
typedef struct frame {
    int64_t status, size;
} frame;

static FILE *to_parent;

static void send_frame(int status, const void *bytes, size_t size)
{
    frame head = {status, (int64_t)size};
    if (fwrite(&head, sizeof head, 1, to_parent) != 1 ||
        (size && fwrite(bytes, size, 1, to_parent) != 1))
        _exit(1);
}

void tg__reply(const void *bytes, size_t size)
{
    send_frame(MORE_TO_COME, bytes, size);
}

void tg__allow_memory(double bytes)
{
    static double at_first;
    if (at_first == 0) {
        char pages[32] = "";
        tg__file_read(pages, "/proc/self/statm", 0, sizeof pages - 1);
        at_first = (double)atoll(pages) * (double)sysconf(_SC_PAGESIZE);
    }
    struct rlimit limit;
    if (at_first > 0 && getrlimit(RLIMIT_AS, &limit) == 0) {
        limit.rlim_cur = MIN((rlim_t)(at_first + MARGIN_BYTES + bytes), limit.rlim_max);
        setrlimit(RLIMIT_AS, &limit);
    }
}

/* The caller's exit handlers and buffers are not the child's to run. */
static void leave_at_once(void)
{
    _exit(1);
}

static void detach_from_caller(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGVTALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        signal(fatal[i], SIG_DFL);
    atexit(leave_at_once);
    tg_set_progress(NULL, NULL);
    tg_set_notices(NULL, NULL);
}

static _Noreturn void serve(const tg__isolation *work, size_t first, size_t end, int pipe_end)
{
    to_parent = fdopen(fcntl(pipe_end, F_DUPFD, STDERR_FILENO + 1), "w");
    detach_from_caller();
    for (size_t index = first; to_parent && index < end; index++) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = MOST_CPU_SECONDS}, NULL);
        tg_status status = work->task(index, work->payload);
        send_frame(status, tg_last_error(), status == TG_OK ? 0 : strlen(tg_last_error()) + 1);
        fflush(to_parent);
    }
    _exit(0);
}

typedef struct child {
    pid_t id;
    int pipe_end;
    FILE *replies;
    bool is_stuck, has_replied; /* to the present task */
    void *buffer;
    size_t room;
} child;

static void child_end(child *worker)
{
    if (worker->id > 0) {
        kill(worker->id, SIGKILL);
        while (waitpid(worker->id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (worker->replies)
        fclose(worker->replies);
    g_free(worker->buffer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(child, child_end)

/* A lock that another thread held during the fork stays held in the child, for ever. */
static bool waits_for_lock(pid_t id, struct timespec *used_before)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/syscall", id), *call = NULL;
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(id, &clock) == 0)
        clock_gettime(clock, &used);
    bool has_rested = used.tv_sec == used_before->tv_sec && used.tv_nsec == used_before->tv_nsec;
    *used_before = used;
    return has_rested && g_file_get_contents(path, &call, NULL, NULL) && atol(call) == SYS_futex;
}

static ssize_t read_replies(void *cookie, char *bytes, size_t size)
{
    child *worker = cookie;
    struct timespec used = {0};
    while (poll(&(struct pollfd){worker->pipe_end, POLLIN, 0}, 1, PATIENCE_MS) == 0)
        if ((worker->is_stuck = waits_for_lock(worker->id, &used)))
            return 0;
    return read(worker->pipe_end, bytes, size);
}

static int close_replies(void *cookie)
{
    return close(((child *)cookie)->pipe_end);
}

static tg_status child_start(child *worker, const tg__isolation *work, size_t first, size_t end)
{
    /* Also keeps other children from this pipe's writing end, which a crash must close. */
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tg__loading_lock);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) {
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
        worker->id = fork();
        if (worker->id == 0)
            serve(work, first, end, ends[1]);
        close(ends[1]);
        worker->pipe_end = ends[0];
        worker->replies = fopencookie(
            worker, "r", (cookie_io_functions_t){.read = read_replies, .close = close_replies});
    }
    if (worker->id > 0 && worker->replies)
        return TG_OK;
    return tg__fail(TG_ERROR_MEMORY, "cannot start a process to read it (%s); close other programs",
                    g_strerror(errno));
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
static tg_status follow_task(int *outcome, child *worker, const tg__isolation *work, size_t index)
{
    *outcome = MORE_TO_COME;
    worker->has_replied = false;
    frame head;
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
        if (head.status != MORE_TO_COME) {
            if (head.status != TG_OK)
                tg__set_error("%s", (char *)worker->buffer);
            *outcome = (int)head.status;
            return TG_OK;
        }
        worker->has_replied = true;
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

/* One child works through a share of the tasks; after a crash, another takes up the rest. */
static tg_status run_share(size_t share, void *payload)
{
    const shares *all = payload;
    const tg__isolation *work = all->work;
    tg__stretch own = tg__share_of(work->count, share, all->count);
    size_t first = own.from, end = own.to;
    int restarts = 0;
    for (size_t index = first; index < end;) {
        g_auto(child) worker = {0};
        TG_TRY(child_start(&worker, work, index, end));
        for (int outcome = TG_OK; outcome >= 0 && index < end; index++) {
            if (work->stage)
                TG_TRY(tg__progress(work->stage, (double)(index - first) / (double)(end - first)));
            TG_TRY(follow_task(&outcome, &worker, work, index));
            if (worker.is_stuck && !worker.has_replied && restarts++ < MOST_RESTARTS)
                break;
            tg_status status = outcome < 0 ? TG_ERROR_INPUT : (tg_status)outcome;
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
