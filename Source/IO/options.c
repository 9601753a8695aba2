#include "tomogauge/io.h"

void tg_read_options_init(tg_read_options *options)
{
    *options = (tg_read_options){.version = TG_READ_OPTIONS_VERSION};
}
