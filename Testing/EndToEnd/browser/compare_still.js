"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.count(".regional img"), 1);
  await page.click(".winners tbody tr");
  assert.equal(await page.text(".values h3"), "Region 1");
  assert.equal(await page.count(".values circle"), 14);
};
