#include "Core/libraries.h"

#include "caller.h"

#include <dlfcn.h>

static const char *const NAMES[] = {[TG__GDCM] = "GDCM",
                                    [TG__GDCM_CODECS] = "GDCM-codecs",
                                    [TG__ITK] = "ITK",
                                    [TG__VTK] = "VTK",
                                    [TG__3MF] = "3MF"};

tgw_calls tgw_caller = {tg__set_error, tg_mesh_new, tg_mesh_free};
GMutex tg__loading_lock;

static void *_Atomic handles[G_N_ELEMENTS(NAMES)];
static char *modules_folder;

/* Before the program can change its working folder. */
__attribute__((constructor)) static void find_modules(void)
{
    Dl_info own;
    dladdr(NAMES, &own);
    g_autofree char *path = realpath(own.dli_fname, NULL),
                    *folder = g_path_get_dirname(path ? path : own.dli_fname);
    modules_folder = g_build_filename(folder, TG_MODULES_FOLDER, NULL);
}

tg_status tg__library_load(tg__library library)
{
    if (handles[library])
        return TG_OK;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tg__loading_lock);
    if (handles[library])
        return TG_OK;
    g_autofree char *path = g_strdup_printf("%s/%s.so", modules_folder, NAMES[library]);
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return tg__fail(TG_ERROR_INSTALLATION, "%s cannot be loaded (%s); install Tomogauge again",
                        NAMES[library], dlerror());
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
