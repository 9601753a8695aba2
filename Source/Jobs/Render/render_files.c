#include "Jobs/Render/render_files.h"

#include "IO/Tables/csv.h"
#include "IO/input.h"
#include "Report/turntable.h"

enum {
    MOST_FRAMES = 360 /* one a degree */
};

static bool parse_colour(uint32_t *out, const char *text)
{
    guint64 value;
    text += *text == '#';
    bool parsed =
        strlen(text) == 6 && g_ascii_string_to_unsigned(text, 16, 0, 0xffffff, &value, NULL);
    *out = parsed ? (uint32_t)value : 0;
    return parsed;
}

static bool parse_real(double *out, char *text)
{
    char *end;
    *out = g_ascii_strtod(g_strstrip(text), &end);
    return end > text && !*end && isfinite(*out);
}

tg_status tg_material_parse(tg_material *out, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    out->opacity = 1;
    if (g_strv_length(parts) < 2 || !parse_real(&out->value, parts[0]) ||
        !parse_colour(&out->colour, g_strstrip(parts[1])) ||
        (parts[2] && !parse_real(&out->opacity, parts[2])))
        return tg__fail(TG_ERROR_ARGUMENT,
                        "a material is VALUE,#RRGGBB,OPACITY, such as 300,#e3d5bd,0.5, not '%s'",
                        text);
    return TG_OK;
}

tg_status tg_materials_read(tg_material **out, size_t *count, const char *path)
{
    *out = NULL;
    g_autoptr(tg__csv) table = NULL;
    g_autofree tg_material *materials = NULL;
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"value", "opacity", NULL}));
    int value = tg__csv_column(table, "value"), opacity = tg__csv_column(table, "opacity");
    int colour = MAX(tg__csv_column(table, "colour"), tg__csv_column(table, "color"));
    if (value < 0 || colour < 0 || opacity < 0 || !table->rows->len)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: it needs rows under the headings value, colour and opacity", path);
    TG_ALLOCATE(materials, *count = table->rows->len);
    for (size_t row = 0; row < *count; row++) {
        TG_TRY(tg__csv_number(&materials[row].value, table, row, value));
        TG_TRY(tg__csv_number(&materials[row].opacity, table, row, opacity));
        if (!parse_colour(&materials[row].colour, tg__csv_cell(table, row, colour)))
            return tg__fail(TG_ERROR_INPUT, "%s: row %zu: write the colour as #RRGGBB", path,
                            tg__csv_line(table, row));
    }
    *out = g_steal_pointer(&materials);
    return TG_OK;
}

void tg_materials_free(tg_material *materials)
{
    g_free(materials);
}

static tg_status draw_png(GBytes **out, const tg_renderer *renderer, double turn_degrees)
{
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_new(&picture, renderer->options.size, renderer->options.size));
    TG_TRY(tg_renderer_draw((uint8_t *)picture->pixels, renderer, turn_degrees));
    return tg__picture_png(out, picture);
}

static tg_status write_png(const char *staged, GBytes *png)
{
    return tg__write_bytes(staged, g_bytes_get_data(png, NULL), g_bytes_get_size(png));
}

tg_status tg_renderer_write_png(const tg_renderer *renderer, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    g_autoptr(GBytes) png = NULL;
    const char *staged;
    if (!tg__has_extension(path, ".png"))
        return tg__fail(TG_ERROR_ARGUMENT, "%s: a picture's name must end in .png", path);
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(draw_png(&png, renderer, 0));
    TG_TRY(write_png(staged, png));
    return tg__output_commit(output);
}

typedef struct turn {
    const tg_renderer *renderer;
    GPtrArray *pngs;
} turn;

static tg_status draw_frame(size_t index, void *payload)
{
    const turn *t = payload;
    return draw_png((GBytes **)&t->pngs->pdata[index], t->renderer,
                    360.0 * (double)index / t->pngs->len);
}

tg_status tg__draw_turn(GPtrArray **out, const tg_renderer *renderer, int frames)
{
    g_autoptr(GPtrArray) pngs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(pngs, frames);
    TG_TRY(tg__parallel("turntable", frames, draw_frame, &(turn){renderer, pngs}));
    *out = g_steal_pointer(&pngs);
    return TG_OK;
}

tg_status tg_renderer_write_turntable(const tg_renderer *renderer, int frames, const char *folder)
{
    if (frames < 2 || frames > MOST_FRAMES)
        return tg__fail(TG_ERROR_ARGUMENT, "--turntable takes 2 to %d frames, not %d", MOST_FRAMES,
                        frames);
    g_autoptr(tg__output) output = NULL;
    g_autoptr(GPtrArray) pngs = NULL;
    TG_TRY(tg__output_folder(&output, folder, "render"));
    TG_TRY(tg__draw_turn(&pngs, renderer, frames));
    TG_TRY(tg__write_turntable(output, pngs, renderer->options.size));
    return tg__output_commit(output);
}
