"use strict";

// It opens with its answer, and on the organs. Every scene draws something of its own.
module.exports = async (page, assert) => {
  assert.match(await page.text("section > .banner:first-child"), /\d/);
  assert.deepEqual((await page.texts("th")).filter((heading) => heading.includes("_")), []);
  assert.match(await page.printed(), /: organs/);
  await page.press(".plot svg", "ArrowRight");
  assert.match(await page.text(".reading"), /\(mm\) -?\d/);
  await page.assertFitsTelephone();
  const names = await page.run(() => [...document.querySelectorAll(".view option")].map((option) => option.value));
  const pictures = new Set();
  for (const name of names) {
    await page.set(".view select", name);
    pictures.add(await page.pixels());
  }
  assert.ok(names.length >= 2);
  assert.equal(pictures.size, names.length);
};
