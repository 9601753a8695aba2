"use strict";

module.exports = async (page, assert) => {
  assert.match(await page.text("h1"), /^<\/title><img src=x onerror=alert\(1\)>&amp;$/);
  assert.match(await page.text("header p"), /<img src=x onerror=alert\(1\)>&amp;\.stl/);
  assert.equal(await page.count("img:not([src^='data:'])"), 0);
  assert.match(await page.text(".banner"), /^Fail at ±0.02 mm/);
  assert.equal(await page.count(".plot svg"), 5);

  await page.set(".controls select", "deviation on the part");
  await page.set("select[name=labels]", "none");
  await page.hover("canvas");
  assert.ok(Math.abs(parseFloat(await page.text(".readout")) - 0.1) < 0.06);

  const changes = async (action) => {
    const before = await page.pixels();
    await action();
    assert.notEqual(await page.pixels(), before);
  };
  await changes(() => page.set("input[name=high]", 0.5));
  assert.match(await page.text(".evaluate .ticks"), /^-0.5.*0.5$/);
  await changes(() => page.drag("canvas", 150, 40));
  await changes(() => page.click(".view-tools .reset"));
  assert.match(await page.text(".evaluate .legend"), /foreign material/);
  await changes(() => page.click(".controls input[type=checkbox]"));
  await changes(() => page.set(".controls select", "deviation by gmm"));

  // Zero stays neutral, the range outlasts a change of map, and a bad one is told.
  await page.set("input[name=low]", 0);
  await changes(() => page.set(".controls select", "deviation by region-growing"));
  assert.match(await page.text(".evaluate .ticks"), /^00.1250.25.*0.5$/);
  const [zero, neutral] = await page.run(`() => [0, -0.5].map((low) => TG.colourScale({ palette: "diverging", low, high: 0.5 })(0))`);
  assert.deepEqual(zero, neutral);
  await page.set("input[name=high]", -1);
  assert.match(await page.text(".problem"), /the lower first/);

  await changes(() => page.set(".controls select", "wall thickness of the reference"));
  assert.match(await page.text(".evaluate .legend"), /Wall thickness \(mm\)/);
  assert.equal(await page.count(".still .bar"), 2);
  assert.match(await page.text("body"), /µm are the part's own, and [\d.]+ µm are the scan's/);
  await page.pdf("report.pdf");
};
