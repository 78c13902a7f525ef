// Streams a design's nodes to ctxstream over a WebSocket. docs/browsers.md shows it in a plugin.

const MAX_BUFFERED_BYTES = 1 << 20;

/**
 * `nodes` is an iterable, or an async one, of {id, parentId, name, type, text}.
 * Resolves to the receipt once every node is committed. Until then an earlier export stands.
 */
function exportNodes({ server, session, document, token, nodes, onAck = () => {} }) {
  const path = `v1/sessions/${session}/documents/${encodeURIComponent(document)}/ws`;
  const url = `${server.replace(/^http/, "ws").replace(/\/$/, "")}/${path}?replace=true`;

  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, token ? ["ctxstream", `bearer.${token}`] : ["ctxstream"]);
    const fail = (error) => {
      reject(error);
      socket.close();
    };
    // A browser does not tell a script why a WebSocket was refused.
    socket.onclose = () => fail(new Error("Cannot connect. Check the URL, token and origin."));
    socket.onopen = () => {
      socket.onclose = () => fail(new Error("The connection was lost. Export again."));
      sendNodes(socket, nodes).catch(fail);
    };
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.event === "ack") onAck(event);
      if (event.event === "error") fail(new Error(event.error.message));
      // A pause brings a "partial" receipt, and the next node reopens the document.
      if (event.event === "receipt" && event.state === "complete") {
        resolve(event);
        socket.close();
      }
    };
  });
}

async function sendNodes(socket, nodes) {
  const isOpen = () => socket.readyState === WebSocket.OPEN;
  let chunk_id = 0;
  for await (const { id, parentId, name, type, text } of nodes) {
    // send() never waits, so without this a large design would pile up in the browser's memory.
    while (isOpen() && socket.bufferedAmount > MAX_BUFFERED_BYTES) {
      await new Promise((wake) => setTimeout(wake, 10));
    }
    if (!isOpen()) return;
    const node = { node_id: id, parent_id: parentId, title: name, meta: { type } };
    socket.send(JSON.stringify({ chunk_id: chunk_id++, content: text ?? "", ...node }));
  }
  socket.send(JSON.stringify({ chunk_id, is_last: true }));
}
