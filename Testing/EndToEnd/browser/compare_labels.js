"use strict";

module.exports = async (page, assert) => {
  assert.equal(await page.text(".banner strong"), "one, two and three tie for first");
  assert.match(await page.text(".winners td:nth-child(3)"), /^one .*, two .*, three /);
  const first = await page.pixels(".regional canvas");
  await page.set(".compare > .controls select", "2");
  assert.equal(await page.text(".winners td"), "2");
  assert.notEqual(await page.pixels(".regional canvas"), first);
  assert.match(await page.printed(), /Label 2, 7 of 7 cases/);
};
