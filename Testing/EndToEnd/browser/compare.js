/* global TG */
"use strict";

const WILD = "<img src=x onerror=alert(1)>";

module.exports = async (page, assert) => {
  // Where a case lies in a cell of the matrix, in shares of its size.
  const spot = (name, row, column) => page.run((...given) => {
    const { matrix, state } = document.querySelector(".compare").widget;
    const [x, y] = matrix.position(state.cases.indexOf(given[0]), given[1], given[2]);
    return [x / matrix.width, y / matrix.height];
  }, name, row, column);
  const rings = () => page.run(() => document.querySelector(".matrix [stroke='#e6007e']").getAttribute("d").split("M").length - 1);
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
  const winners = () => page.texts(".winners td:nth-child(3)");
  const alone = async (name) => (await winners()).filter((text) => text.startsWith(name) && !text.includes(",")).length;

  assert.equal(await page.count("img[src=x]"), 0);
  assert.match(await page.text(".banner"), /lower ranks first.*100% of 1000/);
  assert.deepEqual((await page.texts("th")).filter((heading) => heading.includes("_")), []);

  // The wild case lies beyond the axes, whose ticks span the rest.
  const ticks = (await page.texts(".matrix .tick")).map(Number);
  assert.ok(ticks.length >= 12 && Math.max(...ticks) < 3, `${ticks}`);

  // Pointing at a case rings it in the other cells too.
  await page.hover(".matrix", ...(await spot(WILD, 0, 1)));
  assert.ok((await page.text(".compare .reading")).startsWith(WILD));
  assert.equal(await rings(), 4);

  // On either side of the diagonal, a dot opens the result that put it there. The drop-downs open any.
  await page.set("select[name=case]", "case-2");
  assert.match(await page.text(".case-title"), /^case-2, upper: mean/);
  const map = await page.pixels(".map canvas");
  for (const cell of [[0, 1], [1, 0]]) {
    await page.set("select[name=algorithm]", "</script>lower");
    await page.click(".matrix", ...(await spot(WILD, ...cell)));
    assert.ok((await page.text(".case-title")).startsWith(`${WILD}, upper`));
  }
  assert.notEqual(await page.pixels(".map canvas"), map);

  // The wild case sways nothing at the top, but it leaves too few cases to agree at the bottom.
  assert.deepEqual([await alone("undecided"), await alone("</script>lower")], [1, 1]);
  const regions = await page.pixels(".regional canvas");
  await page.click("button[name=exclude]");
  assert.match(await page.text(".kept"), /^6 of 7/);
  assert.deepEqual([await alone("upper"), await alone("</script>lower")], [1, 1]);
  assert.notEqual(await page.pixels(".regional canvas"), regions);
  await page.click("button[name=include]");
  assert.equal(await page.pixels(".regional canvas"), regions);
  await page.click("button[name=outliers]");
  assert.equal(await alone("upper"), 1);

  // Borders are black, and a wide tolerance weaves the colours. Each of the best has its own error.
  const plain = await pattern();
  assert.ok(plain.black > 100 && plain.changes < 20, JSON.stringify(plain));
  await page.set("input[name=tolerance]", 5);
  for (const text of await winners()) assert.equal(new Set(text.match(/\d\.\d{3}\smm/g)).size, 2, text);
  assert.ok((await pattern()).changes > 1000);
  await page.set("input[name=tolerance]", 0.1);

  // A click on a region shows its values, and a click on one of those opens that case.
  await page.click(".regional canvas", 0.5, 0.3);
  assert.match(await page.text(".values .standing"), /^upper: [\d.]+ mm, over by [\d.]+ mm$/);
  await page.click(".regional canvas", 0.5, 0.7);
  assert.match(await page.text(".values .standing"), /^upper: .*best$/);
  assert.equal(await page.count(".values .dot"), 12);
  await page.press(".values svg", "End", "Enter");
  assert.match(await page.text(".case-title"), /^case-6, <\/script>lower/);

  // Paper says what is on the screen, and charts and views can be taken away.
  const printed = await page.printed();
  for (const words of ["Label all, 6 of 7 cases, tolerance 0.1 mm", "case-6, </script>lower", "Convention: surface"]) assert.ok(printed.includes(words), words);
  assert.doesNotMatch(printed, /Save|Exclude selected/);
  assert.match((await page.saved(".compare button[name=svg]")).bytes.toString(), /^<svg .*Hausdorff.*outlying/s);
  assert.ok((await page.saved(".regional .save-png")).bytes.readUInt32BE(16) >= 2000);

  // By keyboard and by touch.
  await page.press(".matrix", "Home", "ArrowRight", "Enter");
  assert.match(await page.text(".compare .reading"), /^case-\d: upper mean [\d.]+ mm/);
  assert.match(await page.text(".kept"), / 1 selected/);
  await page.press(".winners td button", "Enter", "Enter", "Enter");
  await page.tap(".matrix", ...(await spot(WILD, 0, 0)));
  assert.ok((await page.text(".case-title")).startsWith(`${WILD}, upper`));
  await page.assertFitsTelephone();

  // Dragging selects several; with every case excluded nothing is best.
  await page.click("button[name=include]");
  const { cell, from } = await page.run(() => {
    const { matrix } = document.querySelector(".compare").widget;
    return { cell: matrix.cell, from: [(matrix.margin.before + 2) / matrix.width, (matrix.margin.after + 2) / matrix.height] };
  });
  await page.drag(".matrix", cell - 3, cell - 3, ...from);
  assert.match(await page.text(".kept"), / 7 selected/);
  await page.click("button[name=exclude]");
  assert.deepEqual(await winners(), ["undecided", "undecided"]);
};
