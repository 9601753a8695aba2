"use strict";

// Every scene draws something of its own.
module.exports = async (page, assert) => {
  const names = await page.run(() => [...document.querySelectorAll(".view option")].map((option) => option.value));
  const pictures = new Set();
  for (const name of names) {
    await page.set(".view select", name);
    pictures.add(await page.pixels());
  }
  assert.ok(names.length >= 2);
  assert.equal(pictures.size, names.length);
};
