/* global TG */
"use strict";

const WILD = "<img src=x onerror=alert(1)>";

module.exports = async (page, assert) => {
  // Where a case lies in a cell of the matrix, in shares of the canvas.
  const spot = (name, row, column) => page.run((...given) => {
    const { matrix, state } = document.querySelector(".compare").widget;
    return matrix.position(state.cases.indexOf(given[0]), given[1], given[2]).map((at) => at / matrix.side);
  }, name, row, column);
  const ringed = (at) => page.run(([across, down]) => {
    const canvas = document.querySelector(".matrix");
    const { data } = canvas.getContext("2d").getImageData(across * canvas.width - 14, down * canvas.height - 14, 28, 28);
    return data.some((red, i) => i % 4 === 0 && red === 0xe6 && data[i + 1] === 0 && data[i + 2] === 0x7e);
  }, at);
  // How much of the regional view is black, and how often the first two colours alternate in a row.
  const pattern = () => page.run(() => {
    const view = document.querySelector(".regional canvas");
    const pen = TG.el("canvas", { width: view.width, height: view.height }).getContext("2d");
    pen.drawImage(view, 0, 0);
    const { data } = pen.getImageData(0, 0, view.width, view.height);
    const found = { black: 0, changes: 0 };
    for (let i = 4; i < data.length; i += 4) {
      found.black += data[i] + data[i + 1] + data[i + 2] < 20;
      found.changes += data[i] - data[i + 2] > 40 && data[i - 2] - data[i - 4] > 40;
    }
    return found;
  });
  const winners = () => page.run(() => [...document.querySelectorAll(".winners td:nth-child(3)")].map((cell) => cell.textContent));
  const alone = async (name) => (await winners()).filter((text) => text.startsWith(name) && !text.includes(",")).length;

  assert.equal(await page.count("img[src=x]"), 0);

  // Pointing at a case rings it in the other cells too.
  assert.ok(!(await ringed(await spot(WILD, 1, 0))));
  await page.hover(".matrix", ...(await spot(WILD, 0, 1)));
  assert.ok((await page.text(".hovered")).startsWith(WILD));
  for (const cell of [[0, 0], [1, 0], [1, 1]]) assert.ok(await ringed(await spot(WILD, ...cell)));

  // A click opens its error map; the drop-downs do so too.
  await page.set("select[name=case]", "case-2");
  assert.match(await page.text(".case-title"), /^case-2, upper: mean/);
  const map = await page.pixels(".map canvas");
  await page.click(".matrix", ...(await spot(WILD, 1, 0)));
  assert.ok((await page.text(".case-title")).startsWith(`${WILD}, upper`));
  const wildMap = await page.pixels(".map canvas");
  assert.notEqual(wildMap, map);
  await page.set("select[name=algorithm]", "</script>lower");
  assert.notEqual(await page.pixels(".map canvas"), wildMap);

  // The wild case sways nothing at the top, but it leaves too few cases to agree at the bottom.
  assert.deepEqual([await alone("upper"), await alone("</script>lower")], [0, 1]);
  const regions = await page.pixels(".regional canvas");
  await page.click("button[name=exclude]");
  assert.match(await page.text(".kept"), /^6 of 7/);
  assert.deepEqual([await alone("upper"), await alone("</script>lower")], [1, 1]);
  assert.notEqual(await page.pixels(".regional canvas"), regions);
  await page.click("button[name=include]");
  assert.equal(await page.pixels(".regional canvas"), regions);
  await page.click("button[name=outliers]");
  assert.equal(await alone("upper"), 1);

  // Borders are black, and a wide tolerance weaves the colours.
  const plain = await pattern();
  assert.ok(plain.black > 100 && plain.changes < 20, JSON.stringify(plain));
  await page.set("input[name=tolerance]", 5);
  assert.ok((await winners()).every((text) => text.includes(", ")));
  assert.ok((await pattern()).changes > 1000);
  await page.set("input[name=tolerance]", 0.1);

  // A click on a region shows its values, and a click on one of those opens that case.
  await page.click(".regional canvas", 0.5, 0.25);
  assert.match(await page.text(".values .standing"), /^upper: [\d.]+ mm, over-segments \([\d.]+ mm\)$/);
  await page.click(".regional canvas", 0.5, 0.75);
  assert.match(await page.text(".values .standing"), /^upper: .*best$/);
  assert.equal(await page.count(".values circle"), 12);
  await page.click(".values circle:last-of-type");
  assert.match(await page.text(".case-title"), /^case-6, <\/script>lower/);

  // Dragging selects several; with every case excluded nothing is best.
  await page.click("button[name=include]");
  await page.drag(".matrix", 262, 262, 0.545, 0.004);
  assert.match(await page.text(".kept"), / 7 selected/);
  await page.click("button[name=exclude]");
  assert.deepEqual(await winners(), ["", ""]);
};
