#include "benchmark.h"
#include "textures.h"

static tg_status draw(void *renderer)
{
    static uint8_t pixels[1024 * 1024 * 3];
    return tg_renderer_draw(pixels, renderer, 0);
}

static void time_frame(const char *label, const tg_volume *volume, bool classes,
                       const tg_material *materials, size_t count)
{
    tg_render_options options;
    tg_render_options_init(&options);
    options.classes = classes;
    options.materials = materials;
    options.material_count = count;
    tg_renderer *renderer;
    assert_ok(tg_renderer_new(&renderer, volume, &options));
    time_call(label, draw, renderer);
    tg_renderer_free(renderer);
}

TEST(frames_of_1024_pixels)
{
    static const tg_material haze[] = {{-600, 0xe0a080, 0}, {150, 0xffffff, 0.01}};
    static const tg_material fog[] = {{-1000, 0x80a0ff, 0.003}, {150, 0xffffff, 0.01}};
    static const tg_material plug[] = {{1, 0xe3d5bd, 0.01}, {2, 0xd55e00, 1}};
    g_autoptr(tg_volume) scan = NULL, labels = NULL;
    /* As many voxels as 512 cubed. */
    assert_ok(tg_implant_scan(&scan, &labels, false,
                              &(tg_implant_options){TG_IMPLANT_OPTIONS_VERSION, 1, 544, 0.01, 60}));
    time_frame("solid bone", scan, false, NULL, 0);
    time_frame("solid classes", labels, true, NULL, 0);
    time_frame("translucent bone", scan, false, haze, 2);
    time_frame("the implant through translucent bone", labels, true, plug, 2);
    time_frame("everything translucent", scan, false, fog, 2);
    assert_ok(tg_volume_write(scan, "scan.mha"));
    run ours =
        time_line("solid bone, from file to PNG", "tomogauge render scan.mha --out bone.png");
    time_peer("VTK", ours, "render_peer.py scan.mha peer.png");
}

RUN_TESTS(cmocka_unit_test(frames_of_1024_pixels))
