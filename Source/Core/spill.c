#include "Core/spill.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    LEAST_BLOCK_BYTES = 4 << 20,   /* smaller ones are short-lived, and few at a time */
    LEAST_WINDOW_BYTES = 48 << 20, /* with less of the files resident, threads only fault */
    SURELY_FREE_BYTES = 256 << 20, /* a job this small does not ask the system */
    WATCH_MICROSECONDS = 1000      /* threads map some tens of MB in that time */
};
/* Of the limit: what the heap may take. The rest is for the files' resident pages. A limit that
 * nobody gave is the system's, which reclaims those pages itself. */
static const double HEAP_SHARE_OF_GIVEN = 0.45, HEAP_SHARE_OF_FREE = 0.8;
/* The files' pages are let go when they fill this share of what the heap leaves. Threads run on
 * in the meantime. */
static const double WINDOW_SHARE = 0.5;

static _Atomic double given_bytes;
static GMutex mutex;
static GHashTable *blocks; /* address -> size; NULL unless `watcher` runs */
static GThread *watcher;
static double watched_bytes; /* the limit when it started */
static atomic_uint block_count;

tg_status tg_set_memory(double megabytes)
{
    if (!(megabytes == 0 || megabytes >= TG__LEAST_LIMIT_MB))
        return tg__fail(TG_ERROR_ARGUMENT, "--memory is %g MB, and any job needs %d MB", megabytes,
                        TG__LEAST_LIMIT_MB);
    given_bytes = megabytes * 1e6;
    return TG_OK;
}

/* Empty if the file cannot be read. */
static void read_start(char *text, size_t room, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, room - 1);
    text[MAX(size, 0)] = '\0';
    if (file >= 0)
        close(file);
}

/* The number after `key` in a system file; infinite if there is none. */
static double number_in(const char *folder, const char *name, const char *key)
{
    char text[1024], *end;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    read_start(text, sizeof text, path);
    const char *at = strstr(text, key);
    double number = at ? g_ascii_strtod(at += strlen(key), &end) : 0;
    return at && end > at ? number : INFINITY;
}

typedef struct usage {
    double resident, of_files, promised; /* in bytes; the last is the heap, touched or not */
} usage;

static usage usage_now(void)
{
    char text[256], *at = text;
    double fields[6], page = (double)sysconf(_SC_PAGESIZE);
    read_start(text, sizeof text, "/proc/self/statm");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        fields[i] = page * g_ascii_strtod(at, &at);
    return (usage){fields[1], fields[2], fields[5]};
}

/* The tightest limit from this process's control group up, in version 2 and version 1. */
static double cgroup_bytes(void)
{
    char text[4096];
    double bytes = INFINITY;
    read_start(text, sizeof text, "/proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool is_new = g_str_has_prefix(*line, "0::/");
        if (!is_new && !strstr(*line, ":memory:/"))
            continue;
        char *group = strchr(*line, '/');
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = '\0';
            g_autofree char *folder =
                g_strconcat("/sys/fs/cgroup", is_new ? "" : "/memory", group, NULL);
            bytes =
                fmin(bytes, number_in(folder, is_new ? "memory.max" : "memory.limit_in_bytes", ""));
        }
    }
    return bytes;
}

static double slurm_bytes(void)
{
    const char *node = g_getenv("SLURM_MEM_PER_NODE"), *each = g_getenv("SLURM_MEM_PER_CPU");
    const char *cpus = g_getenv("SLURM_CPUS_ON_NODE");
    double mebibytes = node           ? g_ascii_strtod(node, NULL)
                       : each && cpus ? g_ascii_strtod(each, NULL) * g_ascii_strtod(cpus, NULL)
                                      : 0;
    return mebibytes > 0 ? mebibytes * (1 << 20) : INFINITY;
}

double tg__memory_limit_bytes(void)
{
    if (given_bytes > 0)
        return given_bytes;
    static _Atomic double granted; /* slow to read, and fixed for the life of a job */
    if (granted == 0)
        granted = fmin(cgroup_bytes(), slurm_bytes());
    usage now = usage_now();
    double available = 1024 * number_in("/proc", "meminfo", "MemAvailable:");
    return fmin(available + now.resident - now.of_files, granted);
}

/* A folder in memory, as /tmp often is, would gain nothing. */
static const char *scratch_folder(double *free_bytes)
{
    const char *folders[] = {g_getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        struct statfs disk;
        if (folders[i] && access(folders[i], W_OK) == 0 && statfs(folders[i], &disk) == 0 &&
            disk.f_type != TMPFS_MAGIC && disk.f_type != RAMFS_MAGIC) {
            *free_bytes = (double)disk.f_bavail * (double)disk.f_bsize;
            return folders[i];
        }
    }
    *free_bytes = 0;
    return NULL;
}

double tg__scratch_bytes(void)
{
    double bytes;
    scratch_folder(&bytes);
    return bytes;
}

