/* Reports in headless Chromium, or with TOMOGAUGE_BROWSER=firefox in Firefox.
 * Name tests that use it test_system_*. */
#ifndef TG_TESTING_BROWSER_H
#define TG_TESTING_BROWSER_H

#include "testing.h"

/* Opens the page and runs Testing/EndToEnd/browser/<script>, which exports `async (page, assert)`;
 * browser.js says what `page` can do. Fails on a console error or a failed assertion. */
#define assert_in_browser(html_path, script) assert_in_browser_with(html_path, script, "")
#define assert_in_browser_with(html_path, script, flags)                                           \
    assert_exits(0,                                                                                \
                 "node '%s/Testing/Support/browser.js' '%s' '%s/Testing/EndToEnd/browser/%s' %s",  \
                 TEST_SOURCE_DIR, html_path, TEST_SOURCE_DIR, script, flags)

#endif
