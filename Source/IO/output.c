#include "IO/output.h"

#include "IO/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

/* A manifest lists what one kind of output put in a folder, so that the next of that kind leaves
 * no stale results and touches no other command's files. */
#define MANIFEST_PREFIX ".tomogauge-files-"
/* Its presence marks a finished folder: it is the first to go and the last to arrive. */
static const char RESULTS[] = "results.json";

enum {
    /* Some cluster file systems keep locks to one machine. No run takes this long. */
    OTHER_MACHINES_SECONDS = 7 * 24 * 3600
};

struct tg__output {
    char *folder, *stage;
    char *kind; /* NULL: no manifest */
    GStringChunk *paths;
    int stage_lock; /* held for as long as this process lives */
    tg_input_guard *guard;
    char *file; /* the path of a single file, or NULL */
};

static GMutex lock;
static GSList *pending;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    g_remove(path);
    return 0;
}

void tg__remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static tg_status cannot_write(const char *path)
{
    return tg__fail(TG_ERROR_OUTPUT,
                    "%s: cannot be written (%s); choose a writable place with room", path,
                    g_strerror(errno));
}

/* Stages whose lock is free belong to a process that has died. */
static void clear_dead_stages(const char *folder, const char *machine)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, TG__STAGE_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int stage = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (stage < 0)
            continue;
        struct stat status;
        bool is_local = !strchr(name, '@') || g_str_has_suffix(name, machine);
        bool is_old =
            fstat(stage, &status) == 0 && time(NULL) - status.st_mtime > OTHER_MACHINES_SECONDS;
        if ((is_local || is_old) && flock(stage, LOCK_EX | LOCK_NB) == 0)
            tg__remove_tree(path);
        close(stage);
    }
}

/* Another process may clear a stage between its making and its locking; then a new one is made. */
static char *make_stage(int *stage_lock, const char *folder)
{
    g_autofree char *machine = g_strdup_printf("@%08x", g_str_hash(g_get_host_name()));
    clear_dead_stages(folder, machine);
    for (;;) {
        g_autofree char *stage = g_strconcat(folder, "/" TG__STAGE_PREFIX "XXXXXX", machine, NULL);
        if (!g_mkdtemp_full(stage, 0777))
            return NULL;
        *stage_lock = open(stage, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        flock(*stage_lock, LOCK_SH);
        if (g_file_test(stage, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&stage);
        close(*stage_lock);
    }
}

/* The stage goes in the nearest folder that exists: the same file system, and nothing to undo. */
static tg_status begin(tg__output **out, const char *folder, const char *shown, const char *kind)
{
    *out = NULL;
    g_autofree char *existing = g_strdup(folder);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS) && strcmp(existing, ".") != 0) {
        char *parent = g_path_get_dirname(existing);
        g_free(existing);
        existing = parent;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!*shown)
        return tg__fail(TG_ERROR_ARGUMENT, "the output has an empty name; give it one");
    int stage_lock;
    char *stage = make_stage(&stage_lock, existing);
    if (!stage)
        return cannot_write(shown);
    *out = g_new(tg__output, 1);
    **out = (tg__output){g_strdup(folder),        stage,      g_strdup(kind),
                         g_string_chunk_new(256), stage_lock, .guard = tg__output_guard_new()};
    pending = g_slist_prepend(pending, *out);
    return TG_OK;
}

static GStrv read_manifest(const char *folder, const char *kind)
{
    g_autofree char *manifest = g_strconcat(folder, "/" MANIFEST_PREFIX, kind, NULL), *text = NULL;
    return g_file_get_contents(manifest, &text, NULL, NULL) ? g_strsplit(text, "\n", -1) : NULL;
}

