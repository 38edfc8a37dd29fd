// Unpacks the page's data. `columns.rs` and `listing.rs` describe its form.
"use strict";

const packed = JSON.parse(document.getElementById("data").textContent);
const COLUMNS = ["shapes", "code", "runs", "states", "places", "sources", "findings", "notes", "links"];
const ROLES = [null, "MemoryUse", "MemoryDef", "MemoryPhi", "liveOnEntry"];

function inflate(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw")));
}

const unzigzag = (number) => (number % 2 ? -(number + 1) / 2 : number / 2);

/** Gives a function that reads the next number in LEB128. */
function numbersOf(buffer) {
  const bytes = new Uint8Array(buffer);
  let at = 0;
  return () => {
    let number = 0;
    for (let scale = 1; ; scale *= 128) {
      number += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return number;
    }
  };
}

class Column {
  constructor(numbers, operands, templates) {
    Object.assign(this, { number: numbersOf(numbers), operand: numbersOf(operands), templates, used: 0, parts: [], parsed: [] });
  }

  signed() {
    return unzigzag(this.number());
  }

  place() {
    return (this.number() || ++this.used) - 1;
  }

  string() {
    return this.templates[this.place()];
  }

  json() {
    const place = this.place();
    return (this.parsed[place] ??= JSON.parse(this.templates[place]));
  }

  /** `last.number` is the value that was last defined. */
  text(last) {
    const place = this.place();
    const parts = (this.parts[place] ??= this.templates[place].split("%"));
    let text = parts[0];
    for (let nth = 1; nth < parts.length; nth++) {
      const code = this.operand();
      const number = code === 0 ? "" : code % 2 ? (code - 1) / 2 : last.number + unzigzag(code / 2 - 1);
      if (text === "" && code !== 0) last.number = number;
      text += `%${number}${parts[nth]}`;
    }
    return text;
  }
}

/** The rows of one function. `Listing::write` has written them. */
function readRows(columns, count) {
  const [rows, lastBefore, lastAfter] = [[], { number: 0 }, { number: 0 }];
  let quote = null;
  for (let index = 0; index < count; index++) {
    const [shape, row] = [columns.shapes.number(), { index }];
    const link = (column) => index + column.signed();
    if (shape & 1) row.before = columns.code.text(lastBefore);
    if (shape & 2) row.after = columns.code.text(lastAfter);
    if (shape & 4) [row.before, lastBefore.number] = [row.after, lastAfter.number];
    if (shape & 128) row.removedBy = columns.findings.string();
    row.hasMoved = Boolean(shape & 256);
    row.isLabel = (row.after ?? row.before).endsWith(":");
    if (row.isLabel && row.after) row.runs = columns.runs.number();
    else row.runs = rows.at(-1)?.runs;
    row.role = ROLES[(shape >> 4) & 7];
    if (row.role) {
      const length = row.role === "MemoryPhi" ? columns.states.number() : Number(row.role !== "liveOnEntry");
      row.states = Array.from({ length }, () => link(columns.states));
    }
    if (shape & 1024) {
      const number = columns.places.number();
      const mark = number >> 1;
      const column = mark + columns.places.signed();
      const [file, line, text] = number % 2 ? [quote.file, quote.line, quote.text] : columns.sources.json();
      quote = { file, line, column, text, mark };
    }
    if (shape & 512) row.quote = quote;
    if (shape & 8) {
      const [kind, cause, bytes, depth, variable, library, hasChanged, hasCulprit, length] = columns.findings.json();
      const culprit = hasCulprit ? link(columns.links) : null;
      const notes = Array.from({ length }, () => {
        const json = columns.notes.text(lastAfter);
        return { json, row: json.endsWith(",true]") ? link(columns.links) : null };
      });
      row.finding = { kind, cause, bytes, depth, variable, library, hasChanged, culprit, notes };
    }
    rows.push(row);
  }
  return rows;
}

/** The chunk that was last unpacked. */
let unpacked = null;

async function readChunk(chunk, number) {
  const read = (text, place) => (place % 3 === 2 ? inflate(text).json() : inflate(text).arrayBuffer());
  const parts = await Promise.all(packed.chunks[number].map(read));
  const columns = Object.fromEntries(COLUMNS.map((name, nth) => [name, new Column(...parts.slice(3 * nth, 3 * nth + 3))]));
  const done = [];
  // A function's data starts where that of the one before it ends.
  return (position) => {
    while (done.length <= position) done.push(readRows(columns, chunk.functions[done.length].rows));
    return done[position];
  };
}

async function rowsOf({ chunk, chunkNumber, position }) {
  if (unpacked?.chunk !== chunk) unpacked = { chunk, reader: readChunk(chunk, chunkNumber) };
  return (await unpacked.reader)(position);
}
