#include "tomogauge/implant.h"

#include "IO/files.h"

tg_status tg_implant_pair_write(const char *folder, const tg_implant_options *options)
{
    static const char *const names[][2] = {{"week1.nrrd", "week1-labels.nrrd"},
                                           {"week4.nrrd", "week4-labels.nrrd"}};
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, folder, "implant"));
    for (int later = 0; later < 2; later++) {
        g_autoptr(tg_volume) scan = NULL, labels = NULL;
        TG_TRY(tg_implant_scan(&scan, &labels, later, options));
        TG_TRY(tg__volume_write(scan, tg__output_path(output, names[later][0])));
        TG_TRY(tg__volume_write(labels, tg__output_path(output, names[later][1])));
    }
    return tg__output_commit(output);
}
