#include "IO/guard.h"

#include "IO/input.h"
#include "IO/output.h"

#include <sys/stat.h>

struct tg_input_guard {
    GHashTable *inputs, *expected; /* of identities */
    bool binds_all_outputs;
};

static GMutex lock;
static GSList *guards;

/* NULL unless there is an ordinary file at `path`. */
static GBytes *identity_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    const uint64_t numbers[] = {status.st_dev, status.st_ino};
    return g_bytes_new(numbers, sizeof numbers);
}

static GHashTable *identities_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static tg_input_guard *guard_new(bool binds_all_outputs)
{
    tg_input_guard *guard = g_new(tg_input_guard, 1);
    *guard = (tg_input_guard){identities_new(), identities_new(), binds_all_outputs};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    guards = g_slist_prepend(guards, guard);
    return guard;
}

tg_input_guard *tg_input_guard_new(void)
{
    return guard_new(true);
}

tg_input_guard *tg__output_guard_new(void)
{
    return guard_new(false);
}

void tg_input_guard_free(tg_input_guard *guard)
{
    if (!guard)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    guards = g_slist_remove(guards, guard);
    g_hash_table_unref(guard->inputs);
    g_hash_table_unref(guard->expected);
    g_free(guard);
}

#define WOULD_BE_LOST "it is an input, and the output would replace it; write the output elsewhere"

tg_status tg__input_note(const char *path)
{
    if (!g_atomic_pointer_get(&guards))
        return TG_OK;
    /* What is read back to check it is no input. */
    g_autoptr(GBytes) identity = strstr(path, "/" TG__STAGE_PREFIX) ? NULL : identity_of(path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    bool is_expected = false;
    for (GSList *item = guards; identity && item; item = item->next) {
        const tg_input_guard *guard = item->data;
        g_hash_table_add(guard->inputs, g_bytes_ref(identity));
        is_expected = is_expected || g_hash_table_contains(guard->expected, identity);
    }
    return is_expected ? tg__fail(TG_ERROR_OUTPUT, WOULD_BE_LOST) : TG_OK;
}

tg_status tg__check_not_input(const tg_input_guard *own, const char *path)
{
    g_autoptr(GBytes) identity = identity_of(path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (GSList *item = guards; identity && item; item = item->next) {
        const tg_input_guard *guard = item->data;
        if ((guard == own || guard->binds_all_outputs) &&
            g_hash_table_contains(guard->inputs, identity))
            return tg__fail(TG_ERROR_OUTPUT, "%s: " WOULD_BE_LOST, path);
    }
    return TG_OK;
}

char *tg__companion_path(const char *path)
{
    if (!tg__has_extension(path, ".nhdr") && !tg__has_extension(path, ".mhd"))
        return NULL;
    return g_strdup_printf("%.*s.raw", (int)(strrchr(path, '.') - path), path);
}

tg_status tg_input_guard_expect(tg_input_guard *guard, const char *path)
{
    g_autofree char *companion = tg__companion_path(path);
    if (companion)
        TG_TRY(tg_input_guard_expect(guard, companion));
    TG_TRY(tg__check_not_input(guard, path));
    GBytes *identity = identity_of(path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (identity)
        g_hash_table_add(guard->expected, identity);
    return TG_OK;
}
