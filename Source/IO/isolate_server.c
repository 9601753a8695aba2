/* The reader program's side of isolate.h. */
#include "IO/input.h"
#include "IO/isolate_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MARGIN_BYTES = 256 << 20, /* for a parser's own tables and buffers */
    MOST_CPU_SECONDS = 600,   /* for one task; the largest files take a tenth of it */
    SPARE_CPU_SECONDS = 3,
    BYTES_A_SECOND = 2 << 20 /* of the memory allowed; a parser that is slower is in a loop */
};

static FILE *replies;

static void send_reply(int status, const void *bytes, size_t size)
{
    tg__reply_head head = {status, (int64_t)size};
    if (fwrite(&head, sizeof head, 1, replies) != 1 ||
        (size && fwrite(bytes, size, 1, replies) != 1))
        _exit(1);
}

void tg__reply(const void *bytes, size_t size)
{
    send_reply(TG__MORE_TO_COME, bytes, size);
}

static void allow_time(double seconds)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = (time_t)seconds}, NULL);
}

void tg__allow_memory(double bytes)
{
    allow_time(fmin(SPARE_CPU_SECONDS + bytes / BYTES_A_SECOND, MOST_CPU_SECONDS));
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

static tg_status load_libraries(uint64_t libraries)
{
    for (int library = 0; library < TG__LIBRARIES; library++)
        if (libraries >> library & 1)
            TG_TRY(tg__library_load(library));
    return TG_OK;
}

/* SIGIO ends a process, and comes when the pipe's other end is closed. */
static void end_with_caller(int lifeline)
{
    signal(SIGTERM, SIG_DFL);
    fcntl(lifeline, F_SETOWN, getpid());
    fcntl(lifeline, F_SETFL, O_ASYNC);
    if (poll(&(struct pollfd){lifeline, POLLIN, 0}, 1, 0) != 0)
        _exit(1);
}

static _Noreturn void work(tg__isolated_task *task, const tg__order *order, const int *files,
                           tg_status loaded)
{
    close(STDIN_FILENO);
    end_with_caller(files[TG__ORDER_LIFELINE]);
    replies = fdopen(files[TG__ORDER_REPLIES], "w");
    GMappedFile *list = g_mapped_file_new_from_fd(files[TG__ORDER_TASKS], false, NULL);
    if (!replies || !list)
        _exit(1);
    G_GNUC_UNUSED int only_for_relative_paths = fchdir(files[TG__ORDER_FOLDER]);
    const char *next = g_mapped_file_get_contents(list);
    void *settings = g_malloc(order->settings_size + 1);
    for (size_t index = 0; index < order->count; index++) {
        const char *path = next + order->settings_size;
        memcpy(settings, next, order->settings_size);
        next = path + strlen(path) + 1;
        allow_time(MOST_CPU_SECONDS);
        tg_status status = loaded == TG_OK ? task(path, settings) : loaded;
        send_reply(status, tg_last_error(), status == TG_OK ? 0 : strlen(tg_last_error()) + 1);
        fflush(replies);
    }
    _exit(0);
}

static bool receive_order(tg__order *order, int *files)
{
    tg__order_files control;
    struct msghdr message = {.msg_iov = &(struct iovec){order, sizeof *order},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(STDIN_FILENO, &message, 0)) != sizeof *order ||
        message.msg_controllen < CMSG_LEN(TG__ORDER_FILES * sizeof *files))
        return false;
    memcpy(files, CMSG_DATA(&control.head), TG__ORDER_FILES * sizeof *files);
    return true;
}

/* The caller's files, such as its locks and pipes, must not stay open here. */
static void let_go_of_caller(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
        return;
#endif
    for (int file = STDERR_FILENO + 1; file < MIN(sysconf(_SC_OPEN_MAX), UINT16_MAX); file++)
        close(file);
}

void tg__serve(tg__isolated_task *const *tasks)
{
    let_go_of_caller();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGCHLD, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    tg__order order;
    for (int files[TG__ORDER_FILES]; receive_order(&order, files);) {
        tg_status loaded = load_libraries(order.libraries);
        pid_t worker = fork();
        if (worker == 0)
            work(tasks[order.reader], &order, files, loaded);
        if (worker < 0) {
            static const char WHY[] = "cannot start a process to read it; close other programs";
            G_GNUC_UNUSED int sent =
                (int)writev(files[TG__ORDER_REPLIES],
                            (struct iovec[]){{&(tg__reply_head){TG_ERROR_MEMORY, sizeof WHY},
                                              sizeof(tg__reply_head)},
                                             {(void *)WHY, sizeof WHY}},
                            2);
        }
        for (int i = 0; i < TG__ORDER_FILES; i++)
            close(files[i]);
    }
    /* The library gives this program a process group of its own, which the workers share. */
    if (errno != ENOTSOCK)
        killpg(getpid(), SIGTERM);
    wait(NULL);
    _exit(0);
}
