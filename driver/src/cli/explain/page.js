"use strict";

/** Rows are laid out in runs of this many, and only when a run scrolls into view. */
const RUN_LENGTH = 200;
const ROW_PIXELS = 20;
const LISTED_FUNCTIONS = 300;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const causes = new Map(data.causes.map((entry) => [entry.cause, entry]));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const grouped = (number) => number.toLocaleString("en");
/** The cause or pass to which the list of functions is narrowed: `{ table, name }`. */
let filter = null;

/** Makes an element. Strings among the children become text, never markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null));
  return element;
}

data.functions.forEach((func, index) => {
  func.hash = `#${index}`;
  func.searched = `${func.name} ${func.symbol}`.toLowerCase();
  func.avoidable = sum(Object.entries(func.causes).map(([cause, count]) => (causes.get(cause).avoidable ? count : 0)));
});

function listFunctions(limit = LISTED_FUNCTIONS) {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const weight = (func) => (filter ? (func[filter.table][filter.name] ?? 0) : func.avoidable);
  const found = data.functions
    .filter((func) => words.every((word) => func.searched.includes(word)) && (!filter || weight(func) > 0))
    .sort((a, b) => weight(b) - weight(a));
  const link = (func) =>
    make("a", { href: func.hash, title: func.name, className: func.hash === location.hash ? "open" : "" },
      make("span", { className: "name" }, func.name || "(unnamed)"),
      make("span", {}, grouped(sum(Object.values(func.removed)))),
      make("span", {}, grouped(func.avoidable)));
  const list = byId("functions");
  list.replaceChildren(...found.slice(0, limit).map(link));
  if (found.length > limit) {
    list.append(make("button", { onclick: () => listFunctions(limit * 4) }, `${grouped(found.length - limit)} more…`));
  } else if (!found.length) {
    list.append(make("p", {}, "No function matches."));
  }
}

function setFilter(chosen) {
  filter = chosen;
  byId("filter").replaceChildren(chosen ? make("button", { onclick: () => setFilter(null) }, `${chosen.name} ×`) : "");
  listFunctions();
}

/** A sentence, with what is between backquotes set as code, and the line that it speaks of. */
function sentence(message, at, className = "") {
  const parts = message.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
  const place = at && make("span", { className: "faint" }, ` ${at.file}:${at.line}:${at.column}`);
  return make("div", {}, make("p", { className }, ...parts, place), at && make("pre", {}, at.text.trim()));
}

function showTotals() {
  const number = (tag, text) => make(tag, { className: "number" }, text);
  const narrow = (table, name) => make("td", {}, make("button", { onclick: () => setFilter({ table, name }) }, name));
  const passes = Object.entries(data.passes).sort((a, b) => b[1] - a[1]);
  const passRow = ([pass, count]) =>
    make("tr", {}, narrow("removed", pass), number("td", grouped(count)),
      make("td", {}, make("div", { className: "bar", style: `width: ${(100 * count) / passes[0][1]}%` })));
  const causeRow = (entry) =>
    make("tr", {}, narrow("causes", entry.cause), number("td", grouped(entry.count)),
      number("td", grouped(entry.in_loops)), make("td", {}, entry.description));
  const causeTable = (title, avoidable) => {
    const entries = data.causes.filter((entry) => entry.avoidable === avoidable);
    const head = make("tr", {}, make("th", {}, "cause"), number("th", "count"), number("th", "in loops"), make("th"));
    return [
      make("h2", {}, `${grouped(sum(entries.map((entry) => entry.count)))} ${title}`),
      entries.length ? make("table", { className: "causes" }, head, ...entries.map(causeRow)) : null,
    ];
  };
  const warning = (it) =>
    make("div", { className: "warning" }, it.function && make("code", {}, it.function),
      sentence(it.message, it.at), it.hint && sentence(it.hint));
  byId("main").replaceChildren(
    make("div", { className: "totals" },
      make("div", { className: "faint" }, "Loads, stores, copies and stack slots. Click a pass or cause to list its functions."),
      make("h2", {}, `${grouped(sum(passes.map((entry) => entry[1])))} removed or replaced`),
      make("table", { id: "passes" }, ...passes.map(passRow)),
      ...causeTable("stay, and might be avoided", true),
      ...causeTable("stay, as work that the program asks for", false),
      data.warnings.length ? make("h2", {}, "Warnings") : null,
      ...data.warnings.map(warning)));
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).json();
}

/** Pairs the lines of two listings, by the longest run of shared lines that has kept its order. */
function align(before, after) {
  const places = new Map(before.map((line, place) => [line.id, place]));
  const ends = [];
  after.forEach((line, right) => {
    const left = places.get(line.id);
    if (left === undefined) return;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].left < left) low = middle + 1;
      else high = middle;
    }
    ends[low] = { left, right, previous: ends[low - 1] };
  });
  const rows = [];
  let [left, right] = [before.length - 1, after.length - 1];
  for (let pair = ends.at(-1); ; pair = pair.previous) {
    while (right > (pair?.right ?? -1)) rows.push([null, after[right--]]);
    while (left > (pair?.left ?? -1)) rows.push([before[left--], null]);
    if (!pair) return rows.reverse();
    rows.push([before[left--], after[right--]]);
  }
}

