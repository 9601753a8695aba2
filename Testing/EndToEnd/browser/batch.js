"use strict";

const ODD = "=50% #1 & <b>";

// Eighteen jobs: the first has an error, ODD fails, one is inconclusive, and the rest pass.
module.exports = async (page, assert) => {
  const [urgent, parts] = ["section:nth-of-type(2)", "section:nth-of-type(4)"];
  const column = (table, number) => page.texts(`${table} tbody td:nth-child(${number})`);
  const goBack = async () => {
    await page.click("nav a");
    await page.arrive("/out/report.html");
  };

  // What needs attention comes first, with its reason.
  assert.deepEqual(await column(urgent, 2), ["fail", "inconclusive", "error"]);
  assert.ok((await column(urgent, 3)).every((reason) => reason.length > 20));
  assert.equal((await column(parts, 1))[0], ODD);
  assert.equal(new Set((await column(parts, 6)).map((number) => number.split(".")[1].length)).size, 1);

  // Tables sort by number, filter, and are saved as they are shown.
  await page.click(`${parts} th:nth-child(4) button`);
  const tolerances = (await column(parts, 4)).map(Number);
  assert.deepEqual(tolerances, [...tolerances].sort((a, b) => a - b));
  await page.press(`${parts} th:nth-child(4) button`, "Enter");
  assert.equal(Number((await column(parts, 4))[0]), 17);
  await page.set(`${parts} input[type=search]`, "FAIL");
  assert.deepEqual(await column(parts, 1), [ODD]);
  const csv = (await page.saved(`${parts} button[name=csv]`)).bytes.toString().split("\n");
  assert.match(csv[0], /^\ufeffPart,Verdict,Method,Tolerance \(mm\)/);
  assert.match(csv[1], /^'=50% #1 & <b>,fail,refined,0.15,0\.\d{6,}/);
  assert.equal(csv.length, 3);
  assert.match(await page.printed(), /Needs attention.*1 of 17 rows hold “FAIL/);

  // Names on an axis do not overprint, and a chart is saved with its key.
  assert.equal(await page.run(() => {
    const boxes = [...document.querySelectorAll(".plot svg")[0].querySelectorAll("text")].map((text) => text.getBoundingClientRect());
    const meet = (a, b) => a !== b && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return boxes.filter((a) => boxes.some((b) => meet(a, b))).length;
  }), 0);
  const svg = await page.saved(".plot:nth-of-type(2) button[name=svg]");
  assert.equal(svg.name, "distance-from-the-reference.svg");
  assert.deepEqual(await page.run((text) => {
    const saved = new DOMParser().parseFromString(text, "image/svg+xml");
    return [saved.documentElement.nodeName, ...[...saved.querySelectorAll("svg > text")].slice(-4).map((each) => each.textContent)];
  }, svg.bytes.toString()), ["svg", "Mean", "Hausdorff 95", "Tolerance", "Distance from the reference"]);
  await page.assertFitsTelephone();

  // A point names its part and leads to it, by mouse, keys and touch; that report leads back.
  const last = ".plot circle:last-of-type";
  await page.hover(last);
  assert.match(await page.text(".reading"), /^a-part-with-a-rather-long-name-17; Signed mean/);
  await page.click(last);
  await page.arrive("-17/report.html");
  await goBack();
  await page.press(".plot svg", "Home", "Enter");
  await page.arrive(`${ODD}/report.html`);
  await goBack();
  await page.tap(last);
  assert.match(await page.text(".reading a"), /name-17/);
  await page.tap(last);
  await page.arrive("-17/report.html");
};
