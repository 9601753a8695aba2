"use strict";

module.exports = async (page, assert) => {
  const [modes, subjects] = ["[data-kind=modes]", "[data-kind=view]"];
  assert.equal(await page.count(`${modes} input[type=range]`), 3);
  const mean = await page.pixels(`${modes} canvas`);
  await page.set(`${modes} input`, 2);
  assert.equal(await page.text(`${modes} output`), "2.0 SD");
  assert.notEqual(await page.pixels(`${modes} canvas`), mean);
  await page.click(`${modes} button`);
  assert.equal(await page.pixels(`${modes} canvas`), mean);

  const byLatitude = await page.pixels(`${subjects} canvas`);
  await page.set(`${subjects} select`, "θ, longitude");
  assert.notEqual(await page.pixels(`${subjects} canvas`), byLatitude);
  assert.equal(await page.count("[data-kind=plot] svg"), 5);
  assert.match(await page.text("table"), /<img src=x/);
};
