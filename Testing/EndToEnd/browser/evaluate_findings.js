"use strict";

const { execFileSync } = require("child_process");

// A gauge block with a closed cavity, a narrow bore and a good hole.
module.exports = async (page, assert) => {
  const VIEW = "document.querySelector('.evaluate').widget";
  const eye = () => page.run(`() => ${VIEW}.camera.position.toArray()`);
  const target = () => page.run(`() => ${VIEW}.controls.target.toArray()`);
  const isCut = () => page.run(`() => ${VIEW}.renderer.clippingPlanes.length > 0`);
  const entry = (words) => page.run(`(words) => "#" + Object.assign([...document.querySelectorAll(".finding-list button")]
    .find((button) => new RegExp(words).test(button.textContent)), { id: "wanted" + words.length }).id`, words);

  assert.match(await page.text(".opening .banner"), /Fail.*The diameter of “bore” is 3\.[45]/);
  assert.equal(await page.count(".marker"), await page.count("section.findings tbody tr"));
  assert.equal(await page.count(".slices svg .outline"), 6);
  assert.equal(await page.count(".slices svg .crosshair, .slices svg .scale-bar, .slices svg image"), 9);

  // From a table to the part, and back.
  await page.click("section.characteristics tbody tr:nth-child(2) td:nth-child(2)");
  assert.match(await page.text(".marker.chosen"), /^hole$/);
  assert.ok(Math.abs(Math.hypot((await target())[0] - 23, (await target())[1] - 10) - 2.5) < 0.01);
  await page.click(".view-tools .reset");
  await page.click(".marker[title*=bore]");
  assert.match(await page.text("section.findings tr.chosen"), /^2.*bore/);
  assert.match(await page.text(".slices"), /x = 6.00 mm/);
  await page.set("select[name=labels]", "features");
  assert.match(await page.run("() => [...document.querySelectorAll('.marker')].map((m) => m.textContent).join()"), /cylinder2/);

  await page.click(await entry("Pore|Missing material"));
  assert.ok(await isCut());
  assert.ok(Math.hypot(...(await target()).map((mm, axis) => mm - [5, 15, 4][axis])) < 1.5);

  // Paper has the certificate alone on its first page, and then the view as it is on screen.
  await page.pdf("findings.pdf");
  const pages = execFileSync("pdftotext", ["-layout", "findings.pdf", "-"], { encoding: "utf8" })
    .normalize("NFKC").split("\f").slice(0, -1);
  for (const words of [/Inspection certificate/, /Guide 7 +J-2041 +Form 3B +Resin +A\. Tech/, /Fail at ±0\.2 mm/, /Limits: 99%/,
    /Uncertainty U/, /bore +diameter.*fail/, /Plan +plan\.csv +[0-9a-f]{32}/, /Signature/, /certified medical device/])
    assert.match(pages[0], words);
  assert.match(pages[1], /cut away in front/);
  // Firefox prints nothing in a page's margins.
  if (process.env.TOMOGAUGE_BROWSER !== "firefox")
    pages.forEach((text, index) => assert.match(text, new RegExp(`Guide 7 · J-2041 +Page ${index + 1} of ${pages.length}`)));
  assert.match(execFileSync("pdfimages", ["-list", "-f", "2", "-l", "2", "findings.pdf"], { encoding: "utf8" }), /image +1800/);

  const saved = await page.run(`() => new Promise((done) => {
    TG.save = async (blob, name) => done([name, blob.type, (await createImageBitmap(blob)).width]);
    document.querySelector(".save-png").click();
  })`);
  assert.match(saved.join(), /^Guide 7.*\.png,image\/png,2400$/);

  // Keys turn the view and read a value; the wheel is the page's until the view has the focus.
  await page.click(".view-tools .reset");
  assert.ok(!(await isCut()));
  const home = await eye();
  const wheelIsTaken = () => page.run(`() => !${VIEW}.canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: 9, bubbles: true, cancelable: true }))`);
  const press = (key) => page.run(`(key) => ${VIEW}.canvas.dispatchEvent(new KeyboardEvent("keydown", { key }))`, key);
  assert.ok(!(await wheelIsTaken()));
  await page.run(`() => ${VIEW}.canvas.focus()`);
  await press("ArrowLeft");
  assert.notDeepEqual(await eye(), home);
  assert.match(await page.text(".readout"), /mm at /);
  await press("Home");
  (await eye()).forEach((mm, axis) => assert.ok(Math.abs(mm - home[axis]) < 1e-6));
  assert.ok(await wheelIsTaken());

  // On a telephone a tap chooses the view and reads a value, and a finger then turns it.
  await page.assertFitsTelephone();
  await page.set("select[name=labels]", "none");
  await page.click(".view-tools .reset");
  const before = await eye();
  await page.tap("canvas");
  assert.match(await page.text(".readout"), /mm at /);
  await page.swipe("canvas", 60, 0);
  assert.notDeepEqual(await eye(), before);
};
