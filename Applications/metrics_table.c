#include "command.h"

void print_metrics_heading(const char *first_column)
{
    g_print("%-16s%9s%9s%10s%11s%9s%9s%9s%8s\n", first_column, "Dice", "Jaccard", "mean mm",
            "signed mm", "RMSE mm", "HD95 mm", "HD mm", "within");
}

void print_cell(int width, int decimals, double value)
{
    if (isfinite(value))
        g_print(" %*.*f", width - 1, decimals, value);
    else
        g_print("%*s", width, "-");
}

void print_metrics_row(const char *name, const tg_metrics *metrics)
{
    const tg_surface_metrics *surface = &metrics->surface;
    g_print("%-16s", name);
    print_cell(9, 5, metrics->voxel.dice);
    print_cell(9, 5, metrics->voxel.jaccard);
    print_cell(10, 4, surface->mean_distance_mm);
    print_cell(11, 4, surface->signed_mean_mm);
    print_cell(9, 4, surface->rmse_mm);
    print_cell(9, 4, surface->hausdorff95_mm);
    print_cell(9, 4, surface->hausdorff_mm);
    print_cell(8, 4, surface->surface_dice);
    const char *reason = surface->undefined           ? surface->undefined
                         : isnan(metrics->voxel.dice) ? metrics->voxel.undefined
                                                      : NULL;
    g_print(reason ? "  (%s)\n" : "\n", reason);
}
