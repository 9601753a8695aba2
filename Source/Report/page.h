/* report.html: one offline file. Blocks flow in the order given, and all text stays text.
 *
 * Text, tables and pictures need no script. A widget is drawn by assets/<kind>.js, which sets
 * TG.widgets[kind] to a function (element, data); assets/<kind>.css is added if there is one.
 * kit.js, chart.js and view.js describe what such a script can use. */
#ifndef TG_REPORT_PAGE_H
#define TG_REPORT_PAGE_H

#include "Rendering/picture.h"
#include "Report/table.h"

typedef struct tg__page tg__page;

tg__page *tg__page_new(const char *title, const char *subtitle);
void tg__page_free(tg__page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__page, tg__page_free)

void tg__page_section(tg__page *page, const char *title);
/* The same with a class, for a script or a style to find it by. `title` may be NULL. */
void tg__page_section_as(tg__page *page, const char *class_name, const char *title);
void tg__page_text(tg__page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `tone` is "pass", "fail", "inconclusive" or "plain". `lines` is a JSON array of text, or NULL. */
void tg__page_banner(tg__page *page, const char *tone, const char *headline, const json_t *lines);

/* A tile with one key figure. */
void tg__page_figure(tg__page *page, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A cell {"text": ..., "link": relative path} becomes a link, and {"text": ..., "value": ...} a
 * number in a form of its own. A column's other numbers all get the same decimals. The reader can
 * sort, filter and save it. */
void tg__page_table(tg__page *page, const tg__table *table);
/* The same under other headings, and with only as many columns. */
void tg__page_table_as(tg__page *page, const tg__table *table, const char *first_heading,
                       ...) G_GNUC_NULL_TERMINATED;

/* A link above the title, to the page that lists this one. */
void tg__page_parent(tg__page *page, const char *text, const char *path);

/* Adds assets/<kind>.js and .css, for a widget whose script is in several files. */
void tg__page_uses(tg__page *page, const char *kind);

/* Takes over `data`. `still` (may be NULL) is a PNG that stands in where the script cannot draw. */
void tg__page_widget(tg__page *page, const char *kind, json_t *data, GBytes *still);

/* Ends the page with the provenance in `results`, and writes report.html. */
tg_status tg__page_write(tg__output *output, tg__page *page, const json_t *results);

/* Data for the "plot" widget. `style` is "line", "points", "bars" or "steps"; the x values are
 * numbers, or names for a chart of categories. The plot takes over x and y. */
json_t *tg__plot_new(const char *title, const char *x_label, const char *y_label);
void tg__plot_add(json_t *plot, const char *name, const char *style, json_t *x, json_t *y);
/* Gives each point of the last series a name, a relative link, or both. Takes over the arrays. */
void tg__plot_name_points(json_t *plot, json_t *names, json_t *links);
void tg__plot_mark(json_t *plot, const char *label, double x);

/* Data for the "view" widget, {"scenes": [...]}: each scene is one choice of its switch. */
json_t *tg__scene_new(const char *name, const char *label, const char *unit,
                      const tg__colour_scale *scale);
/* Adds a mesh coloured by `values`, or plain with NULL. Returns its entry, in which "colour",
 * "opacity" and "name" can be set. */
json_t *tg__scene_add(json_t *scene, const tg_mesh *mesh, const float *values);

const char *tg__palette_name(tg__palette palette);
json_t *tg__json_palette(tg__palette palette);

/* Compact forms that TG.unpack and TG.unpackMesh read: 16 bits a number, NaN kept. */
json_t *tg__pack_floats(const float *values, size_t count);
json_t *tg__pack_mesh(const tg_mesh *mesh);

#endif
