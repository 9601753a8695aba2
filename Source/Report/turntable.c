#include "Report/turntable.h"

enum {
    MOST_SHOWN_PIXELS = 40 << 20 /* in a page: about 10 MB */
};

void tg__page_turntable(tg__page *page, const GPtrArray *frames, guint every, const char *caption)
{
    json_t *shown = json_array();
    for (guint i = 0; i < frames->len; i += every) {
        g_autofree char *text = g_base64_encode(g_bytes_get_data(frames->pdata[i], NULL),
                                                g_bytes_get_size(frames->pdata[i]));
        json_array_append_new(shown, json_string(text));
    }
    tg__page_widget(page, "turntable", json_pack("{so ss}", "frames", shown, "caption", caption),
                    frames->pdata[0]);
}

tg_status tg__write_turntable(tg__output *output, const GPtrArray *frames, int side)
{
    for (guint i = 0; i < frames->len; i++) {
        g_autofree char *name = g_strdup_printf("frame-%03u.png", i + 1);
        TG_TRY(tg__write_bytes(tg__output_path(output, name),
                               g_bytes_get_data(frames->pdata[i], NULL),
                               g_bytes_get_size(frames->pdata[i])));
    }
    g_autoptr(json_t) results = tg__results_new("render");
    g_autoptr(tg__page) page = tg__page_new("Volume rendering", "One turn about the S axis");
    /* The pictures need no file name, and a scan's may be its patient's. */
    json_object_set_new(json_object_get(results, "provenance"), "command_line",
                        json_string("tomogauge render"));
    json_object_set_new(results, "frames", json_integer(frames->len));
    tg__page_turntable(page, frames, (guint)ceil(frames->len * pow(side, 2) / MOST_SHOWN_PIXELS),
                       "Volume rendering");
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}
