"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.count(".regional img"), 1);
  await page.click(".winners tbody tr");
  assert.equal(await page.text(".values .chart-title"), "Region 1");
  assert.equal(await page.count(".values .dot"), 14);
};
