#include "command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_renderer, tg_renderer_free)

static tg_render_options options;
static char **material_texts, **clip_texts, *transfer_path, *background;
static gboolean classes, cut, flat;
static int frames;

static const GOptionEntry entries[] = {
    OPTION_FLAG("classes", &classes, "The volume holds labels"),
    OPTION_TEXTS("material", &material_texts, "VALUE,#RRGGBB,OPACITY",
                 "A point of the transfer function, or a label's look; may be repeated"),
    OPTION_TEXT("transfer", &transfer_path, "FILE.csv",
                "The same as a table: value, colour, opacity"),
    OPTION_TEXTS("clip", &clip_texts, "X,Y,Z,NX,NY,NZ",
                 "Cut away what lies beyond a plane, in mm; may be repeated"),
    OPTION_FLAG("cut", &cut, "Cut away the half nearer the eye"),
    OPTION_REAL("azimuth", &options.azimuth_degrees, "DEGREES",
                "From the front towards the left (default 30)"),
    OPTION_REAL("elevation", &options.elevation_degrees, "DEGREES", "Upwards (default 20)"),
    OPTION_INT("size", &options.size, "PIXELS", "Along each side (default 1024)"),
    OPTION_TEXT("background", &background, "#RRGGBB", "Default: white"),
    OPTION_FLAG("no-shading", &flat, "Light everything alike"),
    OPTION_INT("turntable", &frames, "N", "Write one turn in N frames, with a report, to a folder"),
    OPTIONS_END};

static void set_defaults(void)
{
    tg_render_options_init(&options);
}

static int parse_materials(GArray *materials)
{
    tg_material one, *listed = NULL;
    size_t count = 0;
    if (transfer_path)
        CHECK(tg_materials_read(&listed, &count, transfer_path));
    g_array_append_vals(materials, listed, count);
    tg_materials_free(listed);
    for (char **text = material_texts; text && *text; text++) {
        CHECK(tg_material_parse(&one, *text));
        g_array_append_val(materials, one);
    }
    g_autofree char *behind = g_strconcat("0,", background ? background : "#ffffff", ",1", NULL);
    if (tg_material_parse(&one, behind) != TG_OK)
        return usage_error("--background takes #RRGGBB, not '%s'", background);
    options.background = one.colour;
    options.materials = (const tg_material *)materials->data;
    options.material_count = materials->len;
    return EXIT_DONE;
}

static int parse_planes(void)
{
    static tg_clip_plane planes[TG_MOST_CLIP_PLANES];
    options.planes = planes;
    for (char **text = clip_texts; text && *text; text++) {
        double n[6];
        if (options.plane_count == TG_MOST_CLIP_PLANES)
            return usage_error("--clip can be given %d times at most", TG_MOST_CLIP_PLANES);
        if (parse_numbers(n, 6, 6, "--clip", *text) < 0)
            return EXIT_USAGE;
        planes[options.plane_count++] = (tg_clip_plane){{n[0], n[1], n[2]}, {n[3], n[4], n[5]}};
    }
    return EXIT_DONE;
}

static int run(const invocation *call)
{
    g_autoptr(GArray) materials = g_array_new(false, false, sizeof(tg_material));
    g_autoptr(tg_volume) volume = NULL;
    g_autoptr(tg_renderer) renderer = NULL;
    int parsed = parse_materials(materials);
    if (parsed == EXIT_DONE)
        parsed = parse_planes();
    if (parsed != EXIT_DONE)
        return parsed;
    options.classes = classes;
    options.cut = cut;
    options.shading = !flat;
    CHECK(tg_volume_read(&volume, call->arguments[0], &call->read));
    CHECK_FOR(call->arguments[0], tg_renderer_new(&renderer, volume, &options));
    g_clear_pointer(&volume, tg_volume_free);
    return exit_for(frames ? tg_renderer_write_turntable(renderer, frames, call->out)
                           : tg_renderer_write_png(renderer, call->out));
}

const command render_command = {
    .name = "render",
    .usage = "VOLUME --out PICTURE.png|DIR",
    .summary = "Draw a scan or its labels by volume rendering, with no display",
    .example = "tomogauge render labels.nrrd --classes --material '1,#e3d5bd,0.02' --material "
               "'2,#d55e00' --out implant.png",
    .least_arguments = 1,
    .most_arguments = 1,
    .traits = READS_VOLUMES | NEEDS_OUT,
    .options = entries,
    .set_defaults = set_defaults,
    .run = run};
