#include "Report/porosity.h"

enum {
    ROWS_SHOWN = 10
};

static json_t *json_of_largest(const tg__pore *pores, size_t count)
{
    if (!count)
        return json_null();
    json_t *entry = json_pack("{so}", "place_mm", tg__json_numbers(pores->centre.at, 3));
    TG_SET_FIELD(entry, pores, volume_mm3);
    TG_SET_FIELD(entry, pores, diameter_mm);
    TG_SET_FIELD(entry, pores, greatest_diameter_mm);
    TG_SET_FIELD(entry, pores, sphericity);
    TG_SET_FIELD(entry, pores, depth_mm);
    return entry;
}

static json_t *json_of_counts(const tg__porosity *p)
{
    json_t *counts = json_array();
    for (int bin = 0; p->pore_count && bin < TG__PORE_SIZE_BINS; bin++)
        json_array_append_new(counts, json_integer((json_int_t)p->bin_counts[bin]));
    return counts;
}

json_t *tg__json_porosity(const tg__porosity *p)
{
    json_t *entry = json_object(), *inclusions = json_object();
    TG_SET_FIELD(entry, p, percent);
    json_object_set_new(entry, "count", json_integer((json_int_t)p->pore_count));
    json_object_set_new(entry, "doubtful_count", json_integer((json_int_t)p->doubtful_count));
    tg__json_set_number(entry, "volume_mm3", p->pore_volume_mm3);
    TG_SET_FIELD(entry, p, part_volume_mm3);
    TG_SET_FIELD(entry, p, detection_limit_mm);
    TG_SET_FIELD(entry, p, skin_mm);
    json_object_set_new(entry, "largest", json_of_largest(p->pores, p->pore_count));
    json_object_set_new(
        entry, "diameters",
        json_pack("{so so}", "bin_mm", tg__json_number(p->bin_mm), "counts", json_of_counts(p)));
    json_object_set_new(inclusions, "count", json_integer((json_int_t)p->inclusion_count));
    tg__json_set_number(inclusions, "volume_mm3", p->inclusion_volume_mm3);
    json_object_set_new(inclusions, "largest", json_of_largest(p->inclusions, p->inclusion_count));
    json_object_set_new(entry, "inclusions", inclusions);
    return entry;
}

static void add_rows(tg__table *table, const tg__pore *pores, size_t count)
{
    for (const tg__pore *p = pores; p < pores + count; p++)
        tg__table_row(table, "zfffffffff", (size_t)(p - pores) + 1, p->centre.x, p->centre.y,
                      p->centre.z, p->volume_mm3, p->diameter_mm, p->greatest_diameter_mm,
                      p->sphericity, p->depth_mm, p->contrast);
}

static tg_status write_table(tg__output *output, const char *name, const tg__pore *pores,
                             size_t count)
{
    g_autoptr(tg__table) table =
        tg__table_new("id", "x", "y", "z", "volume_mm3", "diameter_mm", "greatest_diameter_mm",
                      "sphericity", "depth_mm", "contrast", NULL);
    add_rows(table, pores, count);
    return tg__table_write(output, name, table);
}

tg_status tg__write_pore_tables(tg__output *output, const tg__porosity *p)
{
    TG_TRY(write_table(output, "pores.csv", p->pores, p->pore_count));
    if (!p->inclusion_count)
        return TG_OK;
    return write_table(output, "inclusions.csv", p->inclusions, p->inclusion_count);
}

static void show_largest(tg__page *page, const char *kind, const char *file, const tg__pore *pores,
                         size_t count)
{
    if (!count)
        return;
    g_autoptr(tg__table) table = tg__table_new(
        kind, "x (mm)", "y (mm)", "z (mm)", "Volume (mm³)", "Diameter (mm)",
        "Greatest diameter (mm)", "Sphericity", "Below the surface (mm)", "Contrast", NULL);
    add_rows(table, pores, MIN(count, ROWS_SHOWN));
    tg__page_table(page, table);
    if (count > ROWS_SHOWN)
        tg__page_text(page, "These are the %d largest; %s has all %zu.", ROWS_SHOWN, file, count);
}

void tg__page_porosity(tg__page *page, const tg__porosity *p)
{
    tg__page_section(page, "Pores and inclusions");
    tg__page_figure(page, "Porosity", "%.3g%%", p->percent);
    tg__page_figure(page, "Pores", "%zu", p->pore_count);
    if (p->pore_count)
        tg__page_figure(page, "Largest pore", "%.3g mm", p->pores[0].diameter_mm);
    if (isnan(p->detection_limit_mm)) {
        tg__page_text(page, "Without grey values, the pores are the closed cavities.");
    } else {
        tg__page_figure(page, "Denser inclusions", "%zu", p->inclusion_count);
        tg__page_figure(page, "Detection limit", "%.2g mm", p->detection_limit_mm);
        tg__page_text(page,
                      "This scan shows a round pore of %.2g mm 19 times in 20. Smaller ones, and "
                      "small ones within %.2g mm of the surface, may be missing from the porosity. "
                      "What is open to the outside is no pore.",
                      p->detection_limit_mm, p->skin_mm);
    }
    if (p->doubtful_count)
        tg__page_text(page,
                      "Dark places that are left out, as they cannot be told from streaks, rings "
                      "or uneven material: %zu.",
                      p->doubtful_count);
    if (p->pore_count > 1) {
        json_t *plot =
                   tg__plot_new("Pore sizes", "Diameter of a sphere of equal volume (mm)", "Pores"),
               *middles = json_array();
        for (int bin = 0; bin < TG__PORE_SIZE_BINS; bin++)
            json_array_append_new(middles, tg__json_number((bin + 0.5) * p->bin_mm));
        tg__plot_add(plot, "Pores", "bars", middles, json_of_counts(p));
        tg__plot_mark(plot, "detection limit", p->detection_limit_mm);
        tg__page_widget(page, "plot", plot, NULL);
    }
    show_largest(page, "Pore", "pores.csv", p->pores, p->pore_count);
    show_largest(page, "Inclusion", "inclusions.csv", p->inclusions, p->inclusion_count);
}
