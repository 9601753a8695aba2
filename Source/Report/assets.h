/* The report's scripts and styles, embedded at build time. */
#ifndef TG_REPORT_ASSETS_H
#define TG_REPORT_ASSETS_H

/* The text of a file in assets/, or of three.js and its controls; NULL if there is none. */
const char *tg__asset(const char *name);

#endif
