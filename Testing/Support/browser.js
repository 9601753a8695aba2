// Drives headless Chromium over its debugging pipe: node browser.js PAGE.html SCRIPT.js [FLAG...]
"use strict";

const assert = require("assert").strict;
const { spawn } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");
const { pathToFileURL } = require("url");

const [html, script, ...moreFlags] = process.argv.slice(2);
const profile = fs.mkdtempSync(path.join(os.tmpdir(), "tomogauge-browser-"));
const flags = ["--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-quic", "--disable-sync",
  "--disable-background-networking", "--disable-component-update", "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader", "--window-size=1280,1000", `--user-data-dir=${profile}`, ...moreFlags];
if (process.getuid() === 0) flags.push("--no-sandbox");
const browser = spawn(process.env.CHROMIUM || "chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });

const waiting = new Map();
const problems = [];
let session;
let unread = "";
let onLoad;

function send(method, params = {}) {
  const id = waiting.size + 1;
  browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: session })}\0`);
  return new Promise((resolve, reject) =>
    waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result))));
}

browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unread + text).split("\0");
  unread = messages.pop();
  for (const message of messages.map((each) => JSON.parse(each))) {
    const { id, method, params } = message;
    if (id) waiting.get(id)(message);
    else if (method === "Page.loadEventFired" && onLoad) onLoad();
    else if (method === "Runtime.exceptionThrown" || method === "Page.javascriptDialogOpening" ||
             (method === "Runtime.consoleAPICalled" && params.type === "error") ||
             (method === "Log.entryAdded" && params.entry.level === "error"))
      problems.push(JSON.stringify(params).slice(0, 600));
  }
});

const mouse = (type, [x, y], more) => send("Input.dispatchMouseEvent", { type, x, y, ...more });
const pressed = { button: "left", buttons: 1, clickCount: 1 };

const page = {
  // Calls `action` in the page and returns its result.
  async run(action, ...values) {
    const expression = `(${action})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    assert.ok(!exceptionDetails, result.description);
    return result.value;
  },
  settle: () => page.run("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"),
  text: (selector) => page.run("(s) => document.querySelector(s).textContent", selector),
  count: (selector) => page.run("(s) => document.querySelectorAll(s).length", selector),
  // Scrolls to an element; the window position of a share of its width and height.
  place: (selector, across = 0.5, down = 0.5) => page.run(`(s, across, down) => {
    const element = document.querySelector(s);
    element.scrollIntoView({ block: "center" });
    const box = element.getBoundingClientRect();
    return [box.left + across * box.width, box.top + down * box.height];
  }`, selector, across, down),
  async hover(...where) {
    await mouse("mouseMoved", await page.place(...where));
    await page.settle();
  },
  click: (selector, across, down) => page.drag(selector, 0, 0, across, down),
  async drag(selector, right, lower, across, down) {
    const [x, y] = await page.place(selector, across, down);
    await mouse("mouseMoved", [x, y]);
    await mouse("mousePressed", [x, y], pressed);
    await mouse("mouseMoved", [x + right, y + lower], pressed);
    await page.settle();
    await mouse("mouseReleased", [x + right, y + lower], { ...pressed, buttons: 0 });
    await page.settle();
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
  // What a canvas shows, for telling whether it changed.
  pixels: (selector = "canvas") => page.run("(s) => document.querySelector(s).toDataURL()", selector),
  // The whole page, or its top `height` pixels.
  async screenshot(file, height) {
    const { cssContentSize: size } = await send("Page.getLayoutMetrics");
    const clip = { ...size, height: height || size.height, scale: 1 };
    const { data } = await send("Page.captureScreenshot", { captureBeyondViewport: true, clip });
    fs.writeFileSync(file, data, "base64");
  },
  async pdf(file) {
    fs.writeFileSync(file, (await send("Page.printToPDF")).data, "base64");
  },
};

async function main() {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  session = (await send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
  await Promise.all(["Page", "Runtime", "Log"].map((domain) => send(`${domain}.enable`)));
  await new Promise((resolve) => {
    onLoad = resolve;
    send("Page.navigate", { url: pathToFileURL(html).href });
  });
  assert.deepEqual(problems, []);
  assert.equal(await page.run("() => document.body.dataset.ready"), "yes");
  await page.settle();
  await require(path.resolve(script))(page, assert);
  assert.deepEqual(problems, []);
}

process.exitCode = 1;
setTimeout(() => {
  console.error("The browser did not finish in five minutes.");
  browser.kill("SIGKILL");
}, 300000).unref();
browser.on("close", () => fs.rmSync(profile, { recursive: true, force: true, maxRetries: 5 }));
main().then(() => (process.exitCode = 0), console.error).finally(() => {
  session = undefined;
  send("Browser.close");
});
