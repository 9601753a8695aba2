"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.count("canvas"), 0);
  assert.ok(await page.run("() => document.querySelector('.stage img').naturalWidth > 500"));
  assert.match(await page.text(".evaluate .legend"), /Deviation/);
  await page.click(".finding-list button");
  assert.equal(await page.count(".slices svg"), 3);
};
