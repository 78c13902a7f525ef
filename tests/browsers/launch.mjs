// node launch.mjs PLAYWRIGHT_PACKAGE ENGINE OPTIONS
// Starts a browser, prints the address to connect to, and ends with the browser or with stdin.
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const [playwright, engine, options] = process.argv.slice(2);

// Playwright gives every new context a colour scheme, with a command that Firefox ESR lacks.
// A test's own `emulate_media` names a tab, not a context, and so still fails there.
function omitDefaultColourScheme() {
  const socket = require(join(playwright, "lib", "utilsBundle.js")).ws.prototype;
  const send = socket.send;
  socket.send = function (message, ...rest) {
    const { id, method, params } = JSON.parse(message);
    const isOmitted = method === "emulation.setMediaFeaturesOverride" && params.userContexts;
    const noEffect = JSON.stringify({ id, method: "session.status", params: {} });
    return send.call(this, isOmitted ? noEffect : message, ...rest);
  };
}

if (engine === "firefox") omitDefaultColourScheme();
const browserType = require(playwright)[engine];
const server = await browserType.launchServer({ host: "127.0.0.1", ...JSON.parse(options) });
server.on("close", () => process.exit());
process.stdin.on("end", () => server.kill()).resume();
console.log(server.wsEndpoint());