static tg_status refuse_other_results(const char *folder, const char *kind)
{
    g_autofree char *results = g_build_filename(folder, RESULTS, NULL);
    if (!kind || !g_file_test(results, G_FILE_TEST_EXISTS))
        return TG_OK;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, MANIFEST_PREFIX))
            continue;
        const char *other = name + strlen(MANIFEST_PREFIX);
        g_auto(GStrv) names = strcmp(other, kind) ? read_manifest(folder, other) : NULL;
        if (names && g_strv_contains((const char *const *)names, RESULTS))
            return tg__fail(
                TG_ERROR_OUTPUT,
                "%s: holds the results of %s, which would be lost; choose another folder", folder,
                other);
    }
    return TG_OK;
}

tg_status tg__output_folder(tg__output **out, const char *folder, const char *kind)
{
    *out = NULL;
    TG_TRY(refuse_other_results(folder, kind));
    g_autoptr(tg__output) output = NULL;
    TG_TRY(begin(&output, folder, folder, kind));
    g_auto(GStrv) earlier = kind ? read_manifest(folder, kind) : NULL;
    for (char **name = earlier; name && *name; name++)
        TG_TRY(tg__output_expect(output, *name));
    *out = g_steal_pointer(&output);
    return TG_OK;
}

tg_status tg__output_expect(tg__output *output, const char *name)
{
    g_autofree char *path = g_build_filename(output->folder, name, NULL);
    return tg_input_guard_expect(output->guard, path);
}

tg_status tg__output_file(tg__output **out, const char **staged, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    TG_TRY(begin(out, folder, path, NULL));
    *staged = tg__output_path(*out, name);
    (*out)->file = g_strdup(path);
    return tg_input_guard_expect((*out)->guard, path);
}

const char *tg__output_path(tg__output *output, const char *name)
{
    g_autofree char *path = g_build_filename(output->stage, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_mkdir_with_parents(folder, 0777); /* a failure shows when the file is written */
    return g_string_chunk_insert(output->paths, path);
}

/* The files under root/relative, named from the root, with the results last. */
static void list_files(GQueue *names, const char *root, const char *relative)
{
    g_autofree char *path = g_build_filename(root, relative, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        (strcmp(relative, RESULTS) ? g_queue_push_head : g_queue_push_tail)(names,
                                                                            g_strdup(relative));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(relative, name, NULL);
        list_files(names, root, child);
    }
}

bool tg__output_is_whole(const char *folder, const char *kind)
{
    g_auto(GStrv) names = read_manifest(folder, kind);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return false;
    }
    return names != NULL;
}

void tg__output_sweep(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, TG__STAGE_PREFIX))
            tg__remove_tree(path);
    }
}

void tg__output_discard(const char *folder, const char *kind)
{
    g_auto(GStrv) names = read_manifest(folder, kind);
    if (!names)
        return;
    g_autofree char *root = realpath(folder, NULL), *within = g_strconcat(root, "/", NULL);

    for (guint i = g_strv_length(names); root && i-- > 0;) {
        g_autofree char *path = g_build_filename(root, names[i], NULL);
        g_autofree char *real = realpath(path, NULL);
        if (real && strcmp(real, path) == 0 && g_str_has_prefix(real, within) &&
            tg__check_not_input(NULL, path) == TG_OK)
            g_unlink(path);
    }
}

static tg_status in_the_way(const char *path)
{
    return tg__fail(TG_ERROR_OUTPUT,
                    "%s: it is not from an earlier run, and the output would replace it; move it "
                    "or write the output elsewhere",
                    path);
}

static bool hold_the_same(const char *path, const char *staged)
{
    g_autoptr(GMappedFile) one = g_mapped_file_new(path, false, NULL);
    g_autoptr(GMappedFile) other = g_mapped_file_new(staged, false, NULL);
    g_autoptr(GBytes) ones = one ? g_mapped_file_get_bytes(one) : NULL;
    g_autoptr(GBytes) others = other ? g_mapped_file_get_bytes(other) : NULL;
    return ones && others && g_bytes_equal(ones, others);
}

/* The user named a single file, but not its companion, nor the files in a folder. Those are
 * replaced only if they go with an earlier output, or if nothing would change. */
