// Headless Chromium over its debugging pipe, for browser.js.
"use strict";

const { spawn } = require("child_process");

module.exports = async ({ profile, downloads, flags, onProblem }) => {
  const browser = spawn(process.env.CHROMIUM || "chromium", [
    "--headless", "--remote-debugging-pipe", "--no-first-run", "--disable-quic", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader", "--window-size=1280,1000", `--user-data-dir=${profile}`,
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []), ...flags,
  ], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const waiting = new Map();
  let [session, unread, onLoad] = [undefined, "", null];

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
        onProblem(JSON.stringify(params).slice(0, 600));
    }
  });

  await send("Browser.setDownloadBehavior", { behavior: "allow", downloadPath: downloads });
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  session = (await send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
  await Promise.all(["Page", "Runtime", "Log"].map((domain) => send(`${domain}.enable`)));
  await send("Emulation.setFocusEmulationEnabled", { enabled: true });

  let buttons = 0;
  const keyCodes = { Enter: 13, Tab: 9, Escape: 27, Home: 36, End: 35, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };
  return {
    process: browser,
    open: (url) => new Promise((resolve) => {
      onLoad = resolve;
      send("Page.navigate", { url });
    }),
    async run(expression) {
      const { result, exceptionDetails } = await send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
      if (exceptionDetails) throw new Error(result.description);
      return result.value;
    },
    mouse(action, [x, y]) {
      buttons = { down: 1, up: 0, move: buttons }[action];
      const type = { down: "mousePressed", up: "mouseReleased", move: "mouseMoved" }[action];
      return send("Input.dispatchMouseEvent", { type, x, y, ...(buttons || action === "up" ? { button: "left", buttons, clickCount: 1 } : {}) });
    },
    async touch(places) {
      for (const [i, [x, y]] of places.entries())
        await send("Input.dispatchTouchEvent", { type: i ? "touchMove" : "touchStart", touchPoints: [{ x, y }] });
      await send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    },
    wheel: ([x, y], deltaY) => send("Input.dispatchMouseEvent", { type: "mouseWheel", x, y, deltaX: 0, deltaY }),
    async key(key) {
      const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
      for (const type of ["keyDown", "keyUp"]) await send("Input.dispatchKeyEvent", { type, key, text, windowsVirtualKeyCode: keyCodes[key] });
    },
    resize: (width, height) => send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false }),
    async screenshot(height) {
      const { cssContentSize: size } = await send("Page.getLayoutMetrics");
      const clip = { ...size, height: height || size.height, scale: 1 };
      return (await send("Page.captureScreenshot", { captureBeyondViewport: true, clip })).data;
    },
    pdf: async () => (await send("Page.printToPDF")).data,
    close() {
      session = undefined;
      send("Browser.close");
    },
  };
};
