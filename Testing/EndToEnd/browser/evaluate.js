"use strict";

module.exports = async (page, assert) => {
  assert.match(await page.text("h1"), /^<\/title><img src=x onerror=alert\(1\)>&amp;$/);
  assert.match(await page.text("header p"), /<img src=x onerror=alert\(1\)>&amp;\.stl/);
  assert.equal(await page.count("img:not([src^='data:'])"), 0);
  assert.match(await page.text(".banner"), /^Fail at ±0.02 mm/);
  assert.equal(await page.count(".plot svg"), 5);

  await page.hover("canvas");
  assert.ok(Math.abs(parseFloat(await page.text(".readout")) - 0.1) < 0.06);
  assert.match(await page.text(".legend"), /foreign material/);

  const changes = async (action) => {
    const before = await page.pixels();
    await action();
    assert.notEqual(await page.pixels(), before);
  };
  await changes(() => page.set("input[name=high]", 0.5));
  assert.match(await page.text(".ticks"), /^-0.5.*0.5$/);
  await changes(() => page.drag("canvas", 150, 40));
  await changes(() => page.click(".controls button"));
  await changes(() => page.set(".controls select", "gmm"));
  await changes(() => page.set(".controls select", "region-growing"));
  await changes(() => page.set(".controls select", "wall thickness of the reference"));
  assert.match(await page.text(".legend"), /Wall thickness \(mm\)/);
  await page.pdf("report.pdf");
};
