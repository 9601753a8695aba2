#include "Core/libraries.h"

#include "caller.h"

#include <dlfcn.h>
#include <sys/mman.h>

static const char *const NAMES[] = {
    [TG__GDCM] = "GDCM", [TG__GDCM_CODECS] = "GDCM-codecs", [TG__ITK] = "ITK",  [TG__VTK] = "VTK",
    [TG__3MF] = "3MF",   [TG__ITK_MESHES] = "ITK-meshes",   [TG__OCCT] = "OCCT"};

tgw_calls tgw_caller = {tg__set_error, tg_mesh_new, tg_mesh_free};
static GMutex loading_lock;

static void *_Atomic handles[G_N_ELEMENTS(NAMES)];
static char *modules_folder;

/* Before the program can change its working folder. The reader program lies among the modules, and
 * the library beside their folder. */
__attribute__((constructor)) static void find_modules(void)
{
    Dl_info own;
    dladdr(NAMES, &own);
    g_autofree char *path = realpath(own.dli_fname, NULL),
                    *folder = g_path_get_dirname(path ? path : own.dli_fname);
    bool is_reader = g_str_has_suffix(own.dli_fname, "/tomogauge-reader");
    modules_folder = g_build_filename(folder, is_reader ? NULL : TG_MODULES_FOLDER, NULL);
}

char *tg__module_path(const char *name)
{
    return g_build_filename(modules_folder, name, NULL);
}

/* The loader gives its cause only as text, in the user's language. So memory is blamed if there is
 * no room left for the largest module and what it links. */
static tg_status cannot_load(tg__library library)
{
    const size_t largest_bytes = 256 << 20;
    g_autofree char *cause = g_strdup(dlerror());
    void *room = mmap(NULL, largest_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return tg__fail(TG_ERROR_MEMORY,
                        "not enough memory to load %s; use a smaller input or free some",
                        NAMES[library]);
    munmap(room, largest_bytes);
    return tg__fail(TG_ERROR_INSTALLATION, "%s cannot be loaded (%s); install Tomogauge again",
                    NAMES[library], cause);
}

tg_status tg__library_load(tg__library library)
{
    if (handles[library])
        return TG_OK;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&loading_lock);
    if (handles[library])
        return TG_OK;
    g_autofree char *path = g_strdup_printf("%s/%s.so", modules_folder, NAMES[library]);
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return cannot_load(library);
    *(tgw_calls *)dlsym(handle, "tgw_caller") = tgw_caller;
    __typeof__(&tgw_set_up) set_up = dlsym(handle, "tgw_set_up");
    if (set_up)
        TG_TRY(set_up());
    handles[library] = handle;
    return TG_OK;
}

void *tg__library_symbol(tg__library library, const char *name)
{
    return dlsym(handles[library], name);
}
