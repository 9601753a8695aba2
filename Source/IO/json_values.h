/* Jansson, with its values usable in g_autoptr. */
#ifndef TG_IO_JSON_VALUES_H
#define TG_IO_JSON_VALUES_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#endif
