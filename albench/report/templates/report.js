// The address holds the whole view. A control only changes the address, and the page is then
// drawn from it, so that Back, a reload and a shared link all show what the controls say.
const data = JSON.parse(byId("data").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const address = () => new URLSearchParams(location.hash.slice(1));
const entrants = [...data.strategies.keys()];

function go(changes) {
  const view = address();
  for (const [key, values] of Object.entries(changes)) {
    view.delete(key);
    for (const value of [values].flat()) view.append(key, value);
  }
  history.pushState(null, "", `#${view}`);
  keepingPlace(show);
}

// Tables and charts above the window change their height, which would move what the reader sees.
function keepingPlace(redraw) {
  const top = (node) => node.getBoundingClientRect().top, main = all("main")[0];
  const headings = () => visible("main :is(h2, h3)"), edge = all("header")[0].getBoundingClientRect().bottom;
  const before = headings(), anchor = nearest(before, (node) => Math.abs(top(node) - edge));
  const [place, offset, scrolled] = [before.indexOf(anchor), top(anchor), scrollY];
  main.style.minHeight = `${main.offsetHeight}px`;
  redraw();
  const after = anchor.closest("[hidden]") ? headings()[place] : anchor;
  if (scrolled > 0) scrollBy(0, top(after ?? anchor) - offset);
  // The page stays long enough to be scrolled this far.
  main.style.minHeight = `${innerHeight - top(main)}px`;
}

// Where the address lacks a choice, or names one that does not exist, the first is taken.
function currentView() {
  const asked = address(), off = asked.getAll("off");
  const matches = (board) => 2 * (board.model === asked.get("model")) + (board.metric === asked.get("metric"));
  const board = nearest(data.boards, (one) => -matches(one));
  const dataset = board.datasets.find(({ name }) => name === asked.get("dataset")) ?? board.datasets[0];
  const on = (i) => !off.includes(data.strategies[i].name);
  const competitors = entrants.filter((i) => on(i) && data.strategies[i].role === "competitor");
  // An entrant's colour never depends on which others are shown.
  const faint = (i) => !board.highlighted.includes(i) && !asked.getAll("on").includes(data.strategies[i].name);
  // Of a sweep, only the best variant that shows gets a band. In a crowd, only the user's own does.
  const isOwn = (i) => data.strategies[i].own, crowded = competitors.some(faint) && competitors.some(isOwn);
  const leads = (i) => {
    if (crowded && competitors.includes(i) && !isOwn(i)) return false;
    const sweep = board.sweeps.find((members) => members.includes(i)) ?? [i];
    return !faint(i) && i === board.order.find((other) => on(other) && sweep.includes(other));
  };
  const few = competitors.filter(leads).length <= data.mostBands;
  const entrant = (i) => {
    const { name, short, role, own, look } = data.strategies[i], suffix = role === "reference" ? " (reference)" : "";
    return { name: name + suffix, short: short + suffix, role, own, leads: leads(i), faint: faint(i), look: faint(i) ? data.faint : look };
  };
  return { board, dataset, on, entrant, bands: asked.has("bands") ? asked.get("bands") === "1" : few };
}

function showControls({ board, dataset, on, bands }) {
  byId("board").selectedIndex = data.boards.indexOf(board);
  byId("dataset").replaceChildren(...board.datasets.map((one) => new Option(one.name, one.name, false, one === dataset)));
  byId("bands").checked = bands;
  all("#strategies input").forEach((box, i) => (box.checked = on(i)));
  byId("count").textContent = `${entrants.filter(on).length} of ${entrants.length} shown`;
  byId("some-off").hidden = entrants.every(on);
  byId("dataset-name").textContent = `: ${dataset.name}`;
  byId("envelope-key").hidden = !dataset.envelope;
  for (const part of all("[data-board]")) part.hidden = +part.dataset.board !== byId("board").selectedIndex;
  for (const part of all("[data-set]")) part.hidden = +part.dataset.set !== byId("dataset").selectedIndex;
}

const visible = (selector) => all(selector).filter((node) => !node.closest("[hidden]"));

function showTables(on) {
  for (const table of visible("table")) {
    // Such as sort-gains=3 for the third column rising, and -3 for falling.
    const sort = +address().get(`sort-${table.dataset.table}`);
    sortTable(table, Math.abs(sort) - 1, sort < 0);
    const columns = JSON.parse(table.dataset.columns ?? "[]");
    for (const row of table.rows) {
      row.hidden = Boolean(row.dataset.entrant) && !on(+row.dataset.entrant);
      columns.forEach((i, place) => (row.cells[row.cells.length - columns.length + place].hidden = !on(i)));
    }
  }
}

// The largest groups of two or more among those shown, as positions in `shown`.
function shownGroups(groups, shown, failed) {
  const tested = [...shown.keys()].filter((row) => !failed[shown[row]]);
  const found = groups.map((group) => tested.filter((row) => group.includes(shown[row])));
  const covers = (other, one) => one.every((row) => other.includes(row));
  const redundant = (one, at) =>
    found.some((other, place) => covers(other, one) && (other.length > one.length || place < at));
  return found.filter((one, at) => one.length > 1 && !redundant(one, at)).sort((a, b) => a[0] - b[0]);
}

function showCharts({ board, dataset, on, entrant, bands }) {
  const order = board.order.filter(on), ranked = (i) => entrant(i).role !== "reference";
  const ownFirst = [...order].sort((a, b) => entrant(b).own - entrant(a).own);
  const lines = (source, [means, lows, highs]) =>
    ownFirst.filter((i) => source.finished[i]).map((i) => {
      const banded = bands && ranked(i) && entrant(i).leads && lows[i].some((low, t) => low < highs[i][t]);
      return { ...entrant(i), mean: means[i], band: banded ? [lows[i], highs[i]] : null };
    });
  const { overview } = board, gain = { yLabel: board.gain, fitToRanked: true };
  const axis = { xs: dataset.x, xLabel: data.spent };
  lineChart(visible("[data-chart=overview]")[0], { xs: overview.x, xLabel: overview.spent, lines: lines(overview, overview.gain), ...gain });
  lineChart(byId("curves"), { ...axis, lines: lines(dataset, dataset.curve), envelope: dataset.envelope, yLabel: board.score });
  lineChart(byId("gain"), { ...axis, lines: lines(dataset, dataset.gain), ...gain });

  const row = (i, [value, ...ends]) => ({ ...entrant(i), colour: entrant(i).faint ? data.grey : entrant(i).look.colour, value, ends });
  board.answers.forEach((answer, place) => {
    const hollow = (i) => !answer.decided[i] && entrant(i).role !== "baseline";
    intervalChart(visible("[data-chart=gains]")[place], {
      rows: order.map((i) => ({ ...row(i, answer.gains[i]), reference: !ranked(i), hollow: hollow(i), text: answer.texts[i] })),
      label: answer.label,
    });
    const byRank = order.filter(ranked).sort((a, b) => board.meanRanks[a] - board.meanRanks[b]);
    rankChart(visible("[data-chart=ranks]")[place], {
      rows: byRank.map((i) => ({ ...row(i, [board.meanRanks[i]]), failed: board.failed[i] })),
      groups: shownGroups(answer.groups, byRank, board.failed),
      ranks: board.meanRanks,
    });
  });

  const timed = ownFirst.filter((i) => ranked(i) && board.aulc[i] !== null && board.milliseconds[i] !== null);
  const points = timed.map((i) => ({ ...entrant(i), score: board.aulc[i], milliseconds: board.milliseconds[i] }));
  timeChart(byId("time"), { points, yLabel: `AULC of ${board.score}` });

  const map = data.maps.find((one) => one.dataset === dataset.name);
  byId("map").hidden = !map;
  if (!map) return;
  const picks = new Map(map.picks).get(board.model);
  const panels = ownFirst.filter((i) => ranked(i) || picks[i].length).map((i) => ({ ...entrant(i), points: picks[i] }));
  byId("picks-key").textContent = map.meaning;
  picksChart(byId("picks"), { ...map, panels });
}

function show() {
  byId("values").hidden = true;
  if (!data.boards.length) return showTables(() => true);
  const view = currentView();
  showControls(view);
  showTables(view.on);
  showCharts(view);
}

function connectControls() {
  const namesOf = (chosen) => chosen.map((i) => data.strategies[i].name);
  for (const { name, own, look } of data.strategies) {
    const label = add(byId("strategies"), "label", own ? { class: "own" } : {});
    add(label, "input", { type: "checkbox", autocomplete: "off" });
    swatch(label, look);
    label.append(name);
  }
  const boxes = all("#strategies input");
  byId("strategies").onchange = ({ target }) => {
    const ticked = [...address().getAll("on"), ...namesOf([boxes.indexOf(target)])];
    const off = namesOf(entrants.filter((i) => !boxes[i].checked));
    go({ off, on: ticked.filter((name) => !off.includes(name)) });
  };
  byId("all").onclick = () => go({ off: [], on: [] });
  byId("none").onclick = () => go({ off: namesOf(entrants), on: [] });
  byId("bands").onchange = ({ target }) => go({ bands: +target.checked });
  byId("dataset").onchange = ({ target }) => go({ dataset: target.value });
  byId("board").onchange = ({ target }) => {
    const { model, metric } = data.boards[target.selectedIndex];
    go({ model, metric });
  };
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("thead th");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  go({ [`sort-${heading.closest("table").dataset.table}`]: sign * (heading.cellIndex + 1) });
});

function layOutFor(paper) {
  for (const part of all(".printed")) part.remove();
  document.documentElement.classList.toggle("paper", paper);
  show();
  if (paper) visible("table").forEach(cutForPrint);
}

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  // A phone also resizes the window as its address bar comes and goes.
  if (innerWidth !== drawnWidth && !document.documentElement.matches(".paper")) show();
  drawnWidth = innerWidth;
});
addEventListener("popstate", show);
addEventListener("beforeprint", () => layOutFor(true));
addEventListener("afterprint", () => layOutFor(false));
if (data.boards.length) connectControls();
show();
