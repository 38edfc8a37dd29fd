// One function's code, and the panel that says why an access stays.

/** Rows are made in runs of this many. In a longer function a run is made only when it comes into view. */
const RUN_LENGTH = 100;
const EAGER_ROWS = 2000;
const ROW_PIXELS = 20;

const byId = (id) => document.getElementById(id);
const grouped = (number) => Math.round(number).toLocaleString("en");
const placeOf = ({ file, line, column }) => `${file}:${line}:${column}`;

/** Makes an element. Strings among the children become text, never markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

/** Text with what is between backquotes set as code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));

/** A line of source in two parts, with the token that starts the second marked. */
function marked([before, after], isMarked = true) {
  const token = isMarked ? (/^(\w+|\+\+|--|[-+*/%|&^<>]*=|\S)/u.exec(after)?.[0] ?? "") : "";
  return [before, token && make("mark", {}, token), after.slice(token.length)];
}

const split = ({ text, mark }) => [text.slice(0, Math.max(mark - 1, 0)), text.slice(Math.max(mark - 1, 0))];

/** A sentence, and the line that it speaks of. */
function sentence(message, place, line, className = "") {
  const at = place && make("span", { className: "faint" }, ` ${place}`);
  return make("div", {}, make("p", { className }, ...prose(message), at || null), line ? make("pre", {}, ...line) : null);
}

class Listing {
  /** `view` has the causes, whether runs are estimates, the filter, what the left side shows, and `onChoice`. */
  constructor(func, rows, view) {
    Object.assign(this, { func, rows, view, marks: new Map(), elements: new Map(), chosen: null });
    this.hasSource = rows.some((row) => row.quote?.text);
    this.showsSource = this.hasSource && (view.left ?? (view.pass ? "before" : "source")) === "source";
    this.shown = this.showsSource ? rows.filter((row) => row.after) : rows;
    this.hottest = rows.reduce((most, row) => Math.max(most, row.runs ?? 0), 1);
    const seen = new Map();
    // `anchor` in listing.rs makes the same address.
    for (const row of rows.filter((row) => row.finding || row.removedBy)) {
      const key = row.removedBy ? `removed-by-${row.removedBy}` : row.finding.kind + (row.quote ? `@${placeOf(row.quote)}` : "");
      seen.set(key, (seen.get(key) ?? -1) + 1);
      row.anchor = `${key}~${seen.get(key)}`;
    }
    this.stops = this.findStops();
    this.observer = new IntersectionObserver(
      (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => this.fill(this.runs.indexOf(entry.target))),
      { root: byId("main"), rootMargin: "600px" });
    this.runs = [];
    for (let start = 0; start < this.shown.length; start += RUN_LENGTH) {
      const height = Math.min(RUN_LENGTH, this.shown.length - start) * ROW_PIXELS;
      this.runs.push(make("div", { style: `min-height: ${height}px` }));
    }
    this.code = make("div", { id: "code", tabIndex: 0, role: "group", onkeydown: (event) => this.onKey(event),
      ariaLabel: "The code. The up and down arrows go from one access to the next." }, ...this.runs);
    byId("main").replaceChildren(this.heading(), this.code);
    this.runs.forEach((run, number) => (this.shown.length <= EAGER_ROWS || number === 0 ? this.fill(number) : this.observer.observe(run)));
  }

  /** What "next" visits: the chosen pass's removals in order, or else the costliest findings first. */
  findStops() {
    const { pass, cause, causes } = this.view;
    if (pass) return this.shown.filter((row) => row.removedBy === pass);
    const isWanted = ({ finding }) => finding && (cause ? finding.cause === cause : causes.get(finding.cause).avoidable);
    return this.rows.filter(isWanted).sort((a, b) => b.runs - a.runs || b.finding.bytes - a.finding.bytes);
  }

