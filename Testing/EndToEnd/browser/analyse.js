"use strict";

module.exports = async (page, assert) => {
  const [slices, view] = ["[data-kind=slices]", "[data-kind=view]"];
  // A slice is painted once its picture has been decoded.
  const changed = async (before) => {
    for (let tries = 0; tries < 100; tries++) {
      const now = await page.pixels(`${slices} canvas`);
      if (now !== before) return now;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return assert.fail("the slice did not change");
  };
  assert.equal(await page.count(`${slices} canvas`), 3);
  const middle = await page.pixels(`${slices} canvas`);
  await page.set(`${slices} select`, "Thickness");
  const coloured = await changed(middle);
  assert.match(await page.text(`${slices} .legend`), /Local thickness/);
  await page.set(`${slices} input`, 0);
  await changed(coloured);
  assert.match(await page.text(`${slices} figcaption`), /^Slice 1 of/);

  const map = await page.pixels(`${view} canvas`);
  await page.set(`${view} select`, "Thin walls");
  assert.notEqual(await page.pixels(`${view} canvas`), map);
};
