// Text that is still arriving. It is only ever set as text; the server renders an answer once it is whole.

const KEPT_CHARACTERS = 20_000;
const CELL_CHARACTERS = 400;
const GAP = "…";

const streams = new Map(); // attempt → its latest call or tool run

/** Returns the tasks that have gone on to another call or tool run. */
export function add(pieces) {
  const movedOn = new Set();
  for (const { task, attempt, stream, part, offset, text } of pieces) {
    let known = streams.get(attempt);
    if (known && known.stream !== stream) movedOn.add(task);
    if (known?.stream !== stream || known.part !== part || offset < known.start) {
      streams.set(attempt, (known = { task, stream, part, text: "", start: offset, end: 0 }));
    }
    // Pieces may be dropped, and a recap overlaps those around it. The server counts code points.
    const characters = [...text];
    known.text += offset > known.end ? GAP + text : characters.slice(known.end - offset).join("");
    if (known.text.length > KEPT_CHARACTERS) known.text = GAP + known.text.slice(-KEPT_CHARACTERS);
    known.end = Math.max(known.end, offset + characters.length);
  }
  new Set(pieces.map((piece) => piece.attempt)).forEach(paint);
  return movedOn;
}

/** Forgets the text of a task that is no longer running. */
export function settle(row) {
  if (row.dataset.state === "running") return;
  for (const [attempt, { task }] of streams) {
    if (task === Number(row.dataset.task)) streams.delete(attempt);
  }
}

export function paintAll() {
  for (const [attempt, { task }] of streams) {
    if (document.querySelector(`[data-task="${task}"]`)) paint(attempt);
    else streams.delete(attempt);
  }
}

function paint(attempt) {
  const { part, text } = streams.get(attempt);
  for (const box of document.querySelectorAll(`[data-attempt="${attempt}"] > [data-stream]`)) {
    const whole = box.dataset.stream === "whole";
    const atEnd = whole && box.scrollHeight - box.scrollTop - box.clientHeight < 24;
    box.dataset.part = part;
    box.firstChild.textContent = whole ? text : tail(text);
    if (atEnd) box.scrollTop = box.scrollHeight;
  }
}

/** Cut in steps, since lines would wrap anew with every token if its start kept moving. */
function tail(text) {
  return text.slice(Math.max(0, Math.floor(text.length / CELL_CHARACTERS) - 1) * CELL_CHARACTERS);
}
