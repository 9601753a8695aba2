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

  // The answer comes first, and every shape and dot has its subject's name, on paper too.
  assert.match(await page.text(".banner"), /95% of how 4 shapes vary.*left out.* mm/);
  assert.deepEqual((await page.texts(`${subjects} .marker`)).sort(), ["1", "2", "3", "<img src=x onerror=alert(1)>"]);
  await page.hover(".plot circle");
  assert.match((await page.texts(".reading")).join(""), /^(1|<img.*>): Mode 1 \(SD\)/);
  await page.set(`${modes} input`, -1);
  const printed = await page.printed();
  assert.match(printed, /with mode 1 at -1.0 SD/);
  assert.match(printed, /θ, longitude/);
  assert.deepEqual((await page.texts("th")).filter((heading) => heading.includes("_")), []);
  await page.assertFitsTelephone();

  // The wheel scrolls the page until a view is chosen. Keys and a finger turn it, and it resets.
  const view = `${subjects} canvas`;
  const top = () => page.run((s) => document.querySelector(s).getBoundingClientRect().top, view);
  await page.click(`${subjects} .reset`);
  const home = await page.pixels(view);
  await page.place(view);
  const before = await top();
  await page.wheel(view, 60);
  await page.until(async () => (await top()) < before);
  assert.equal(await page.pixels(view), home);
  await page.press(view, "ArrowLeft");
  assert.notEqual(await page.pixels(view), home);
  await page.press(view, "Home", "Escape");
  assert.equal(await page.pixels(view), home);
  await page.tap(view, 0.05, 0.5);
  await page.swipe(view, 80, 0, 0.05, 0.5);
  assert.notEqual(await page.pixels(view), home);
};