  heading() {
    const { func, stops, view } = this;
    const what = view.pass ? `removed by ${view.pass}` : (view.cause ?? "avoidable");
    const visit = () => this.choose(stops[(stops.indexOf(this.chosen) + 1) % stops.length]);
    const other = this.showsSource ? "before" : "source";
    const title = (text) => make("div", { className: "line label faint" }, text);
    return make("div", { className: "heading" },
      make("div", { className: "title" },
        make("h1", { title: `${func.name}\n${func.symbol}` }, func.label),
        this.hasSource && make("button", { id: "side", onclick: () => view.onSide(other) }, this.showsSource ? "show the IR before" : "show the source"),
        stops.length > 0 && make("button", { id: "next", onclick: visit }, `next of ${grouped(stops.length)} ${what} →`)),
      make("div", { className: "row columns" }, make("div", { className: "heat faint" }, view.isEstimated ? "≈runs" : "runs"),
        title(this.showsSource ? "source" : "before"), title("after: choose an access to see why it stays")));
  }

  fill(number) {
    const run = this.runs[number];
    if (!run || run.firstChild) return;
    this.observer.unobserve(run);
    const start = number * RUN_LENGTH;
    let last = null;
    run.append(...this.shown.slice(start, start + RUN_LENGTH).map((row) => {
      const isNewLine = row.quote && (row.finding || row.quote.line !== last?.line || row.quote.file !== last.file);
      last = row.quote ?? last;
      const left = this.showsSource ? this.source(row, isNewLine) : this.before(row);
      return make("div", { className: "row" }, this.heat(row), left, this.after(row));
    }));
    run.style.minHeight = "";
  }

