"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.text(".winners td:nth-child(3)"), "lower");
  const first = await page.pixels(".regional canvas");
  await page.set(".compare > .controls select", "2");
  assert.equal(await page.text(".winners td"), "2");
  assert.notEqual(await page.pixels(".regional canvas"), first);
};
