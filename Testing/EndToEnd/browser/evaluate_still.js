"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.count("canvas"), 0);
  assert.ok(await page.run("() => document.querySelector('.stage img').naturalWidth > 500"));
  assert.match(await page.text(".legend"), /Deviation/);
};
