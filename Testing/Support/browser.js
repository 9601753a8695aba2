// Uses a page as a person would: node browser.js PAGE.html SCRIPT.js [CHROMIUM-FLAG...]
// TOMOGAUGE_BROWSER=firefox takes Firefox in place of Chromium.
"use strict";

const assert = require("assert").strict;
const { execFileSync } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");
const { pathToFileURL } = require("url");

const [html, script, ...flags] = process.argv.slice(2);
const profile = fs.mkdtempSync(path.join(os.tmpdir(), "tomogauge-browser-"));
const downloads = path.join(profile, "downloads");
const problems = [];
let browser;

const page = {
  // Calls `action` in the page and returns its result.
  run: (action, ...values) => browser.run(`(${action})(...${JSON.stringify(values)})`),
  settle: () => page.run("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))"),
  // Waits until `holds()` does, and returns what it gave.
  async until(holds) {
    for (let tries = 0; tries < 600; tries++) {
      const result = await Promise.resolve().then(holds).catch(() => false);
      if (result) return result;
      await new Promise((done) => setTimeout(done, 50));
    }
    return assert.fail(`This never came true: ${holds}`);
  },
  // Waits for the report whose address ends so.
  arrive: (ending) => page.until(() => page.run((end) => decodeURIComponent(location.href).endsWith(end) && document.body.dataset.ready, ending)),
  text: (selector) => page.run("(s) => document.querySelector(s).textContent", selector),
  texts: (selector) => page.run("(s) => [...document.querySelectorAll(s)].filter((e) => !e.closest('[hidden]')).map((e) => e.textContent)", selector),
  count: (selector) => page.run("(s) => document.querySelectorAll(s).length", selector),
  // Scrolls to an element; the window position of a share of its width and height.
  place: (selector, across = 0.5, down = 0.5) => page.run(`(s, across, down) => {
    const element = document.querySelector(s);
    element.scrollIntoView({ block: "center", inline: "nearest" });
    const box = element.getBoundingClientRect();
    return [box.left + across * box.width, box.top + down * box.height];
  }`, selector, across, down),
  async hover(...where) {
    await browser.mouse("move", await page.place(...where));
    await page.settle();
  },
  click: (selector, across, down) => page.drag(selector, 0, 0, across, down),
  async drag(selector, right, lower, across, down) {
    const [x, y] = await page.place(selector, across, down);
    await browser.mouse("move", [x, y]);
    await browser.mouse("down", [x, y]);
    await browser.mouse("move", [x + right, y + lower]);
    await page.settle();
    await browser.mouse("up", [x + right, y + lower]);
    await page.until(() => page.settle().then(() => true)); // it may have been a link
  },
  tap: (selector, across, down) => page.swipe(selector, 0, 0, across, down),
  async swipe(selector, right, lower, across, down) {
    const [x, y] = await page.place(selector, across, down);
    await page.settle();
    await browser.touch((right || lower ? [0, 0.25, 0.5, 0.75, 1] : [0]).map((share) => [x + share * right, y + share * lower]));
    await page.until(() => page.settle().then(() => true));
  },
  async wheel(selector, pixels) {
    const place = await page.place(selector);
    await page.settle();
    await browser.mouse("move", place);
    await browser.wheel(place, pixels);
    await page.settle();
  },
  // Gives an element the focus, and presses keys.
  async press(selector, ...keys) {
    await page.run("(s) => document.querySelector(s).focus()", selector);
    for (const key of keys) await browser.key(key);
    await page.until(() => page.settle().then(() => true));
  },
  // Sets an input or a drop-down as a user would.
  async set(selector, value) {
    await page.run(`(s, value) => {
      const element = document.querySelector(s);
      element.value = value;
      for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
    }`, selector, value);
    await page.settle();
  },
  // Clicks a button, and returns the {name, bytes} of the file that it saves.
  async saved(selector) {
    await page.click(selector);
    const isWhole = (name) => !/\.(part|crdownload)$|^\./.test(name) && fs.statSync(path.join(downloads, name)).size > 0;
    const [name] = await page.until(() => fs.readdirSync(downloads).every(isWhole) && fs.readdirSync(downloads).length && fs.readdirSync(downloads));
    const bytes = fs.readFileSync(path.join(downloads, name));
    fs.rmSync(path.join(downloads, name));
    return { name, bytes };
  },
  async resize(width, height = 800) {
    await browser.resize(width, height);
    for (let frames = 0; frames < 3; frames++) await page.settle();
  },
  // What a canvas shows, for telling whether it changed.
  pixels: (selector = "canvas") => page.run("(s) => document.querySelector(s).toDataURL()", selector),
  // The whole page, or its top `height` pixels.
  screenshot: async (file, height) => fs.writeFileSync(file, await browser.screenshot(height), "base64"),
  pdf: async (file) => fs.writeFileSync(file, await browser.pdf(), "base64"),
  // The text on paper, on one line.
  async printed() {
    await page.pdf(path.join(profile, "printed.pdf"));
    return execFileSync("pdftotext", ["-raw", path.join(profile, "printed.pdf"), "-"]).toString().normalize("NFKC").replace(/\s+/g, " ");
  },
  // On a telephone nothing sticks out, text can be read, numbers stay whole and views are large.
  async assertFitsTelephone() {
    await page.resize(390);
    assert.deepEqual(await page.run(() => {
      const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
      const all = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.getClientRects().length);
      for (const text of all("svg text"))
        if (text.textContent && parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a < 10.5) faults.push(`small: ${text.textContent}`);
      for (const cell of all("td.number, .tile b")) {
        const range = document.createRange();
        range.selectNodeContents(cell);
        const isBroken = cell.matches("td") && range.getBoundingClientRect().height > 1.6 * parseFloat(getComputedStyle(cell).fontSize);
        if (isBroken || range.getBoundingClientRect().right > cell.parentElement.getBoundingClientRect().right + 1) faults.push(`broken: ${cell.textContent}`);
      }
      for (const table of all(".table")) if (table.scrollWidth > table.clientWidth + 1) faults.push(`cut off: ${table.textContent.slice(0, 40)}`);
      for (const canvas of all(".stage canvas")) if (canvas.clientHeight < 280) faults.push("a view is low");
      return faults;
    }), []);
    await page.resize(1280, 1000);
  },
};

async function main() {
  fs.mkdirSync(downloads);
  const start = require(process.env.TOMOGAUGE_BROWSER === "firefox" ? "./firefox.js" : "./chromium.js");
  browser = await start({ profile, downloads, flags, onProblem: (problem) => problems.push(problem) });
  browser.process.on("close", () => fs.rmSync(profile, { recursive: true, force: true, maxRetries: 5 }));
  await browser.open(pathToFileURL(html).href);
  assert.deepEqual(problems, []);
  assert.equal(await page.run("() => document.body.dataset.ready"), "yes");
  await page.settle();
  await require(path.resolve(script))(page, assert);
  assert.deepEqual(problems, []);
}

process.exitCode = 1;
setTimeout(() => {
  console.error("The browser did not finish in five minutes.");
  if (browser) browser.process.kill("SIGKILL");
  process.exit();
}, 300000).unref();
main().then(() => (process.exitCode = 0), (error) => console.error(error, problems)).finally(() => browser && browser.close());
