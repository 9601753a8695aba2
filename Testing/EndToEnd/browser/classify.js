"use strict";

module.exports = async (page, assert) => {
  const turntable = "[data-kind=turntable]";
  const shown = () => page.run("(s) => document.querySelector(s).src", `${turntable} img`);
  assert.equal(await page.count("[data-kind=plot] svg"), 9);
  assert.equal(await page.count(turntable), 5);
  const first = await shown();
  await page.drag(`${turntable} img`, 60, 0);
  assert.notEqual(await shown(), first);
  await page.set(`${turntable} input`, 0);
  assert.equal(await shown(), first);
};