bool tg__should_spill(size_t bytes)
{
    /* What was promised but not in use at the start, such as threads' stacks, stays so. */
    static _Atomic double idle = -1;
    if (bytes < LEAST_BLOCK_BYTES)
        return false;
    usage now = usage_now();
    double in_use = now.resident - now.of_files;
    if (idle < 0)
        idle = fmax(now.promised - in_use, 0);
    double heap = fmax(now.promised - idle, in_use) + (double)bytes;
    if (given_bytes > 0)
        return heap > HEAP_SHARE_OF_GIVEN * given_bytes;
    if (heap < SURELY_FREE_BYTES)
        return false;
    double limit = tg__memory_limit_bytes();
    return heap > HEAP_SHARE_OF_FREE * limit && (heap > limit || tg__scratch_bytes() > limit);
}

/* The contents stay in the file, and in the system's cache for as long as it has room. */
static void let_go(void *memory, void *size, void *unused)
{
    (void)unused;
    madvise(memory, GPOINTER_TO_SIZE(size), MADV_DONTNEED);
}

void tg__spill_tend(void)
{
    static _Atomic gint64 next_look;
    static double after_last;
    if (!block_count || g_get_monotonic_time() < next_look)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mutex);
    if (!blocks || g_get_monotonic_time() < next_look)
        return;
    usage now = usage_now();
    after_last = fmin(after_last, now.of_files);
    double room = watched_bytes - (now.resident - now.of_files) - after_last;
    if (now.of_files - after_last > fmax(WINDOW_SHARE * room, LEAST_WINDOW_BYTES)) {
        g_hash_table_foreach(blocks, let_go, NULL);
        after_last = usage_now().of_files;
    }
    next_look = g_get_monotonic_time() + WATCH_MICROSECONDS;
}

/* For the loops that do not call that. Runs for as long as `own` is the table of blocks. */
static void *watch(void *own)
{
    for (;; g_usleep(WATCH_MICROSECONDS)) {
        tg__spill_tend();
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mutex);
        if (blocks != own)
            return NULL;
    }
}

static void before_fork(void)
{
    g_mutex_lock(&mutex);
}

static void after_fork(void)
{
    g_mutex_unlock(&mutex);
}

/* A host's child process has the blocks, and not the thread. */
static void in_child(void)
{
    watcher = NULL;
    after_fork();
}

void tg__spill_adopt(void *memory, size_t bytes)
{
    static atomic_flag knows_forks = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&knows_forks))
        pthread_atfork(before_fork, after_fork, in_child);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mutex);
    if (!blocks) {
        blocks = g_hash_table_new(NULL, NULL);
        watched_bytes = tg__memory_limit_bytes();
        watcher = g_thread_try_new("tomogauge-memory", watch, blocks, NULL);
    }
    g_hash_table_insert(blocks, memory, GSIZE_TO_POINTER(bytes));
    block_count++;
}

/* The room is claimed at once, so that a full disk is an error here and no signal later. */
static void *map_scratch(const char *folder, size_t bytes)
{
    g_autofree char *path = g_build_filename(folder, "tomogauge-scratch-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    unlink(path);
    void *memory = posix_fallocate(file, 0, (off_t)bytes) == 0
                       ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    if (memory == MAP_FAILED)
        return NULL;
    /* With huge pages, one column through a scan makes all of it resident. */
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void *tg__spill(size_t bytes)
{
    double room;
    const char *folder = scratch_folder(&room);
    void *memory = folder && (double)bytes < room ? map_scratch(folder, bytes) : NULL;
    if (!memory) {
        tg__set_error("not enough memory for another %.0f MB within %.0f MB, nor room on a disk "
                      "(%s); allow more memory, or name a folder with room in TMPDIR",
                      (double)bytes / 1e6, tg__memory_limit_bytes() / 1e6,
                      folder ? folder : "none can be written");
        return NULL;
    }
    tg__spill_adopt(memory, bytes);
    return memory;
}

static bool may_be_spilled(const void *memory)
{
    return memory && (uintptr_t)memory % 4096 == 0 && block_count;
}

bool tg__is_spilled(const void *memory)
{
    if (!may_be_spilled(memory))
        return false;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mutex);
    return blocks && g_hash_table_contains(blocks, memory);
}

bool tg__spill_free(void *memory)
{
    if (!tg__is_spilled(memory))
        return false;
    g_mutex_lock(&mutex);
    size_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(blocks, memory));
    g_hash_table_remove(blocks, memory);
    g_autoptr(GHashTable) emptied = --block_count ? NULL : g_steal_pointer(&blocks);
    GThread *ending = emptied ? g_steal_pointer(&watcher) : NULL;
    g_mutex_unlock(&mutex);
    if (ending)
        g_thread_join(ending);
    munmap(memory, bytes);
    return true;
}
