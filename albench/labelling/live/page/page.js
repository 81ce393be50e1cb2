"use strict";
// The labelling page. Users' text goes into it only as text nodes, through make() and textContent.

const MOST_KEYED = 10; // With more classes than this, one is found by typing.
const MOST_OPTIONS = 300;
const UNSENT = `unsent ${document.documentElement.dataset.campaign}`;

const $ = (id) => document.getElementById(id);
const spelt = (number) => number.toLocaleString("en");
const rows = (number) => `${spelt(number)} row${number === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let annotator = sessionStorage.getItem("name"); // Each window has its own.
let state = null; // The server's last reply.
let row = null; // The row on screen.
let listed = 30; // The length of the history.
let counted = 10; // How many classes the side shows.
let keyed = []; // The class of each key, or null for a free one.
let options = []; // The classes on offer, and the one that Enter would give.
let highlighted = -1;
let ticked = new Set(); // If a row takes several tags, those that are chosen for the row on screen.
let isTyping = false; // Whether the field has been asked for, though the classes have keys.
let isBusy = false;
let isActive = true; // Whether the person has used the page since the server was last told.
let requests = 0;

// A label of tags travels as the text of a JSON list.
const tagsIn = (label) => (state.is_multiple && label ? JSON.parse(label) : []);
const inWords = (label) => (state.is_multiple && label ? tagsIn(label).join(", ") || "no tags" : label);
const nouns = () => (state.is_multiple ? ["tag", "tags"] : ["class", "classes"]);

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

// A list is built anew only if it has changed, since that would take the focus out of it.
const shownIn = new Map();
function fill(id, data, build) {
  const text = JSON.stringify(data);
  if (shownIn.get(id) === text) return;
  shownIn.set(id, text);
  const focused = $(id).contains(document.activeElement) && document.activeElement.dataset.key;
  $(id).replaceChildren(...build());
  [...$(id).children].find((child) => child.dataset.key === focused)?.focus();
}

function say(text, isBad = false) {
  $("status").textContent = capital(text);
  $("status").className = isBad ? "bad" : "";
}

// ---- Talking to the server

function post(action, message) {
  const body = JSON.stringify({ name: annotator, listed, ...message });
  const headers = { "Content-Type": "application/json" };
  const signal = AbortSignal.timeout(15000);
  return fetch(`api/${action}${location.search}`, { method: "POST", headers, body, signal, keepalive: true });
}

const RESTARTED = "The server has been restarted. Open the new address that it printed.";

// Sends one request until the server answers it. Resolves to the reply, or to null if it is refused.
// A change has a key, so that sending it again is harmless. It is kept in the browser meanwhile,
// under that key, since all windows share the storage.
async function deliver(action, message) {
  isBusy = true;
  requests += 1;
  const entry = `${UNSENT} ${message.key}`;
  if (message.key) localStorage.setItem(entry, JSON.stringify([action, { name: annotator, ...message }]));
  const waiting = message.key ? "Not saved yet" : "No reply yet";
  const slow = setTimeout(() => say(`${waiting}: the campaign is busy.`, true), 1000);
  let response, text;
  while (text === undefined) {
    try {
      response = await post(action, message);
      text = await response.text();
    } catch {
      clearTimeout(slow);
      say(`${waiting}: the server cannot be reached. Trying again…`, true);
      await pause(1000);
    }
  }
  clearTimeout(slow);
  if (response.status === 403) {
    // The page stays busy for good, so that no later change rests on one that is not saved.
    say(message.key ? `${waiting}. ${RESTARTED}` : RESTARTED, true);
    return null;
  }
  isBusy = false;
  localStorage.removeItem(entry);
  say(response.ok ? "" : `${message.key ? "Not saved: " : ""}${text}`, !response.ok);
  return response.ok ? JSON.parse(text) : null;
}

// Shows the reply. Resolves to whether the request was carried out.
async function send(action, message = {}) {
  const reply = !isBusy && (await deliver(action, message));
  if (reply) show(reply);
  return Boolean(reply);
}

// Sends the changes that any window has left unsaved. Resolves to the arguments of say().
async function sendUnsent() {
  const saved = [], refused = [];
  for (const [entry, text] of Object.entries(localStorage)) {
    if (!entry.startsWith(`${UNSENT} `)) continue;
    const [action, message] = JSON.parse(text);
    if (await deliver(action, message)) saved.push(message.name);
    else refused.push(`The last answer of ${message.name}: ${$("status").textContent}`);
  }
  if (refused.length) return [refused.join(" "), true];
  return [saved.length ? `Now saved: the last answer of ${saved.join(" and ")}` : ""];
}

function change(action, message) {
  const key = Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36));
  return send(action, { key: key.join(""), ...message });
}

// Brings in what others have done, and tells the server that the row is still being read.
async function keepUp() {
  for (let isOffline = false; ; await pause(row || state?.done || state?.problem ? 1000 : 200)) {
    if (isBusy || !annotator || document.hidden) continue;
    const before = requests;
    const action = !row && !state?.done ? "next" : isActive && row ? "stay" : "state";
    isActive = false;
    try {
      const response = await post(action, { item: row?.item ?? -1 });
      const text = await response.text();
      if (requests !== before) continue;
      if (!response.ok || isOffline) say(response.ok ? "" : response.status === 403 ? RESTARTED : text, !response.ok);
      if (response.ok) show(JSON.parse(text));
      isOffline = !response.ok;
    } catch {
      if (!isBusy) say("The server cannot be reached. Trying again…", true);
      isOffline = true;
    }
  }
}

// ---- What a person can do

const changedNote = () => (row && $("note").value.trim() !== row.note ? $("note").value.trim() : null);

async function answer(label, isNew = false) {
  if (!row) return;
  const { item, answers, own } = row;
  if (answers && label === null) return settle(item);
  const corrects = label !== null && Boolean(answers || own?.corrects || own?.settled_as);
  if (!(await change("answer", { item, label, corrects, note: changedNote(), is_new_class: isNew }))) return;
  if (answers && state.disputed) await settle(item);
  say(label === null ? "Last row skipped" : `Last row saved as ${inWords(label)}`);
}

// A class is the answer at once. A tag is ticked or unticked, and saveTags() gives the answer.
function choose(name, isNew = false) {
  if (!state.is_multiple) return answer(name, isNew);
  if (!row || isBusy) return;
  if (!ticked.delete(name)) ticked.add(name);
  $("typed").value = "";
  highlighted = -1;
  showClasses();
}

const newTags = () => [...ticked].filter((name) => !state.classes.includes(name));
const saveTags = () => answer(JSON.stringify([...ticked]), newTags().length > 0);

async function saveNote() {
  const note = changedNote();
  if (note === null) return true;
  if (!(await change("note", { item: row.item, note }))) return false;
  row.note = note;
  say("Note saved");
  return true;
}

async function undo() {
  const last = state?.history[0];
  if (last && (await saveNote()) && (await change("undo", { item: last.item }))) {
    ticked = new Set(tagsIn(last.label));
    showClasses();
    say(`Took back ${inWords(last.label) ?? "the skip"}`);
  }
}

async function go(action, message) {
  if ((await saveNote()) && (await send(action, message))) showSide(false);
}

// Opens the disputed row that follows an item, or else the first.
function settle(after = -1) {
  const dispute = state.disputes.find((one) => one.item > after) ?? state.disputes[0];
  return dispute && go("open", { item: dispute.item, in_dispute: true });
}

function writeNote() {
  $("note").hidden = !row;
  $("note").focus();
}

function startTyping() {
  isTyping = true;
  showClasses();
  $("typed").focus();
}

function goToHistory() {
  showSide(true);
  $("history").firstChild?.focus();
}

function showSide(isShown) {
  document.body.classList.toggle("side", isShown);
  $("show-history").ariaExpanded = isShown;
  if (!isShown) rest();
}

// Puts the focus where the next key is expected.
function rest() {
  if (!document.querySelector("dialog[open]")) (row && !$("entry").hidden ? $("typed") : $("stage")).focus();
}

// ---- Showing

function show(reply) {
  const isDone = reply.done && !state?.done && row && !row.own && !row.answers && changedNote() === null;
  state = reply;
  annotator = state.name;
  assignKeys();
  document.body.classList.add("started");
  document.body.classList.toggle("multiple", state.is_multiple);
  for (const node of document.querySelectorAll(".noun")) node.textContent = nouns()[0];
  const next = "row" in reply ? reply.row : isDone ? null : row;
  const isOther = next !== row;
  row = next;
  if (isOther) showRow();
  showClasses();
  showNotice();
  showProgress();
  showLists();
  if (isOther) rest();
}

const imageOf = (item, column) => `image/${item}/${column}${location.search}`;

function showRow() {
  $("card").hidden = !row;
  $("typed").value = "";
  ticked = new Set(tagsIn(row?.own?.label));
  if (!row) return;
  const having = (role) => row.cells.filter((cell) => cell.role === role && (cell.text || role === "image"));
  const texts = having("text");
  const parts = having("title").map((cell) => make("h2", { dir: "auto" }, cell.text));
  for (const cell of having("image")) {
    const image = make("img", { src: imageOf(row.item, cell.position), alt: `The image in ${row.name}` });
    image.onload = () => image.classList.toggle("coarse", image.naturalHeight < 128);
    parts.push(image);
  }
  for (const cell of texts) {
    const className = parts.length || texts.length > 1 || cell.text.length > 240 ? "" : "short";
    if (texts.length > 1) parts.push(make("h3", {}, cell.name));
    parts.push(make("p", { dir: "auto", className }, cell.text));
  }
  // In a record an empty cell is shown, so that each cell keeps its place from row to row.
  const cells = parts.length ? having("cell") : row.cells;
  for (const isDetail of [false, true]) {
    const pairs = cells.filter((cell) => cell.is_detail === isDetail).map(({ name, text }) =>
      make("div", { className: text.length > 40 ? "wide" : "" }, make("dt", {}, name), make("dd", { dir: "auto" }, text || "–")));
    if (pairs.length) parts.push(make("dl", { className: isDetail ? "details" : "" }, ...pairs));
  }
  $("content").replaceChildren(...parts);
  $("accept").hidden = row.suggestion === null;
  $("suggestion").textContent = inWords(row.suggestion);

  const { own, answers } = row;
  $("banner").hidden = !own && !answers;
  const yours = own?.label == null ? "You skipped this row." : `You labelled this row “${inWords(own.label)}”.`;
  const settled = own?.settled_as ? ` It was settled as “${inWords(own.settled_as)}”.` : "";
  $("banner-text").textContent = answers
    ? "People disagree on this row. Your label settles it."
    : `${yours}${settled} A new answer replaces that.`;
  $("answers").hidden = !answers;
  $("answers").replaceChildren(...(answers ?? []).map((one) =>
    make("li", {}, `${one.name}: `, make("b", {}, inWords(one.label)), one.note && make("span", { className: "faint" }, ` – ${one.note}`))));
  $("note").value = row.note;
  $("note").hidden = !row.note;
  $("stage").scrollTop = 0;
  // Rows can look much alike, so a new one shows that it is new.
  if (!matchMedia("(prefers-reduced-motion)").matches) $("content").animate({ opacity: [0.5, 1] }, 120);
}

// When a class goes, the others keep their keys, which people know by heart.
function assignKeys() {
  const classes = state.classes.length > MOST_KEYED ? [] : state.classes;
  keyed = keyed.map((name) => (classes.includes(name) ? name : null));
  for (const name of classes) {
    if (!keyed.includes(name)) keyed[keyed.includes(null) ? keyed.indexOf(null) : keyed.length] = name;
  }
}

// A class that is a digit has that digit as its key.
function keyOf(name) {
  const { classes } = state;
  if (classes.length > MOST_KEYED || !classes.includes(name)) return null;
  return classes.every((one) => /^\d$/.test(one)) ? name : String((keyed.indexOf(name) + 1) % 10);
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_]+/g, " ").trim();

// The classes that hold every typed word: an equal one first, then those that start with the text.
function matching(typed) {
  const text = plain(typed);
  const rank = (name) => [name === typed, plain(name) === text, plain(name).startsWith(text), true].indexOf(true);
  const found = [...state.classes, ...newTags()].filter((name) => text.split(" ").every((word) => plain(name).includes(word)));
  return found.sort((one, other) => rank(one) - rank(other));
}

function showClasses() {
  const { classes, is_numeric: isNumeric } = state;
  const typed = $("typed").value.trim();
  const isMany = classes.length > MOST_KEYED;
  const [noun, plural] = nouns();
  if (row && !isNumeric && classes.length < 2) isTyping = true;
  $("entry").hidden = !(isNumeric || isMany || isTyping);
  $("save").hidden = !isNumeric;
  $("classes").hidden = isNumeric;
  $("classes").className = isMany ? "many" : !typed && !state.is_multiple && classes.every((name) => name.length < 3) ? "brief" : "";
  $("find").hidden = !$("entry").hidden;
  $("typed").role = isNumeric ? null : "combobox";
  $("typed").ariaExpanded = isNumeric ? null : true;
  $("typed").placeholder = $("typed").ariaLabel =
    isNumeric ? "Type a number"
    : isMany ? `Type to find one of ${spelt(classes.length)} ${plural}`
    : classes.length < 2 ? `Type a ${noun}, and press Enter`
    : `Type a ${noun}, or press Esc to use its key`;
  $("classes").ariaLabel = capital(plural);
  $("classes").ariaMultiSelectable = state.is_multiple;
  $("ticked").textContent = ticked.size ? `Save: ${[...ticked].join(", ")}` : "Save with no tags";
  for (const id of ["typed", "save", "confirm", "skip", "write", "find"]) $(id).disabled = !row;
  $("undo").disabled = !state.history.length;

  fill("classes", [classes, newTags(), typed, row?.item, row?.own], () => {
    options = matching(typed).slice(0, MOST_OPTIONS).map((name) => ({ name }));
    // Where the classes were named beforehand, a typo and Enter must not make a new one.
    highlighted = typed && (options.length || !state.is_declared) ? 0 : -1;
    const isKnown = [...classes, ...ticked].some((name) => name.toLowerCase() === typed.toLowerCase());
    if (typed && !isKnown) options.push({ name: typed, isNew: true });
    return options.map(classButton);
  });
  highlight(highlighted);
}

function classButton({ name, isNew }, at) {
  const key = !isNew && keyOf(name);
  const properties = { id: `option-${at}`, role: "option", disabled: !row, className: isNew ? "new" : "" };
  const button = make("button", properties, isNew ? `Add the ${nouns()[0]} “${name}”` : name, key && key !== name ? make("kbd", { className: "letter" }, key) : null);
  button.dataset.key = name;
  if (state.classes.length > MOST_KEYED) button.tabIndex = -1;
  onSingleClick(button, () => choose(name, isNew));
  return button;
}

function highlight(at) {
  highlighted = at;
  [...$("classes").children].forEach((button, place) => {
    const { name } = options[place];
    button.ariaSelected = state.is_multiple ? ticked.has(name) : at < 0 ? name === row?.own?.label : place === at;
    button.classList.toggle("highlighted", state.is_multiple && place === at);
    button.classList.toggle("chosen", button.ariaSelected === "true");
  });
  $("typed").setAttribute("aria-activedescendant", at < 0 ? "" : `option-${at}`);
}

function showNotice() {
  const isFull = state.labelled >= state.rows;
  const isStuck = state.problem && !state.queued;
  const exporting = `To write the result to a file, run:\n${state.export_command}`;
  const [title, text] =
    state.done ? ["Done: the goal is met", `${capital(state.goal)}.\n\n${exporting}`]
    : isFull ? ["Done: every row has a label", exporting]
    : isStuck ? ["No row is left for now", capital(state.problem)]
    : state.problem ? ["Others have the last rows", "If one of them leaves, their row appears here."]
    : ["Choosing rows…", ""];
  $("notice").hidden = Boolean(row);
  $("notice").className = state.done || isFull ? "done" : "";
  $("notice-title").textContent = title;
  $("notice-text").textContent = text;
  $("release").hidden = !isStuck || !state.skipped || state.done;
  $("release").textContent = `Bring back ${rows(state.skipped).replace(" ", " skipped ")}`;
}

function showProgress() {
  const { labelled, done, labels_left: left } = state;
  document.title = `${state.campaign} – albench`;
  $("campaign").textContent = state.campaign;
  $("who").textContent = annotator;
  const rest = done ? ", and done" : left == null ? "" : `, about ${spelt(left)} to go`;
  $("count").textContent = rest ? `${spelt(labelled)} labelled${rest}` : `${spelt(labelled)} of ${spelt(state.rows)} labelled`;
  $("bar").value = done ? 1 : labelled / (left == null ? state.rows : labelled + left || 1);
  $("goal").textContent = state.goal ? `The goal is that ${state.goal}.` : "";
  $("summary").textContent = state.summary ?? "A score appears once there are enough labels.";
  const others = state.present.filter((name) => name !== annotator);
  $("present").textContent = others.length ? `Also labelling: ${others.join(", ")}` : "";
  const inUse = state.counts.filter(([, count]) => count);
  const counts = inUse.slice(0, counted);
  $("all-counts").hidden = inUse.length <= counted;
  $("all-counts").textContent = `Show all ${spelt(inUse.length)} ${nouns()[1]}`;
  fill("counts", counts, () => counts.map(([name, count]) => {
    const bar = make("i");
    bar.style.width = `${(100 * count) / counts[0][1]}%`;
    return make("li", {}, make("span", { title: name }, name), bar, make("span", {}, spelt(count)));
  }));
}

function showLists() {
  const entry = (one, inDispute) => {
    const image = one.image === null ? null : make("img", { src: imageOf(one.item, one.image), alt: "", loading: "lazy" });
    const label = inDispute ? null : make("b", {}, (one.has_note ? "✎ " : "") + (inWords(one.label) ?? "skipped"));
    const button = make("button", { className: one.item === row?.item ? "chosen" : "" }, image, make("span", { dir: "auto" }, one.text), label);
    button.dataset.key = one.item;
    button.onclick = () => go("open", { item: one.item, in_dispute: inDispute });
    return button;
  };
  fill("history", [state.history, row?.item], () => state.history.map((one) => entry(one, false)));
  fill("disputes", [state.disputes, row?.item], () => state.disputes.map((one) => entry(one, true)));
  $("own").textContent = state.own ? `Your history: ${rows(state.own)}` : "Your history";
  $("more").hidden = state.own <= listed;
  $("disputes-part").hidden = !state.disputed;
  $("disputed").textContent = `Disputed: ${rows(state.disputed)}`;
}

// ---- Keys and clicks

// The next row comes faster than the second half of a double click, which would then label it.
function onSingleClick(button, act) {
  button.onclick = (event) => event.detail < 2 && act();
  // The focus stays in the field, so that nothing moves under the pointer.
  button.onmousedown = (event) => event.preventDefault();
}

const SHORTCUTS = {
  a: () => row?.suggestion && answer(row.suggestion),
  s: () => answer(null),
  z: undo,
  n: writeNote,
  h: goToHistory,
  d: () => settle(row?.answers ? row.item : -1),
  "/": startTyping,
  "?": () => $("help").showModal(),
};

function escape(target) {
  if (target === $("note")) return saveNote().then(rest);
  if (target === $("typed") && ($("typed").value || !(row.own || row.answers))) {
    $("typed").value = "";
    isTyping = false;
    showClasses();
    return $("stage").focus();
  }
  return row?.own || row?.answers ? go("next") : showSide(false);
}

// What a key does, or nothing if it is left to the browser.
function actionOf(event) {
  const { target, key, code } = event;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (key === "Escape") return () => escape(target);
  if (key === "Enter" && target === $("note") && !event.shiftKey) return () => escape(target);
  if (key === "Enter" && state.is_multiple) {
    const isChoosing = target === $("typed") && (target.value.trim() || highlighted >= 0);
    if (!isChoosing && target.matches("body, #stage, #typed, #classes button")) return saveTags;
  }
  if (step && target.parentNode?.matches?.(".entries")) return () => (step > 0 ? target.nextSibling : target.previousSibling)?.focus();
  if (target === $("typed") && key.startsWith("Page")) {
    return () => $("stage").scrollBy(0, (key === "PageUp" ? -0.8 : 0.8) * $("stage").clientHeight);
  }
  if (step && target === $("typed") && !state.is_numeric) {
    return () => {
      highlight(Math.max(0, Math.min(options.length - 1, highlighted + step)));
      $("classes").children[highlighted]?.scrollIntoView({ block: "nearest" });
    };
  }
  if (event.ctrlKey || event.metaKey || (target.matches("input, textarea") && !event.altKey)) return null;
  // With Alt, and on keyboards of other scripts, a key is known by its place.
  const pressed = /^[a-z\d/?]$/i.test(key) ? key.toLowerCase() : /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase();
  const name = state.classes.find((one) => pressed && keyOf(one) === pressed);
  return name === undefined ? SHORTCUTS[pressed] : () => choose(name);
}

addEventListener("keydown", (event) => {
  if (!state || event.isComposing || document.querySelector("dialog[open]")) return;
  const act = actionOf(event);
  // A key that is held down must not label row after row.
  const isHeld = event.repeat && !/^(Arrow|Page)/.test(event.key);
  if (act || (isHeld && !event.target.matches("input, textarea"))) event.preventDefault();
  if (act && !isHeld) act();
});

$("entry").onsubmit = (event) => {
  event.preventDefault();
  const typed = $("typed").value.trim();
  if (state.is_numeric) return typed && answer(typed);
  if (options[highlighted]) choose(options[highlighted].name, options[highlighted].isNew);
  else if (typed) say(`No ${nouns()[0]} fits. To add this one, press ↓ and Enter.`, true);
};
$("typed").oninput = showClasses;
onSingleClick($("confirm"), saveTags);
onSingleClick($("accept"), SHORTCUTS.a);
onSingleClick($("skip"), SHORTCUTS.s);
onSingleClick($("undo"), undo);
onSingleClick($("write"), writeNote);
onSingleClick($("find"), startTyping);
$("back").onclick = () => go("next");
$("release").onclick = () => send("release-skipped");
$("more").onclick = () => ((listed *= 4), send("state"));
$("all-counts").onclick = () => ((counted = Infinity), showProgress());
$("show-history").onclick = () => showSide(!document.body.classList.contains("side"));
$("show-help").onclick = SHORTCUTS["?"];
$("close-help").onclick = () => $("help").close();
$("help").onclose = rest;
$("who").onclick = askName;
$("naming").onclose = () => (annotator ? rest() : askName());
$("name-form").onsubmit = (event) => {
  event.preventDefault();
  leave();
  annotator = $("name").value.trim();
  for (const storage of [sessionStorage, localStorage]) storage.setItem("name", annotator);
  $("naming").close();
  begin();
};

// A new window proposes the name that was last given in this browser.
function askName() {
  $("name").value = annotator ?? localStorage.getItem("name") ?? "";
  $("naming").showModal();
  $("name").select();
}

function leave() {
  if (row) post("leave", { item: row.item }).catch(() => {});
}
addEventListener("pagehide", leave);
for (const sign of ["pointermove", "pointerdown", "keydown", "wheel"]) addEventListener(sign, () => (isActive = true));

async function begin() {
  if (isBusy) return;
  const outcome = await sendUnsent();
  if (await send("next")) say(...outcome);
}

if (annotator) begin();
else askName();
keepUp();
