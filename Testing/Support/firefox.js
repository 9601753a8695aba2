// Headless Firefox over Marionette, its WebDriver socket, for browser.js.
"use strict";

const { spawn } = require("child_process");
const fs = require("fs");
const net = require("net");
const path = require("path");

const KEYS = {
  Enter: "\uE007", Tab: "\uE004", Escape: "\uE00C", Home: "\uE011", End: "\uE010",
  ArrowLeft: "\uE012", ArrowUp: "\uE013", ArrowRight: "\uE014", ArrowDown: "\uE015",
};

module.exports = async ({ profile, downloads, flags, onProblem }) => {
  const preferences = {
    "marionette.port": 0, "network.dns.disabled": true, "general.smoothScroll": false,
    "browser.download.folderList": 2, "browser.download.dir": downloads, "browser.download.alwaysOpenPanel": false,
    "browser.download.viewableInternally.enabledTypes": "",
    "webgl.force-enabled": true, "webgl.disabled": flags.includes("--disable-3d-apis"),
  };
  const lines = Object.entries(preferences).map((pair) => `user_pref(${pair.map((each) => JSON.stringify(each))});\n`);
  fs.writeFileSync(path.join(profile, "user.js"), lines.join(""));
  // Its WebGL needs an X server, such as that of xvfb-run.
  const browser = spawn(process.env.FIREFOX || "firefox-esr",
    [...(process.env.DISPLAY ? [] : ["--headless"]), "--marionette", "--no-remote", "--profile", profile],
    { stdio: "ignore", env: { ...process.env, HOME: profile } });
  const portFile = path.join(profile, "MarionetteActivePort");
  const port = () => fs.existsSync(portFile) && Number(fs.readFileSync(portFile, "utf8"));
  while (!port()) {
    if (browser.exitCode !== null) throw new Error("Firefox did not start.");
    await new Promise((done) => setTimeout(done, 100));
  }

  const socket = net.connect(port(), "127.0.0.1").on("error", () => {});
  const waiting = new Map();
  let unread = Buffer.alloc(0);
  // Each message is its length, a colon, and JSON.
  socket.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let colon; (colon = unread.indexOf(":")) > 0;) {
      const end = colon + 1 + Number(unread.subarray(0, colon).toString());
      if (unread.length < end) return;
      const message = JSON.parse(unread.subarray(colon + 1, end));
      unread = unread.subarray(end);
      if (Array.isArray(message)) waiting.get(message[1])(message[2], message[3]);
    }
  });
  function send(command, parameters = {}) {
    const id = waiting.size + 1;
    const body = JSON.stringify([0, id, command, parameters]);
    socket.write(`${Buffer.byteLength(body)}:${body}`);
    return new Promise((resolve, reject) =>
      waiting.set(id, (error, result) => (error ? reject(new Error(`${command}: ${error.message}`)) : resolve(result && result.value))));
  }
  const run = (expression) => send("WebDriver:ExecuteScript", { script: `return ${expression};`, args: [] });
  const act = (source, ...actions) => send("WebDriver:PerformActions", { actions: [{ ...source, actions }] });
  const pointer = (pointerType) => ({ type: "pointer", id: pointerType, parameters: { pointerType } });
  const moveTo = ([x, y]) => ({ type: "pointerMove", x: Math.round(x), y: Math.round(y) });
  const [down, up] = [{ type: "pointerDown", button: 0 }, { type: "pointerUp", button: 0 }];

  // Its window is never narrower than 500 pixels.
  async function resize(width, height) {
    await send("WebDriver:SetWindowRect", { width: Math.max(width, 500), height: height + 90 });
  }

  await send("WebDriver:NewSession", { timeouts: { script: 120000 } });
  await resize(1280, 1000);
  return {
    process: browser,
    async open(url) {
      await send("WebDriver:Navigate", { url });
      await run(`addEventListener("error", ({ message }) => (document.body.dataset.problem = message))`);
    },
    async run(expression) {
      const problem = await run("document.body && document.body.dataset.problem");
      if (problem) onProblem(problem);
      return run(expression);
    },
    mouse: (action, place) => act(pointer("mouse"), { down, up, move: moveTo(place) }[action]),
    touch: ([first, ...rest]) => act(pointer("touch"), moveTo(first), down, ...rest.map(moveTo), up),
    wheel: (place, deltaY) => act({ type: "wheel", id: "wheel" }, { ...moveTo(place), type: "scroll", deltaX: 0, deltaY }),
    key: (key) => act({ type: "key", id: "keys" }, ...["keyDown", "keyUp"].map((type) => ({ type, value: KEYS[key] || key }))),
    resize,
    screenshot: () => send("WebDriver:TakeScreenshot", { full: true }),
    pdf: () => send("WebDriver:Print", { background: true }),
    close: () => send("Marionette:Quit").finally(() => socket.destroy()),
  };
};
