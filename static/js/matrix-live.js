// Keeps the page in step with the server over a WebSocket; see dispatch/live/socket.py.

const body = document.querySelector("#matrix tbody");
const trouble = document.getElementById("trouble");
const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";
const LONGEST_WAIT_MS = 5_000;
const SIGNED_OUT = 1008;

/** Replaces an element, and keeps the focus and an open menu where they were. */
export function replace(old, fresh) {
  const focus = [...old.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  if (old.querySelector(".menu[open]")) fresh.querySelector(".menu")?.setAttribute("open", "");
  const { scrollLeft } = old;
  old.replaceWith(fresh);
  if (scrollLeft) fresh.scrollLeft = scrollLeft;
  htmx.process(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focus]?.focus({ preventScroll: true });
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(template.content.firstElementChild);
}

export function connect({ selection, versions }, cursor, { onRow, onPieces, onChange }) {
  // The row under the cursor is sent even when it is not on this page, so a row may be known but not shown.
  const rows = new Map([...body.rows].map((row) => [row.id, row]));
  versions = Object.fromEntries(Object.entries(versions).filter(([id]) => document.getElementById(id)));
  let socket;
  let failures = 0;

  function open() {
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${location.pathname}live/`);
    socket.onopen = () => socket.send(JSON.stringify({ selection, task: cursor.task, versions }));
    socket.onmessage = ({ data }) => {
      failures = 0;
      receive(JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      if (code === SIGNED_OUT) return location.reload();
      if (failures) warn("The connection to the server is lost. This page will catch up when it is back.");
      setTimeout(open, Math.min(LONGEST_WAIT_MS, 200 * 2 ** failures++) * (0.5 + Math.random() / 2));
    };
  }

  function receive(message) {
    if ("trouble" in message) warn(message.trouble);
    if (message.parts) {
      Object.entries(message.parts).forEach(([id, html]) => update(id, parse(html)));
      ({ versions } = message);
      arrange(message.order.map((task) => rows.get(`task-${task}`)));
      onChange();
    }
    if (message.pieces) onPieces(message.pieces);
  }

  function update(id, fresh) {
    const old = document.getElementById(id);
    if (old) replace(old, fresh);
    if (fresh.dataset.task) {
      rows.set(id, fresh);
      onRow(fresh);
    }
  }

  function arrange(wanted) {
    // A row does not vanish from under the cursor: a rating that takes it out of a filter can be changed.
    const current = rows.get(`task-${cursor.task}`);
    if (current?.isConnected && !wanted.includes(current)) wanted.splice(current.sectionRowIndex, 0, current);
    for (const [id, row] of rows) {
      if (wanted.includes(row)) continue;
      row.remove();
      if (!(id in versions)) rows.delete(id);
    }
    wanted.forEach((row, place) => body.rows[place] === row || body.insertBefore(row, body.rows[place] ?? null));
  }

  open();
  return {
    /** Says where the cursor is, which also asks for news at once. */
    tell() {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ selection, task: cursor.task }));
    },
  };
}

function warn(text) {
  trouble.hidden = !text;
  trouble.querySelector("p").textContent = text;
}
