#include "IO/Dicom/elements.h"

#include "Core/libraries.h"
#include "IO/files.h"

enum {
    DECIMAL_LENGTH = 16
};

tg__elements tg__elements_new(void)
{
    return (tg__elements){g_array_new(false, false, sizeof(tgw_element)), g_string_chunk_new(4096)};
}

void tg__elements_clear(tg__elements *set)
{
    g_array_unref(set->list);
    g_string_chunk_free(set->values);
}

void tg__put_bytes(tg__elements *set, uint32_t tag, const char *vr, const void *bytes, size_t size)
{
    g_array_append_vals(set->list, &(tgw_element){tag, vr, bytes, size}, 1);
}

static void put_copy(tg__elements *set, uint32_t tag, const char *vr, const void *bytes,
                     size_t size)
{
    tg__put_bytes(set, tag, vr, g_string_chunk_insert_len(set->values, bytes, (gssize)size), size);
}

/* Values have even lengths: UIDs are padded with a zero, other text with a space. */
void tg__put_text(tg__elements *set, uint32_t tag, const char *vr, const char *text)
{
    g_autofree char *padded = g_strconcat(text, strcmp(vr, "UI") ? " " : "", NULL);
    put_copy(set, tag, vr, padded, (strlen(text) + 1) / 2 * 2);
}

void tg__put_fixed(tg__elements *set, const tg__fixed_text *list)
{
    for (; list->tag; list++)
        tg__put_text(set, list->tag, list->vr, list->text);
}

void tg__put_integer(tg__elements *set, uint32_t tag, const char *vr, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    if (strcmp(vr, "IS") == 0)
        tg__put_text(set, tag, vr, text);
    else
        put_copy(set, tag, vr, &value, vr[1] == 'S' ? 2 : 4);
}

void tg__put_decimals(tg__elements *set, uint32_t tag, const double *values, int count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        if (strlen(g_ascii_formatd(number, sizeof number, "%.12g", values[i] + 0.0)) >
            DECIMAL_LENGTH)
            g_ascii_formatd(number, sizeof number, "%.9g", values[i]);
        g_string_append_printf(text, "%s%s", i ? "\\" : "", number);
    }
    tg__put_text(set, tag, "DS", text->str);
}

/* 2.25 is the root for UIDs that are 128-bit numbers. */
void tg__put_uid(tg__elements *set, uint32_t tag, const char *seed, int64_t number)
{
    g_autofree char *source = g_strdup_printf("%s %x %" G_GINT64_FORMAT, seed, tag, number);
    tg__hash hash = tg__hash_bytes(source, strlen(source));
    guint64 low = g_ascii_strtoull(hash.text + 16, NULL, 16) % 10000000000000000000U;
    hash.text[15] = '\0';
    g_autofree char *uid = g_strdup_printf("2.25.%" G_GUINT64_FORMAT "%019" G_GUINT64_FORMAT,
                                           g_ascii_strtoull(hash.text, NULL, 16) + 1, low);
    tg__put_text(set, tag, "UI", uid);
}

void tg__begin_item(tg__elements *set, uint32_t tag)
{
    tg__put_bytes(set, tag, "SQ", NULL, 0);
}

void tg__end_item(tg__elements *set)
{
    tg__put_bytes(set, 0, "", NULL, 0);
}

void tg__put_pixel_format(tg__elements *set, const tg_grid *grid, int bits, bool is_signed)
{
    tg__put_integer(set, 0x00280002, "US", 1); /* samples */
    tg__put_text(set, 0x00280004, "CS", "MONOCHROME2");
    tg__put_integer(set, 0x00280010, "US", grid->size[1]);
    tg__put_integer(set, 0x00280011, "US", grid->size[0]);
    tg__put_integer(set, 0x00280100, "US", bits); /* allocated, stored, and the highest */
    tg__put_integer(set, 0x00280101, "US", bits);
    tg__put_integer(set, 0x00280102, "US", bits - 1);
    tg__put_integer(set, 0x00280103, "US", is_signed);
}

void tg__put_pixel_measures(tg__elements *set, const tg_grid *grid)
{
    tg__put_decimals(set, 0x00280030, (double[]){grid->spacing_mm[1], grid->spacing_mm[0]}, 2);
    tg__put_decimals(set, 0x00180050, &grid->spacing_mm[2], 1);
}

void tg__put_orientation(tg__elements *set, const tg_grid *grid)
{
    double cosines[6];
    for (int i = 0; i < 6; i++)
        cosines[i] = grid->direction[i % 3][i / 3];
    tg__put_decimals(set, 0x00200037, cosines, 6);
}

void tg__put_position(tg__elements *set, const tg_grid *grid, int64_t slice)
{
    tg_transform to_mm = tg__index_to_mm(grid);
    tg__vec position = tg__apply(&to_mm, tg__vec_of(0, 0, (double)slice));
    tg__put_decimals(set, 0x00200032, position.at, 3);
}

tg_status tg__elements_write(const tg__elements *set, const char *staged)
{
    return TG_CALL(TG__GDCM, tgw_dicom_write, staged, (const tgw_element *)set->list->data,
                   set->list->len);
}
