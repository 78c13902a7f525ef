// What every test's script can use. running.py pastes it in.

/** Lines of 40 bytes or so, each with a word of its own. */
export function log(count, word = "entry") {
  return Array.from({ length: count }, (_, n) => `${word} n${n} of the service, né ✓\n`).join("");
}

/** The error that a promise is rejected with, as plain data. */
export async function failure(promise) {
  const error = await promise.then(
    () => new Error("it succeeded"),
    (reason) => reason,
  );
  return { ...error, name: error.name, message: error.message, cause: undefined };
}

/** `await next(test)` reads a watch up to the event that passes. `next.seen` has all it has read. */
export function reader(watch) {
  const events = watch[Symbol.asyncIterator]();
  const next = async (test = () => true) => {
    while (true) {
      const { done, value } = await events.next();
      if (done) return null;
      next.seen.push(value);
      if (test(value)) return value;
    }
  };
  next.seen = [];
  return next;
}

/** Options for an upload, and `await acknowledged(count)`, which waits for that many chunks. */
export function following() {
  const seen = [];
  let wake = () => {};
  const on_progress = (progress) => {
    seen.push(progress);
    wake();
  };
  const acknowledged = async (count) => {
    while (!(seen.at(-1)?.chunks >= count)) {
      await new Promise((resolve) => {
        wake = resolve;
      });
    }
    return seen.at(-1);
  };
  return { on_progress, acknowledged, seen };
}

/** Lists the sockets that are opened from now on, each with what it has `sent` and `received`. */
export function recordSockets(onSend = () => {}) {
  const sockets = [];
  globalThis.WebSocket = class extends WebSocket {
    sent = [];
    received = [];

    constructor(...given) {
      super(...given);
      sockets.push(this);
      this.addEventListener("message", ({ data }) => this.received.push(JSON.parse(data)));
    }

    send(message) {
      this.sent.push(JSON.parse(message));
      super.send(message);
      onSend(this.sent.at(-1), this);
    }
  };
  return sockets;
}

/** Makes the client's waits for a silent server, which are 10 s, take one. */
export function hurry() {
  for (const name of ["setInterval", "setTimeout"]) {
    const set = globalThis[name];
    globalThis[name] = (task, ms, ...rest) => set(task, ms === 10_000 ? 1000 : ms, ...rest);
  }
}

export async function eventually(probe) {
  while (!(await probe())) await new Promise((resolve) => setTimeout(resolve, 10));
}

export const forever = new Promise(() => {});