static tg_status check_nothing_lost(const tg__output *output, GQueue *names)
{
    g_auto(GStrv) earlier = output->kind ? read_manifest(output->folder, output->kind) : NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = earlier; name && *name; name++) {
        g_autofree char *path = g_build_filename(output->folder, *name, NULL);
        TG_TRY(tg__check_not_input(output->guard, path));
        g_hash_table_add(listed, *name);
    }
    g_autofree char *results = g_build_filename(output->folder, RESULTS, NULL);
    g_autofree char *companion = output->file ? tg__companion_path(output->file) : NULL;
    bool is_rerun = g_file_test(output->file ? output->file : results, G_FILE_TEST_EXISTS);
    for (GList *name = names->head; name; name = name->next) {
        g_autofree char *path = g_build_filename(output->folder, name->data, NULL);
        g_autofree char *staged = g_build_filename(output->stage, name->data, NULL);
        TG_TRY(tg__check_not_input(output->guard, path));
        bool is_unnamed = output->kind ? !g_hash_table_contains(listed, name->data)
                                       : companion && g_str_has_suffix(companion, name->data);
        if (is_unnamed && !is_rerun && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !hold_the_same(path, staged))
            return in_the_way(path);
    }
    return TG_OK;
}

static tg_status move_files(const tg__output *output, GQueue *names)
{
    TG_TRY(check_nothing_lost(output, names));
    if (output->kind) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (GList *name = names->head; name; name = name->next)
            g_string_append_printf(text, "%s\n", (char *)name->data);
        g_autofree char *own_name = g_strconcat(MANIFEST_PREFIX, output->kind, NULL);
        g_autofree char *manifest = g_build_filename(output->stage, own_name, NULL);
        TG_TRY(tg__write_bytes(manifest, text->str, text->len));
        g_queue_push_head(names, g_strdup(own_name));
        if (!g_file_test(output->folder, G_FILE_TEST_EXISTS) &&
            g_rename(output->stage, output->folder) == 0)
            return TG_OK;
        tg__output_discard(output->folder, output->kind);
    }
    for (GList *name = names->head; name; name = name->next) {
        g_autofree char *from = g_build_filename(output->stage, name->data, NULL);
        g_autofree char *to = g_build_filename(output->folder, name->data, NULL);
        g_autofree char *folder = g_path_get_dirname(to);
        if (g_mkdir_with_parents(folder, 0777) != 0 || g_rename(from, to) != 0)
            return cannot_write(to);
    }
    return TG_OK;
}

tg_status tg__output_commit(tg__output *output)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    GQueue names = G_QUEUE_INIT;
    list_files(&names, output->stage, "");
    tg_status status = move_files(output, &names);
    g_queue_clear_full(&names, g_free);
    return status;
}

void tg__output_free(tg__output *output)
{
    if (!output)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    pending = g_slist_remove(pending, output);
    tg__remove_tree(output->stage);
    close(output->stage_lock);
    tg_input_guard_free(output->guard);
    g_free(output->file);
    g_string_chunk_free(output->paths);
    g_free(output->stage);
    g_free(output->folder);
    g_free(output->kind);
    g_free(output);
}

void tg_abandon_outputs(void)
{
    g_mutex_lock(&lock); /* never released: no output may begin or commit after this */
    for (GSList *item = pending; item; item = item->next) {
        const char *stage = ((tg__output *)item->data)->stage;
        /* Other threads may still be adding files. */
        for (int tries = 0; tries < 20 && g_file_test(stage, G_FILE_TEST_EXISTS); tries++)
            tg__remove_tree(stage);
    }
}

tg_status tg__write_bytes(const char *path, const void *bytes, size_t count)
{
    g_autoptr(GError) error = NULL;
    g_unlink(path); /* GLib before 2.76 leaves the tail of a longer file */
    if (g_file_set_contents_full(path, bytes, (gssize)count, G_FILE_SET_CONTENTS_NONE, 0666,
                                 &error))
        return TG_OK;
    return tg__fail(TG_ERROR_OUTPUT, "%s; choose a writable place with room", error->message);
}
