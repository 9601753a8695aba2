#include "IO/Meshes/mesh_step.h"
#include "IO/files.h"
#include "IO/input.h"
#include "IO/text.h"

enum {
    MOST_PARAMETERS = 12
};

/* The numbers on the next line that starts with `key`. Returns how many there are. */
static int take_numbers(double *out, tg__text *text, const char *key)
{
    tg__text line;
    int count = 0;
    if (tg__text_find(text, key) && tg__text_line(&line, text))
        while (count < MOST_PARAMETERS && tg__text_number(&out[count], &line))
            count++;
    return count;
}

static tg_transform euler_rotation(const double angles[3], bool is_zyx)
{
    tg_transform about[3];
    for (int axis = 0; axis < 3; axis++) {
        tg__vec turn = {0};
        turn.at[axis] = angles[axis];
        about[axis] = tg__rotation(turn, (tg__vec){0});
    }
    return tg__then(tg__then(about[!is_zyx], about[is_zyx]), about[2]);
}

static tg_transform versor_rotation(const double versor[3])
{
    tg__vec axis = tg__load_doubles(versor);
    return tg__rotation(tg__scale(tg__unit(axis), 2 * asin(fmin(tg__length(axis), 1))),
                        (tg__vec){0});
}

/* ITK's transforms turn about a centre, their fixed parameters, and then shift. */
static tg_status parse_one(tg_transform *out, tg__text *text, const char *kind)
{
    double values[MOST_PARAMETERS] = {0}, fixed[MOST_PARAMETERS] = {0}, *shift = values + 3;
    int count = take_numbers(values, text, "\nParameters:");
    take_numbers(fixed, text, "FixedParameters:");
    tg_transform linear = tg_transform_identity();
    if (count == 12 && (g_str_has_prefix(kind, "Affine") || g_str_has_prefix(kind, "Rigid3D") ||
                        g_str_has_prefix(kind, "MatrixOffset"))) {
        for (int i = 0; i < 9; i++)
            linear.m[i / 3][i % 3] = values[i];
        shift = values + 9;
    } else if (count == 6 && g_str_has_prefix(kind, "Euler3D")) {
        linear = euler_rotation(values, fixed[3] != 0);
    } else if (count == 6 && g_str_has_prefix(kind, "VersorRigid3D")) {
        linear = versor_rotation(values);
    } else if (count == 7 && g_str_has_prefix(kind, "Similarity3D")) {
        linear = tg__then(versor_rotation(values),
                          tg__scaling(tg__vec_of(values[6], values[6], values[6])));
    } else if (count == 3 && g_str_has_prefix(kind, "Translation")) {
        shift = values;
    } else {
        return tg__fail(TG_ERROR_INPUT,
                        "%.60s with %d parameters is not a linear 3D transform; "
                        "save it as an affine transform",
                        kind, count);
    }
    tg__vec centre = tg__load_doubles(fixed);
    *out = tg__then(tg__then(tg__translation(tg__scale(centre, -1)), linear),
                    tg__translation(tg__add(centre, tg__load_doubles(shift))));
    return TG_OK;
}

static tg_status read_transform(tg_transform *out, const char *path)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map(&bytes, path));
    tg__text text = tg__text_of(bytes), word;
    tg_transform all = tg_transform_identity(), next;
    int count = 0;
    while (tg__text_find(&text, "\nTransform:") && tg__text_word(&word, &text)) {
        g_autofree char *kind = g_strndup(word.at, word.end - word.at);
        if (g_str_has_prefix(kind, "Composite"))
            continue;
        TG_TRY(parse_one(&next, &text, kind));
        all = tg__then(next, all);
        count++;
    }
    if (count == 0)
        return tg__fail(TG_ERROR_INPUT, "this is not an ITK text transform; save it as .tfm");
    *out = tg__inverse(all);
    if (!isnormal(tg__determinant(&all)) || !isfinite(out->m[0][3] + out->m[1][3] + out->m[2][3]))
        return tg__fail(TG_ERROR_INPUT, "the transform has no inverse; check its numbers");
    return TG_OK;
}

tg_status tg_transform_read(tg_transform *out, const char *path)
{
    return tg__blame(read_transform(out, path), path);
}

tg_status tg__transform_write(const tg_transform *transform, const char *staged)
{
    tg_transform inverse = tg__inverse(*transform);
    g_autoptr(GString) text = g_string_new("#Insight Transform File V1.0\n#Transform 0\n"
                                           "Transform: AffineTransform_double_3_3\nParameters:");
    for (int i = 0; i < MOST_PARAMETERS; i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        double value = i < 9 ? inverse.m[i / 3][i % 3] : inverse.m[i - 9][3];
        g_string_append_printf(text, " %s", g_ascii_dtostr(number, sizeof number, value));
    }
    g_string_append(text, "\nFixedParameters: 0 0 0\n");
    return tg__write_bytes(staged, text->str, text->len);
}

tg_status tg_transform_write(const tg_transform *transform, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__transform_write(transform, staged));
    return tg__output_commit(output);
}

tg_transform tg_pose_of_file(const tg_transform *pose, const char *path,
                             const tg_read_options *options)
{
    double mm = options ? options->mesh_unit_mm : 0;
    return mm > 0 && tg_path_is_mesh(path) && !tg__path_is_step(path)
               ? tg__then(tg__scaling(tg__vec_of(mm, mm, mm)), *pose)
               : *pose;
}