/** One function, before and after. */
class Listing {
  constructor(func, { before, after, findings }) {
    this.original = new Set(before.map((line) => line.id));
    this.lines = new Map(after.map((line) => [line.id, line]));
    this.findings = new Map(findings.map((finding) => [finding.id, finding]));
    this.elements = new Map();
    this.marked = [];
    const rows = align(before, after).map(([left, right]) =>
      make("div", { className: "row" }, this.before(left, right), this.after(right)));
    const runs = [];
    for (let start = 0; start < rows.length; start += RUN_LENGTH) {
      const run = rows.slice(start, start + RUN_LENGTH);
      runs.push(make("div", { className: "rows", style: `height: ${run.length * ROW_PIXELS}px` }, ...run));
    }
    const column = (text) => make("div", { className: "line label faint" }, text);
    byId("main").replaceChildren(
      make("div", { className: "heading" },
        make("div", { className: "title" }, make("h1", { className: "name", title: func.symbol }, func.name), this.tour(findings)),
        make("div", { className: "row" }, column("before"), column("after: click an access to see why it stays"))),
      ...runs);
  }

  /** A button that visits the findings which the filter names, or else the avoidable ones, deepest loops first. */
  tour(findings) {
    const cause = filter?.table === "causes" ? filter.name : null;
    const stops = findings
      .filter((finding) => (cause ? finding.cause === cause : causes.get(finding.cause).avoidable))
      .sort((a, b) => b.loop_depth - a.loop_depth || b.bytes - a.bytes);
    let visited = 0;
    const visit = () => {
      const finding = stops[visited++ % stops.length];
      this.explain(finding);
      this.reveal(finding.id);
    };
    return stops.length ? make("button", { id: "next", onclick: visit }, `next of ${grouped(stops.length)} ${cause ?? "avoidable"} →`) : null;
  }

  cell(line, className, tag, onclick) {
    return make(onclick ? "button" : "div", { className: `line ${line.id < 0 ? "label" : ""} ${className}`, title: line.text, onclick },
      make("span", { className: "code" }, line.text), tag && make("span", { className: "tag" }, tag));
  }

  before(line, twin) {
    if (!line) return make("div", { className: "line" });
    if (line.removed_by) return this.cell(line, "removed", line.removed_by);
    return twin ? this.cell(line, "") : this.cell(line, "gone", this.lines.has(line.id) ? "moved" : null);
  }

  after(line) {
    if (!line) return make("div", { className: "line" });
    const finding = this.findings.get(line.id);
    const novelty = this.original.has(line.id) ? "" : "added";
    const avoidable = finding && causes.get(finding.cause).avoidable ? "avoidable" : "";
    const element = this.cell(line, `${novelty} ${avoidable}`, finding?.cause, finding && (() => this.explain(finding)));
    this.elements.set(line.id, element);
    return element;
  }

  reveal(id) {
    this.elements.get(id).scrollIntoView({ block: "center" });
  }

  /** The shortest way back through MemorySSA from one line to another, with both ends; null if there is none. */
  path(from, to) {
    const cameFrom = new Map([[from, null]]);
    for (const id of cameFrom.keys()) {
      for (const earlier of this.lines.get(id).memory?.[1] ?? []) {
        if (earlier === to) {
          const path = [to];
          for (let step = id; step !== null; step = cameFrom.get(step)) path.push(step);
          return path;
        }
        if (!cameFrom.has(earlier)) cameFrom.set(earlier, id);
      }
    }
    return null;
  }

  /** The accesses that link a finding to its culprit, earliest first; without a culprit, to the state that it follows. */
  chain({ id, culprit, kind }) {
    const [back, forth] = culprit === null ? [] : [this.path(id, culprit), this.path(culprit, id)];
    const follows = this.lines.get(id).memory?.[1] ?? [];
    return (kind === "load" ? back : (forth ?? back)) ?? [...new Set([...follows, id, culprit ?? id])];
  }

  explain(finding) {
    const chain = this.chain(finding);
    const role = (id) => (id === finding.id ? "chosen" : id === finding.culprit ? "culprit" : "chain");
    this.marked.forEach((element) => element.classList.remove("chosen", "culprit", "chain"));
    const marked = [...new Set([...chain, finding.culprit ?? finding.id])];
    this.marked = marked.map((id) => this.elements.get(id));
    marked.forEach((id) => this.elements.get(id).classList.add(role(id)));
    const link = (id) => {
      const { text, memory } = this.lines.get(id);
      return make("button", { className: `link ${role(id)}`, onclick: () => this.reveal(id) },
        memory && make("span", { className: "tag" }, memory[0]), make("span", { className: "code" }, text));
    };
    const size = finding.bytes === null ? "" : ` of ${grouped(finding.bytes)} ${finding.bytes === 1 ? "byte" : "bytes"}`;
    const depth = finding.loop_depth ? `, at loop depth ${finding.loop_depth}` : "";
    byId("reason").replaceChildren(
      make("section", { id: "why" },
        make("h2", {}, `Why it stays: ${causes.get(finding.cause).description}`),
        sentence(`${finding.kind}${size}${depth}`, finding.at),
        ...finding.notes.map((note) => sentence(note.message, note.at)),
        ...finding.hints.map((hint) => sentence(`Hint: ${hint.message}`, hint.at, "hint"))),
      make("section", { id: "chain" }, make("h2", {}, finding.kind === "alloca" ? "Slot and use" : "MemorySSA chain"), ...marked.map(link)));
  }
}

async function route() {
  const func = data.functions.find((func) => func.hash === location.hash);
  const content = func && (await unpack(func.packed));
  if (func && func.hash !== location.hash) return;
  byId("reason").replaceChildren();
  if (func) new Listing(func, content);
  else showTotals();
  byId("main").scrollTop = 0;
  for (const link of byId("functions").children) link.classList.toggle("open", link.hash === location.hash);
}

document.title = `${data.input}: memopt report`;
byId("input").textContent = data.input;
byId("pipeline").textContent = byId("pipeline").title = `-passes='${data.pipeline}'`;
byId("search").oninput = () => listFunctions();
onhashchange = route;
listFunctions();
route();
