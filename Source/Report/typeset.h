/* Tables of text for a manuscript, in Markdown or LaTeX. All text stays text. */
#ifndef TG_REPORT_TYPESET_H
#define TG_REPORT_TYPESET_H

#include "Report/table.h"

typedef enum tg__markup {
    TG__MARKDOWN,
    TG__LATEX /* needs no package */
} tg__markup;

/* The first `text_columns` are set flush left, and the rest flush right. */
void tg__typeset_table(GString *out, tg__markup markup, const char *caption, const tg__table *table,
                       size_t text_columns);

#endif
