// The first page, the list of functions, and the address that names what is shown.

const LISTED_FUNCTIONS = 300;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** The index of the report, and what is made from it. */
let data, causes, functions;
let listing = null;

/** The address holds the function `f`, its module `in`, the access `at`, the filter `pass` or `cause`, and `left`. */
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const addressOf = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null))}`;
const identity = (func) => ({ f: func.symbol, in: func.isAmbiguous ? func.chunk.unit : null });

/** Profilers and demanglers disagree about spaces. */
const squeezed = (text) => text.toLowerCase().replace(/\s+/g, "");

/** The first template argument in which `name` differs from any of `others`. */
function distinction(name, others) {
  let end = 0;
  while (end < name.length && others.every((other) => other[end] === name[end])) end++;
  const start = name.slice(0, end).search(/[^<,(]*$/);
  return /^[^<>,()]*/.exec(name.slice(start))[0].trim();
}

function indexFunctions() {
  functions = data.chunks.flatMap((chunk, chunkNumber) =>
    chunk.functions.map((func, position) => Object.assign(func, { chunk, chunkNumber, position })));
  const isShared = (key) => {
    const counts = new Map();
    functions.forEach((func) => counts.set(key(func), (counts.get(key(func)) ?? 0) + 1));
    return (func) => counts.get(key(func)) > 1;
  };
  for (const func of functions) {
    func.name ??= func.symbol;
    func.label = (func.short ?? func.name) || "(unnamed)";
    func.searched = squeezed(`${func.name}|${func.label}|${func.symbol}`);
    func.avoidable = sum(Object.entries(func.causes).map(([cause, count]) => (causes.get(cause).avoidable ? count : 0)));
  }
  functions.filter(isShared((func) => func.symbol)).forEach((func) => (func.isAmbiguous = true));
  // Functions that look alike get more of their names, until they differ.
  const alike = new Map(functions.map((func) => [func.label, []]));
  functions.forEach((func) => alike.get(func.label).push(func));
  for (const group of [...alike.values()].filter((group) => group.length > 1)) {
    const names = group.map((func) => func.name).sort();
    // What the first and the last in order have in common, all have.
    const ends = [names[0], names.at(-1)];
    if (ends[0] !== ends[1]) group.forEach((func) => (func.label += ` [${distinction(func.name, ends)}]`));
  }
  for (const longer of [(func) => func.name, (func) => `${func.name} [${func.isAmbiguous ? func.chunk.unit : func.symbol}]`]) {
    functions.filter(isShared((func) => func.label)).forEach((func) => (func.label = longer(func)));
  }
}

/** The functions that hold the query whole. If none does, those that hold each of its words. */
function search(query) {
  const whole = functions.filter((func) => func.searched.includes(squeezed(query)));
  const words = query.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [query];
  return whole.length ? whole : functions.filter((func) => words.every((word) => func.searched.includes(word)));
}

function listFunctions(limit = LISTED_FUNCTIONS) {
  const { pass, cause, left } = state();
  const query = byId("search").value;
  const chosen = (func) => (pass ? func.removed[pass] : func.causes[cause]) ?? 0;
  const isFiltered = Boolean(pass || cause);
  const counts = (func) => (isFiltered ? [chosen(func)] : [sum(Object.values(func.removed)), func.avoidable]);
  const isExact = (func) => Number(squeezed(func.name) === squeezed(query));
  const weight = isFiltered ? chosen : (func) => func.cost;
  const found = search(query).filter((func) => !isFiltered || chosen(func) > 0);
  found.sort((a, b) => (query && isExact(b) - isExact(a)) || weight(b) - weight(a));
  const link = (func) =>
    make("a", { href: addressOf({ ...identity(func), pass, cause, left }), title: func.name, tabIndex: -1, func },
      make("span", { className: "name" }, func.label), ...counts(func).map((count) => make("span", {}, grouped(count))));
  const headings = ["function", ...(isFiltered ? [pass ? "removed" : "stay"] : ["removed", "avoidable"])];
  byId("legend").replaceChildren(...headings.map((text) => make("span", {}, text)));
  const clear = () => (location.hash = addressOf({ ...state(), pass: null, cause: null }));
  byId("filter").replaceChildren(isFiltered ? make("button", { onclick: clear }, `${pass ?? cause} ×`) : "");
  const list = byId("functions");
  list.replaceChildren(...found.slice(0, limit).map(link));
  const more = () => {
    listFunctions(limit * 4);
    list.children[limit].focus();
  };
  if (found.length > limit) list.append(make("button", { onclick: more, tabIndex: -1 }, `${grouped(found.length - limit)} more…`));
  if (!found.length) list.append(make("p", {}, "No function matches."));
  markOpenFunction();
}

/** The list is one stop for the Tab key. The arrows move within it. */
function markOpenFunction() {
  const links = [...byId("functions").querySelectorAll("a")];
  const open = links.find((link) => link.func === listing?.func);
  for (const link of links) {
    link.classList.toggle("open", link === open);
    link.tabIndex = link === (open ?? links[0]) ? 0 : -1;
  }
}

function rankedFinding({ title, amount, savings, group }, rank) {
  const owners = functions.filter((func) => func.symbol === group.symbol).sort((a, b) => b.cost - a.cost);
  const href = owners.length ? addressOf({ ...identity(owners[0]), at: group.anchor }) : "#";
  const kept = (access) =>
    make("li", {}, ...prose(`${access.kind}${access.object ? ` of ${access.object}` : ""} `),
      make("span", { className: "faint" }, placeOf(access.at)), make("pre", {}, ...marked(access.at.quote, access.at.column > 0)));
  const cure = (it, nth) =>
    make("p", { className: "hint" }, make("strong", {}, `Removes ${savings[nth]}: `),
      ...prose(`${it.advice}${it.at ? `, at ${it.at.file}:${it.at.line}` : ""}. You promise: ${it.promise}.`));
  return make("li", { className: "finding", value: rank + 1 },
    make("div", { className: "bar", style: `width: ${(100 * group.cost) / data.top[0].group.cost}%` }),
    make("a", { href }, make("strong", {}, amount), " ", ...prose(title)),
    make("p", { className: "faint" }, `${placeOf(group.at)} in `, make("code", {}, group.at.function)),
    make("pre", {}, ...marked(group.at.quote, group.at.column > 0)),
    group.obstacle && make("details", {}, make("summary", {}, "What it keeps"), make("ul", {}, ...group.accesses.map(kept))),
    ...(group.cures.length ? group.cures.map(cure) : [make("p", { className: "faint" }, "No cure that was tried removes any of it.")]));
}

function showOverview() {
  const number = (tag, text) => make(tag, { className: "number" }, text);
  const narrow = (key, name) => make("td", {}, make("a", { href: addressOf({ [key]: name }) }, name));
  const removed = new Map();
  for (const [pass, count] of functions.flatMap((func) => Object.entries(func.removed))) removed.set(pass, (removed.get(pass) ?? 0) + count);
  const passes = [...removed].sort((a, b) => b[1] - a[1]);
  const passRow = ([pass, count]) =>
    make("tr", {}, narrow("pass", pass), number("td", grouped(count)),
      make("td", {}, make("div", { className: "bar", style: `width: ${(100 * count) / passes[0][1]}%` })));
  const causeRow = (entry) =>
    make("tr", {}, narrow("cause", entry.cause), number("td", grouped(entry.count)),
      number("td", grouped(entry.in_loops)), make("td", { className: "wide" }, entry.description));
  const causeTable = (title, avoidable) => {
    const entries = data.causes.filter((entry) => entry.avoidable === avoidable);
    const head = make("tr", {}, make("th", {}, "cause"), number("th", "count"), number("th", "in loops"), make("th", { className: "wide" }));
    return [
      make("h2", {}, `${grouped(sum(entries.map((entry) => entry.count)))} ${title}`),
      entries.length ? make("table", { className: "causes" }, head, ...entries.map(causeRow)) : null,
    ];
  };
  const warning = (it) =>
    make("div", { className: "warning" }, it.function && make("code", {}, it.function),
      sentence(it.message, it.at && placeOf(it.at), it.at && [it.at.text.trim()]), it.hint && sentence(it.hint));
  byId("main").replaceChildren(
    make("div", { className: "overview" },
      make("h1", {}, "What costs most"), make("p", { className: "faint" }, ...prose(data.summary.join(" "))),
      make("ol", { id: "top" }, ...data.top.map(rankedFinding)),
      data.warnings.length ? make("h2", {}, "Warnings") : null, ...data.warnings.map(warning),
      make("h2", {}, `${grouped(sum(passes.map((entry) => entry[1])))} accesses and stack slots removed or replaced`),
      make("p", { className: "faint" }, "Choose a pass or a cause to list its functions."),
      make("table", { id: "passes" }, ...passes.map(passRow)),
      ...causeTable("stay, and might be avoided", true),
      ...causeTable("stay, as work that the program asks for", false)));
}

/** Only a narrow window folds the list. */
function unfold(isOpen) {
  document.body.classList.toggle("unfolded", isOpen);
  byId("fold").ariaExpanded = String(isOpen);
}

let shownFilter = null;

async function route() {
  const [hash, { f, at, pass, cause, left, in: unit }] = [location.hash, state()];
  const func = functions.find((it) => it.symbol === f && (!unit || it.chunk.unit === unit));
  const rows = func && (await rowsOf(func));
  if (hash !== location.hash) return;
  listing?.observer.disconnect();
  byId("reason").replaceChildren();
  const onChoice = (anchor) => history.replaceState(null, "", addressOf({ ...state(), at: anchor }));
  const onSide = (side) => (location.hash = addressOf({ ...state(), left: side }));
  listing = func ? new Listing(func, rows, { causes, pass, cause, left, onChoice, onSide, isEstimated: data.profile === "estimated" }) : null;
  if (!func) showOverview();
  if (!func && f) byId("main").firstChild.prepend(make("p", { className: "warning" }, "This report has no function ", make("code", {}, f), "."));
  byId("main").scrollTop = 0;
  const filter = addressOf({ pass, cause, left });
  if (filter !== shownFilter) listFunctions();
  else markOpenFunction();
  shownFilter = filter;
  unfold(!func && Boolean(pass || cause));
  listing?.code.focus({ preventScroll: true });
  // After an edit the column may differ, or the access may have fewer copies.
  const onLine = (anchor) => anchor?.replace(/(:\d+)?~\d+$/, "");
  const row = at && (rows?.find((it) => it.anchor === at) ?? rows?.find((it) => onLine(it.anchor) === onLine(at)));
  if (row) listing.choose(row);
}

function onKey(event) {
  const { key, target } = event;
  const isInList = target.parentElement === byId("functions");
  if (key === "Escape") {
    if (listing?.chosen) listing.close();
    else if (document.body.classList.contains("unfolded")) byId("fold").click();
    return;
  } else if (key === "/" && target !== byId("search")) {
    unfold(true);
    byId("search").focus();
  } else if (key === "ArrowDown" && (isInList || target === byId("search"))) {
    (isInList ? target.nextElementSibling : byId("functions").firstElementChild)?.focus();
  } else if (key === "ArrowUp" && isInList) {
    (target.previousElementSibling ?? byId("search")).focus();
  } else if (key === "Enter" && target === byId("search")) {
    byId("functions").querySelector("a")?.click();
  } else {
    return;
  }
  event.preventDefault();
}

async function start() {
  data = await inflate(packed.index).json();
  causes = new Map(data.causes.map((entry) => [entry.cause, entry]));
  indexFunctions();
  document.title = `${data.input}: memopt report`;
  byId("input").textContent = data.input;
  byId("pipeline").textContent = byId("pipeline").title = `-passes='${data.pipeline}'`;
  byId("search").oninput = () => listFunctions();
  byId("fold").onclick = () => {
    unfold(!document.body.classList.contains("unfolded"));
    byId(document.body.classList.contains("unfolded") ? "search" : "fold").focus();
  };
  // A link to what is already shown changes no address.
  byId("functions").onclick = (event) => {
    if (event.target.closest("a")?.hash === location.hash) route();
  };
  addEventListener("keydown", onKey);
  addEventListener("hashchange", route);
  await route();
}

start();