  heat(row) {
    const share = row.after && row.runs ? (Math.log1p(row.runs) / Math.log1p(this.hottest)) ** 3 : 0;
    const text = row.after && row.isLabel ? row.runs.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 }) : "";
    return make("div", { className: "heat", style: `--heat: ${Math.round(70 * share)}%`, title: row.after ? `${grouped(row.runs)} runs` : "" }, text);
  }

  cell(row, text, className, tag) {
    return make("div", { className: `line ${row.isLabel ? "label" : ""} ${className}` },
      make("span", { className: "code" }, row.isLabel ? text.slice(1) : text), tag ? make("span", { className: "tag" }, tag) : null);
  }

  /** Makes `element` the one that stands for its row. */
  register(row, element) {
    if (row.anchor) Object.assign(element, { role: "button", onclick: () => this.choose(row, false) });
    if (this.marks.has(row.index)) element.classList.add(this.marks.get(row.index));
    this.elements.set(row.index, element);
    return element;
  }

  source({ quote, finding }, isNewLine) {
    if (!isNewLine) return make("div", { className: "line empty" });
    return make("div", { className: "line source", title: placeOf(quote) }, make("span", { className: "faint number" }, quote.line),
      make("span", { className: "code" }, ...marked(split(quote), Boolean(finding && quote.mark))));
  }

  before(row) {
    if (!row.before) return make("div", { className: "line empty" });
    if (row.removedBy) return this.register(row, this.cell(row, row.before, "removed", row.removedBy));
    return row.after ? this.cell(row, row.before, row.before === row.after ? "same" : "") : this.cell(row, row.before, "gone", row.hasMoved && "moved");
  }

  after(row) {
    if (!row.after) return make("div", { className: "line empty" });
    const { finding } = row;
    const novelty = row.before || row.hasMoved || this.showsSource ? "" : "added";
    const kind = finding ? (this.view.causes.get(finding.cause).avoidable ? "access avoidable" : "access") : "";
    const tag = finding && (finding.variable ? `${finding.variable}: ${finding.cause}` : finding.cause);
    return this.register(row, this.cell(row, row.after, `${novelty} ${kind}`, tag));
  }

  reveal(index) {
    const number = Math.floor(this.shown.indexOf(this.rows[index]) / RUN_LENGTH);
    [number - 1, number, number + 1].forEach((near) => this.fill(near));
    this.elements.get(index)?.scrollIntoView({ block: "center" });
  }

  onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const accesses = this.shown.filter((row) => row.anchor);
    const next = step && accesses[this.chosen ? accesses.indexOf(this.chosen) + step : 0];
    if (!next) return;
    event.preventDefault();
    this.choose(next);
  }

  /** The shortest way back through MemorySSA from one row to another, with both ends; null if there is none. */
  path(from, to) {
    const cameFrom = new Map([[from, null]]);
    for (const index of cameFrom.keys()) {
      for (const earlier of this.rows[index].states ?? []) {
        if (earlier === to) {
          const path = [to];
          for (let step = index; step !== null; step = cameFrom.get(step)) path.push(step);
          return path;
        }
        if (!cameFrom.has(earlier)) cameFrom.set(earlier, index);
      }
    }
    return null;
  }

  /** The accesses that link a finding to its culprit, earliest first; without a culprit, to the state that it follows. */
  chain({ index, states, finding: { culprit, kind } }) {
    const [back, forth] = culprit === null ? [] : [this.path(index, culprit), this.path(culprit, index)];
    const chain = (kind === "load" ? back : (forth ?? back)) ?? [...(states ?? []), index];
    return [...new Set([...chain, culprit ?? index])];
  }

  /** Marks a row and explains it. Null closes the panel. */
  choose(row, scrolls = true) {
    this.marks.forEach((mark, index) => this.elements.get(index)?.classList.remove(mark));
    const role = (index) => (index === row.index ? "chosen" : index === row.finding.culprit ? "culprit" : "chain");
    this.marks = new Map((row?.finding ? this.chain(row) : row ? [row.index] : []).map((index) => [index, role(index)]));
    this.marks.forEach((mark, index) => this.elements.get(index)?.classList.add(mark));
    this.chosen = row;
    byId("reason").replaceChildren(...(row?.finding ? this.reason(row) : []));
    byId("reason").scrollTop = 0;
    if (row && scrolls) this.reveal(row.index);
    this.view.onChoice(row?.anchor);
  }

  close() {
    this.choose(null);
    this.code.focus({ preventScroll: true });
  }

  /** A sentence about a row, with its line of source, or else of IR. */
  about(message, { quote, after }, className) {
    return sentence(message, quote && placeOf(quote), quote?.text ? marked(split(quote), quote.mark > 0) : [after], className);
  }

  reason(row) {
    const { kind, cause, bytes, depth, variable, library, hasChanged, notes } = row.finding;
    const note = (it) => {
      const [text, isHint, at] = JSON.parse(it.json);
      const [message, className] = isHint ? [`Hint: ${text}`, "hint"] : [text, ""];
      if (it.row !== null) return this.about(message, this.rows[it.row], className);
      return sentence(message, at && at[0], at && marked(at[1], at[2]), className);
    };
    const link = ([index, mark]) =>
      make("button", { className: `link ${mark}`, onclick: () => this.reveal(index) },
        this.rows[index].role && make("span", { className: "tag" }, this.rows[index].role), make("span", { className: "code" }, this.rows[index].after));
    const facts = [
      kind + (bytes === null ? "" : ` of ${grouped(bytes)} ${bytes === 1 ? "byte" : "bytes"}`) + (variable ? ` for \`${variable}\`` : ""),
      library && `inside \`${library}\``,
      depth && `at loop depth ${depth}`,
      !this.view.isEstimated && `run ${grouped(row.runs)} times`,
    ];
    const seen = hasChanged ? "In the counted run its value did change, so it is needed." : "In the counted run its value never changed.";
    return [
      make("button", { id: "close", ariaLabel: "Close (Escape)", title: "Close (Escape)", onclick: () => this.close() }, "×"),
      make("section", { id: "why" },
        make("h2", {}, `Why it stays: ${this.view.causes.get(cause).description}`),
        this.about(facts.filter(Boolean).join(", "), row), hasChanged !== null && sentence(seen), ...notes.map(note)),
      make("section", { id: "chain" }, make("h2", {}, kind === "alloca" ? "Slot and use" : "MemorySSA chain"), ...[...this.marks].map(link)),
    ];
  }
}
