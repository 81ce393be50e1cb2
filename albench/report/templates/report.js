"use strict";
// Names reach the page only as text nodes and attribute values, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const shown = data.strategies.map(() => true);

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const rising = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) =>
    heading.classList.contains("name") ? NaN : parseFloat(text(row).replace("<", ""));
  const compare = (a, b) =>
    isNaN(number(a)) - isNaN(number(b)) ||
    (rising ? 1 : -1) * (number(a) - number(b) || text(a).localeCompare(text(b)));
  body.append(...[...body.rows].sort(compare));
}

function range(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [0, 1];
  return low < high ? [low, high] : [low - 0.5, high + 0.5];
}

const scale = ([low, high], from, to) => (v) => from + ((v - low) / (high - low)) * (to - from);

function ticks([low, high]) {
  const rough = (high - low) / 8, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= rough);
  const found = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(+(k * step).toPrecision(10));
  return found;
}

const stroke = (strategy) => ({
  stroke: strategy.colour,
  "stroke-dasharray": strategy.dashes.map((length) => 2 * length).join(" "),
  "stroke-width": 2,
  fill: "none",
});

function chart(svg, contest, [means, halves], envelope, title) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", "0 0 560 350");
  const drawn = [...shown.keys()].filter((i) => shown[i] && contest.finished[i]);
  const edge = (i, side) => means[i].map((v, t) => v + side * halves[i][t] * byId("bands").checked);
  const xs = range(contest.x);
  const ys = range([...drawn.flatMap((i) => [edge(i, -1), edge(i, 1)]), ...(envelope || [])].flat());
  const x = scale(xs, 62, 548), y = scale(ys, 305, 12);
  const points = (values) => values.map((v, t) => `${x(contest.x[t]).toFixed(1)},${y(v).toFixed(1)}`);
  const band = (low, high, fill, opacity) =>
    add(svg, "polygon", { points: [...points(low), ...points(high).reverse()].join(" "), fill, opacity });
  for (const v of ticks(ys)) {
    add(svg, "line", { x1: 62, x2: 548, y1: y(v), y2: y(v), stroke: "#e6e9ec" });
    add(svg, "text", { x: 57, y: y(v) + 4, "text-anchor": "end" }, v);
  }
  for (const v of ticks(xs)) add(svg, "text", { x: x(v), y: 324, "text-anchor": "middle" }, v);
  add(svg, "text", { x: 305, y: 344, "text-anchor": "middle" }, data.axis);
  add(svg, "text", { transform: "translate(11 160) rotate(-90)", "text-anchor": "middle" }, title);
  if (envelope) {
    add(band(envelope[0], envelope[2], "#000", 0.09), "title", {}, "random sets, worst to best");
    add(svg, "polyline", { points: points(envelope[1]).join(" "), ...stroke({ colour: "#888", dashes: [1, 1] }) });
  }
  for (const i of drawn) band(edge(i, -1), edge(i, 1), data.strategies[i].colour, 0.12);
  for (const i of drawn) {
    const look = { ...stroke(data.strategies[i]), class: "curve" };
    const line = contest.x.length > 1
      ? add(svg, "polyline", { points: points(means[i]).join(" "), ...look })
      : add(svg, "circle", { cx: x(contest.x[0]), cy: y(means[i][0]), r: 4, ...look });
    add(line, "title", {}, data.strategies[i].name);
  }
}

function drawPicks(model, dataset) {
  const [, pool, classes] = data.maps.find(([name]) => name === dataset);
  const [, , picks] = data.picks.find((one) => one[0] === model && one[1] === dataset);
  const all = [...pool, ...picks.flat()];
  const x = scale(range(all.map((p) => p[0])), 10, 350), y = scale(range(all.map((p) => p[1])), 290, 10);
  byId("picks").replaceChildren();
  data.strategies.forEach((strategy, i) => {
    if (!shown[i]) return;
    const figure = add(byId("picks"), "figure");
    const pen = add(figure, "canvas", { width: 360, height: 300 }).getContext("2d");
    add(figure, "figcaption", {}, strategy.name);
    const circle = (point, radius) => {
      pen.beginPath();
      pen.arc(x(point[0]), y(point[1]), radius, 0, 2 * Math.PI);
    };
    pool.forEach((point, row) => {
      pen.fillStyle = data.classColours[classes[row] % data.classColours.length] + "55";
      circle(point, 3);
      pen.fill();
    });
    pen.lineWidth = 1.5;
    for (const point of picks[i]) {
      circle(point, 4.5);
      pen.stroke();
    }
  });
}

function drawDataset() {
  const board = data.boards[byId("board").selectedIndex];
  const contest = board.contests[byId("dataset").selectedIndex];
  chart(byId("curves"), contest, contest.curve, contest.envelope, board.metric);
  chart(byId("gain"), contest, contest.gain, null, "gain");
  drawPicks(board.model, contest.name);
  byId("detail").replaceChildren();
  const [head, body] = ["thead", "tbody"].map((tag) => add(byId("detail"), tag));
  contest.table.forEach((cells, r) => {
    const row = add(r ? body : head, "tr");
    cells.forEach((cell, c) => add(row, r ? "td" : "th", { class: c ? "" : "name" }, cell));
  });
}

function drawBoard() {
  const chosen = byId("board").selectedIndex, before = byId("dataset").value;
  for (const part of document.querySelectorAll("[data-board]")) part.hidden = +part.dataset.board !== chosen;
  const options = data.boards[chosen].contests.map(({ name }) => new Option(name, name, false, name === before));
  byId("dataset").replaceChildren(...options);
  drawDataset();
}

document.addEventListener("click", ({ target }) => target.matches("th") && sortBy(target));
if (data.boards.length) {
  const boxes = data.strategies.map((strategy, i) => {
    const label = add(byId("strategies"), "label");
    const box = add(label, "input", { type: "checkbox", checked: "" });
    add(add(label, "svg"), "line", { x1: 0, x2: 26, y1: 5, y2: 5, ...stroke(strategy), "stroke-width": 3 });
    label.append(strategy.name);
    box.onchange = () => {
      shown[i] = box.checked;
      drawDataset();
    };
    return box;
  });
  for (const [id, on] of [["all", true], ["none", false]]) {
    byId(id).onclick = () => {
      boxes.forEach((box, i) => (box.checked = shown[i] = on));
      drawDataset();
    };
  }
  byId("bands").checked = data.strategies.length <= 10;
  byId("board").onchange = drawBoard;
  byId("dataset").onchange = byId("bands").onchange = drawDataset;
  drawBoard();
}
