/* An ITK composite transform of an affine map and a cubic B-spline, as text. */
#include "IO/files.h"

static void append_number(GString *text, double value, const char *format)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, " %s", g_ascii_formatd(number, sizeof number, format, value));
}

tg_status tg__spline_transform_write(const tg__spline_grid *spline, const tg_transform *then,
                                     const char *staged)
{
    /* ITK applies the last of a composite's transforms first. */
    g_autoptr(GString) text =
        g_string_new("#Insight Transform File V1.0\n#Transform 0\n"
                     "Transform: CompositeTransform_double_3_3\n#Transform 1\n"
                     "Transform: AffineTransform_double_3_3\nParameters:");
    for (int i = 0; i < 12; i++)
        append_number(text, i < 9 ? then->m[i / 3][i % 3] : then->m[i - 9][3], "%.17g");
    g_string_append(text, "\nFixedParameters: 0 0 0\n#Transform 2\n"
                          "Transform: BSplineTransform_double_3_3\nParameters:");
    size_t count = (size_t)spline->size[0] * spline->size[1] * spline->size[2];
    for (int axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < count; i++)
            append_number(text, spline->shifts[i * spline->stride + axis], "%.7g");
    g_string_append_printf(text, "\nFixedParameters: %d %d %d", spline->size[0], spline->size[1],
                           spline->size[2]);
    for (int i = 0; i < 6; i++)
        append_number(text, (i < 3 ? spline->origin_mm : spline->spacing_mm).at[i % 3], "%.17g");
    g_string_append(text, " 1 0 0 0 1 0 0 0 1\n");
    return tg__write_bytes(staged, text->str, text->len);
}
