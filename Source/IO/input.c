#include "IO/input.h"

#include "Core/spill.h"
#include "IO/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FILES = 1000000
};

bool tg__has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && g_ascii_strcasecmp(path + length - wanted, extension) == 0;
}

static tg_status cannot_read(void)
{
    return tg__fail(TG_ERROR_INPUT, "cannot be read (%s); check the path and its permissions",
                    g_strerror(errno));
}

tg_status tg__file_size(int64_t *size, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return cannot_read();
    if (!S_ISREG(status.st_mode))
        return tg__fail(TG_ERROR_INPUT, "this is %s; name a file",
                        S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    *size = status.st_size;
    return tg__input_note(path);
}

typedef struct mapping {
    void *start;
    size_t size;
} mapping;

static void unmap(void *pointer)
{
    g_autofree mapping *mapped = pointer;
    munmap(mapped->start, mapped->size);
}

tg_status tg__file_map_start(GBytes **out, const char *path, int64_t most_bytes)
{
    *out = NULL;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    if (size == 0) {
        *out = g_bytes_new_static("", 0);
        return TG_OK;
    }
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return cannot_read();
    size = MIN(size, most_bytes);
    mapping mapped = {mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0), size};
    tg_status status = mapped.start != MAP_FAILED ? TG_OK
                       : errno == ENOMEM          ? tg__out_of_memory((double)size)
                                                  : cannot_read();
    close(file);
    if (status == TG_OK && tg__should_spill(size)) {
        tg__spill_adopt(mapped.start, size);
        *out = tg__bytes_take(mapped.start, size);
    } else if (status == TG_OK) {
        *out = g_bytes_new_with_free_func(mapped.start, size, unmap,
                                          g_memdup2(&mapped, sizeof mapped));
    }
    return status;
}

tg_status tg__file_map(GBytes **out, const char *path)
{
    return tg__file_map_start(out, path, INT64_MAX);
}

tg_status tg__file_read(void *out, const char *path, int64_t offset, size_t count)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return cannot_read();
    tg_status status = TG_OK;
    for (size_t done = 0; done < count && status == TG_OK;) {
        ssize_t got = pread(file, (char *)out + done, count - done, offset + (int64_t)done);
        if (got > 0)
            done += got;
        else if (got == 0)
            status = tg__cut_short();
        else if (errno != EINTR)
            status = cannot_read();
    }
    close(file);
    return status;
}

/* `seen` holds the folders already entered, so that links cannot lead in circles. */
static tg_status list_into(GPtrArray *paths, GHashTable *seen, const char *folder, bool nested)
{
    char *real = realpath(folder, NULL);
    if (real && !g_hash_table_add(seen, real))
        return TG_OK;
    DIR *entries = opendir(folder);
    if (!entries && errno == EACCES && g_hash_table_size(seen) > 1) {
        tg__notice("%s: left out, as it cannot be read", folder);
        return TG_OK;
    }
    if (!entries)
        return cannot_read();
    tg_status status = TG_OK;
    for (struct dirent *entry; status == TG_OK && (entry = readdir(entries));) {
        if (entry->d_name[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        if (entry->d_type == DT_REG || g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (nested && g_file_test(path, G_FILE_TEST_IS_DIR))
            status = list_into(paths, seen, path, nested);
        if (paths->len > MOST_FILES)
            status = tg__fail(TG_ERROR_INPUT,
                              "holds more than %d files; name the scan's own folder", MOST_FILES);
    }
    closedir(entries);
    return status;
}

/* Runs of digits compare by their value, whatever their leading zeros. */
static int compare_naturally(const void *left, const void *right)
{
    static const char DIGITS[] = "0123456789";
    const char *first = *(char *const *)left, *second = *(char *const *)right;
    for (const char *a = first, *b = second; *a || *b;) {
        size_t length = 1;
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        int order = memcmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return strcmp(first, second);
}

tg_status tg__folder_list(GPtrArray **out, const char *folder, bool nested)
{
    *out = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    TG_TRY(list_into(paths, seen, folder, nested));
    g_ptr_array_sort(paths, compare_naturally);
    *out = g_steal_pointer(&paths);
    return TG_OK;
}

double tg__memory_bytes(void)
{
    struct rlimit own;
    return fmin(tg__memory_limit_bytes(),
                getrlimit(RLIMIT_AS, &own) == 0 ? (double)own.rlim_cur : INFINITY);
}

double tg__unit_mm(const char *name)
{
    static const struct {
        const char *names;
        double mm;
    } UNITS[] = {{"|mm|millimeter|millimetre|", 1},
                 {"|um|µm|μm|\xb5m|\\u00b5m|&#181;m|&#xb5;m|micron|micrometer|micrometre|", 1e-3},
                 {"|nm|nanometer|nanometre|", 1e-6},
                 {"|cm|centimeter|centimetre|", 10},
                 {"|m|meter|metre|", 1000},
                 {"|in|inch|inche|", 25.4}};
    size_t length = strlen(name);
    length -= length > 3 && g_ascii_tolower(name[length - 1]) == 's';
    g_autofree char *lower = g_ascii_strdown(name, (gssize)length);
    g_autofree char *key = g_strconcat("|", lower, "|", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (strstr(UNITS[i].names, key))
            return UNITS[i].mm;
    return 0;
}
