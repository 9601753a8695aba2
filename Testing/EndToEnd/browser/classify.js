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

  assert.match(await page.text(".banner"), /sampling overlaps best.*mean Jaccard index is 0\.\d{3}/);
  await page.press(`${turntable} input`, "ArrowRight");
  assert.match(await page.printed(), /reference, turned 20°/);
  assert.equal((await page.saved(`${turntable} button[name=png]`)).name, "reference-turned-20.png");
  await page.click(`${turntable} button`);
  assert.equal(await shown(), first);
  await page.press(".plot svg", "ArrowRight");
  assert.match(await page.text(".reading"), /^forest; random, Jaccard index 0\.\d+/);
  await page.assertFitsTelephone();
};
