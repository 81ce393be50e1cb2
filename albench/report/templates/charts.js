// The charts. Names reach the page only as text nodes and attribute values, never as markup.
const byId = (id) => document.getElementById(id);
const GRID = "#e6e9ec";

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

const stroke = ({ colour, dashes = [], width = 2 }) => ({
  stroke: colour,
  "stroke-dasharray": dashes.map((length) => 2 * length).join(" "),
  "stroke-width": width,
  fill: "none",
});

// An entrant's name in a chart, shortened to `room` pixels. The user's own is bold, in its colour.
function writeName(svg, { short, own, colour }, room, attributes, suffix = "") {
  const style = own ? `font-weight: bold; fill: ${colour}` : "";
  const text = add(svg, "text", { ...attributes, style }, short + suffix);
  for (let kept = 18; text.getComputedTextLength() > room && kept; kept--) {
    text.textContent = `${short.slice(0, kept)}…${short.slice(-kept)}${suffix}`;
  }
  return text;
}

function swatch(parent, look) {
  add(add(parent, "svg", { class: "swatch" }), "line", { x1: 0, x2: 26, y1: 5, y2: 5, ...stroke(look) });
}

function range(values, padding = 0) {
  let low = Infinity, high = -Infinity;
  for (const value of values.filter(Number.isFinite)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [0, 1];
  return low < high ? [low - padding * (high - low), high + padding * (high - low)] : [low - 0.5, high + 0.5];
}

const scale = ([low, high], from, to) => (v) => from + ((v - low) / (high - low)) * (to - from);
const digits = (value) => String(+value.toPrecision(4));
const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));

function ticks([low, high], most, least = 0) {
  const rough = Math.max((high - low) / most, least), unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= rough);
  const found = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(+(k * step).toPrecision(10));
  return found;
}

// An empty chart, drawn at the width that it is shown at, so that its text keeps its size.
function frame(place, label, height) {
  place.replaceChildren();
  const width = place.clientWidth;
  const svg = add(place, "svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label, tabindex: 0 });
  return [svg, width];
}

function xAxis(svg, x, marks, [top, bottom], label, format = String) {
  for (const v of marks) {
    add(svg, "line", { x1: x(v), x2: x(v), y1: top, y2: bottom, stroke: GRID });
    add(svg, "text", { x: x(v), y: bottom + 16, "text-anchor": "middle" }, format(v));
  }
  const text = add(svg, "text", { y: bottom + 35, "text-anchor": "middle" }, label);
  const middle = marks.length ? (x(marks[0]) + x(marks.at(-1))) / 2 : 0;
  text.setAttribute("x", Math.min(middle, svg.viewBox.baseVal.width - text.getComputedTextLength() / 2));
}

function yAxis(svg, ys, [left, right], bottom, label) {
  const y = scale(ys, bottom, 8);
  for (const v of ticks(ys, 7)) {
    add(svg, "line", { x1: left, x2: right, y1: y(v), y2: y(v), stroke: GRID });
    add(svg, "text", { x: left - 5, y: y(v) + 4, "text-anchor": "end" }, v);
  }
  add(svg, "text", { transform: `translate(11 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, label);
  return y;
}

// A finger never leaves a chart as a mouse does, so the values go when it scrolls or taps elsewhere.
let hideValues = () => {};
addEventListener("scroll", () => hideValues());
addEventListener("pointerdown", () => hideValues(), true);

// Shows values under the pointer, or for the arrow keys, which step through `stops`: points [x, y].
// `read(x, y, layer)` may draw on the layer, and returns lines of [text, look].
function showValues(svg, stops, read) {
  if (!stops.length) return;
  const box = byId("values"), layer = add(svg, "g");
  let stop = -1;
  const hide = () => {
    layer.replaceChildren();
    box.hidden = true;
  };
  const show = (x, y) => {
    hideValues();
    hideValues = hide;
    box.replaceChildren();
    for (const [text, look] of read(x, y, layer)) {
      const line = add(box, "div");
      if (look) swatch(line, look);
      line.append(text);
    }
    box.hidden = false;
    const { left, top } = svg.getBoundingClientRect(), page = document.documentElement;
    const beside = (at, size, room) => Math.max(0, at + size + 14 < room ? at + 14 : at - size - 14);
    box.style.left = "0";
    box.style.left = `${beside(left + x, box.offsetWidth, page.clientWidth)}px`;
    box.style.top = `${beside(top + y, box.offsetHeight, page.clientHeight)}px`;
  };
  svg.onpointermove = svg.onpointerdown = ({ clientX, clientY }) => {
    const { left, top } = svg.getBoundingClientRect();
    show(clientX - left, clientY - top);
  };
  svg.onpointerleave = ({ pointerType }) => pointerType === "touch" || hide();
  svg.onblur = svg.onpointercancel = hide;
  svg.onkeydown = (event) => {
    if (event.key === "Escape") hide();
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    stop = Math.min(Math.max(stop + step, 0), stops.length - 1);
    show(...stops[stop]);
  };
}

// Each of `lines` has a name, a look, `mean` and maybe a `band`: its low and its high edge.
// Those that are `faint` lie behind the rest, and are named when the pointer is on them.
// A reference's early lead would flatten the others, so with `fitToRanked` only its end must show.
function lineChart(place, { xs, lines, envelope, xLabel, yLabel, fitToRanked }) {
  const [svg, width] = frame(place, `${yLabel} against ${xLabel}`, 340);
  const extent = (line) =>
    fitToRanked && line.role === "reference" ? [line.mean.at(-1)] : (line.band ?? [line.mean]).flat();
  const heights = [...lines.map(extent), ...(envelope ?? [])];
  const x = scale(range(xs), 62, width - 14);
  xAxis(svg, x, ticks(range(xs), width / 55), [8, 298], xLabel);
  const y = yAxis(svg, range(heights.flat(), 0.03), [62, width - 14], 298, yLabel);
  const points = (values) => values.map((v, t) => `${x(xs[t]).toFixed(1)},${y(v).toFixed(1)}`);
  const band = (low, high, fill, opacity) =>
    add(svg, "polygon", { points: [...points(low), ...points(high).reverse()].join(" "), fill, opacity });
  const draw = (parent, values, look, more = {}) =>
    xs.length > 1
      ? add(parent, "polyline", { points: points(values).join(" "), ...stroke(look), ...more })
      : add(parent, "circle", { cx: x(xs[0]), cy: y(values[0]), r: 4, ...stroke(look), ...more });
  const front = lines.filter((line) => !line.faint), behind = lines.filter((line) => line.faint);
  const key = front.map((line) => [line.name, line.look, line.own]);
  if (behind.length) key.push([`${behind.length} more`, behind[0].look]);
  if (envelope) {
    const mean = { colour: "#777", dashes: [1, 1], width: 1.5 };
    band(envelope[0], envelope[2], "#000", 0.09);
    draw(svg, envelope[1], mean);
    key.push(["random training sets, worst to best", { colour: "#e8e8e8", width: 10 }], ["their mean", mean]);
  }
  for (const line of front) if (line.band) band(...line.band, line.look.colour, 0.12);
  // An inner svg cuts off what lies outside it.
  const inside = add(svg, "svg", { width, height: 300 });
  for (const line of [...behind, ...[...front].reverse()]) draw(inside, line.mean, line.look, { class: "curve" });
  const legend = add(place, "div", { class: "legend" });
  for (const [name, look, own] of key) {
    const entry = add(legend, "span", own ? { class: "own" } : {});
    swatch(entry, look);
    entry.append(name);
  }
  showValues(svg, lines.length ? xs.map((v) => [x(v), 8]) : [], (across, down, layer) => {
    const t = nearest([...xs.keys()], (t) => Math.abs(x(xs[t]) - across));
    const under = nearest(lines, (line) => Math.abs(y(line.mean[t]) - down));
    add(layer, "line", { x1: x(xs[t]), x2: x(xs[t]), y1: 8, y2: 298, stroke: "#777" });
    const lifted = { colour: "#000", width: 1.5 };
    if (under.faint) draw(layer, under.mean, lifted);
    const listed = [...new Set([...front, under])].sort((a, b) => b.mean[t] - a.mean[t]);
    const value = ({ mean, band }) => digits(mean[t]) + (band ? ` (${digits(band[0][t])} to ${digits(band[1][t])})` : "");
    return [
      [`${xLabel}: ${+xs[t].toFixed(1)}`],
      ...listed.map((line) => [`${line.name}: ${value(line)}`, line.faint ? lifted : line.look]),
      ...(envelope ? [[`random training sets: ${digits(envelope[0][t])} to ${digits(envelope[2][t])}`]] : []),
    ];
  });
}

// Each of `rows` has a name, a colour, a `value`, the `ends` of its interval, and lines of `text`.
function intervalChart(place, { rows, label }) {
  const bottom = 8 + 19 * rows.length, [svg, width] = frame(place, label, bottom + 42);
  const y = (row) => 17 + 19 * row;
  const names = rows.map((one, row) => writeName(svg, one, 0.4 * width, { y: y(row) + 4, "text-anchor": "end" }));
  const left = Math.max(0, ...names.map((text) => text.getComputedTextLength())) + 14;
  for (const text of names) text.setAttribute("x", left - 10);
  const right = width - 14;
  // A far reference would squash the intervals, so its value is written at the edge instead.
  const values = (some) => some.flatMap((row) => [row.value, ...row.ends]);
  const [, limit] = range([0, ...values(rows.filter((row) => !row.reference))], 0.5);
  const ends = values(rows).filter((value) => value <= limit);
  const xs = range([0, ...ends], 0.04), x = scale(xs, left, right);
  xAxis(svg, x, ticks(xs, Math.max(3, (right - left) / 55)), [8, bottom], label);
  add(svg, "line", { x1: x(0), x2: x(0), y1: 8, y2: bottom, stroke: "#444" });
  rows.forEach(({ colour, value, ends: [low, high], hollow, own }, row) => {
    const level = { y1: y(row), y2: y(row) };
    if (own) add(svg, "line", { x1: left, x2: width - 8, ...level, ...stroke({ colour, width: 17 }), opacity: 0.1 });
    add(svg, "line", { x1: left, x2: width - 8, ...level, stroke: "#f1f3f5" });
    if (low !== null) add(svg, "line", { x1: x(low), x2: x(high), ...level, ...stroke({ colour }) });
    const look = { fill: hollow ? "#fff" : colour, stroke: colour, "stroke-width": 1.5 };
    if (value > limit) add(svg, "text", { class: "mark", x: right, y: y(row) + 4, "text-anchor": "end" }, `+${digits(value)} →`);
    else if (value !== null) add(svg, "circle", { class: "mark", cx: x(value), cy: y(row), r: 3.5, ...look });
  });
  showValues(svg, rows.map((one, row) => [Math.min(x(one.value), right), y(row)]), (across, down, layer) => {
    const row = nearest([...rows.keys()], (row) => Math.abs(y(row) - down));
    add(layer, "rect", { x: 0, y: y(row) - 9, width, height: 19, opacity: 0.06 });
    return [[rows[row].name], ...rows[row].text.map((text) => [text])];
  });
}

// The critical-difference diagram. `rows` are in the order of their `value`, a mean rank, and each
// of `groups` lists rows. The axis spans all `ranks`. On a narrow screen every name is on the left.
function rankChart(place, { rows, groups, ranks }) {
  const bars = [];
  for (const members of groups) {
    let level = 0;
    while (bars.some((bar) => bar.level === level && bar.members.at(-1) >= members[0])) level++;
    bars.push({ level, members });
  }
  const isNarrow = place.clientWidth < 600, half = isNarrow ? rows.length : Math.ceil(rows.length / 2);
  const first = 84 + 9 * Math.max(0, ...bars.map((bar) => bar.level));
  const y = (row) => first + 18 * (row < half ? row : rows.length - 1 - row);
  const [svg, width] = frame(place, "Critical-difference diagram of mean ranks", first + 18 * half);
  const names = rows.map((one, row) => {
    const at = { y: y(row) + 4, "text-anchor": row < half ? "end" : "start" };
    return writeName(svg, one, (isNarrow ? 0.48 : 0.3) * width, at, ` ${one.failed ? "(failed runs)" : one.value.toFixed(2)}`);
  });
  const room = (some) => Math.max(0, ...some.map((text) => text.getComputedTextLength())) + 16;
  const left = room(names.slice(0, half)), right = width - room(names.slice(half));
  const [low, high] = range(ranks), xs = [Math.max(Math.floor(low), 1), Math.ceil(high)], x = scale(xs, left, right);
  add(svg, "text", { x: (left + right) / 2, y: 12, "text-anchor": "middle" }, "mean rank by AULC");
  add(svg, "line", { x1: left, x2: right, y1: 38, y2: 38, stroke: "#333" });
  for (const v of ticks(xs, (right - left) / 28, 1)) {
    add(svg, "line", { x1: x(v), x2: x(v), y1: 34, y2: 38, stroke: "#333" });
    add(svg, "text", { x: x(v), y: 30, "text-anchor": "middle" }, v);
  }
  // Below the axis the lines move apart, so that ties show as two.
  const gap = Math.min(8, (right - left) / rows.length), spread = [];
  rows.forEach(({ value }, row) => {
    const last = right - gap * (rows.length - 1 - row);
    spread.push(Math.min(Math.max(x(value), (spread.at(-1) ?? -Infinity) + gap), last));
  });
  rows.forEach(({ value, colour, own }, row) => {
    const end = row < half ? left - 8 : right + 8;
    const points = `${x(value)},38 ${spread[row]},54 ${spread[row]},${y(row)} ${end},${y(row)}`;
    add(svg, "polyline", { class: "mark", points, ...stroke({ colour, width: own ? 2.5 : 1 }) });
    names[row].setAttribute("x", end + (row < half ? -4 : 4));
  });
  for (const { level, members } of bars) {
    const bar = add(svg, "g", { class: "bar" }), down = 62 + 9 * level;
    members.forEach((row, at) => {
      const look = { colour: "#000", width: members[at - 1] === row - 1 ? 3 : 0.7 };
      if (at) add(bar, "line", { x1: spread[members[at - 1]], x2: spread[row], y1: down, y2: down, ...stroke(look) });
      add(bar, "circle", { cx: spread[row], cy: down, r: 2.7 });
    });
  }
}

// Each of `points` has a name, a look, milliseconds and a score.
function timeChart(place, { points, yLabel }) {
  const xLabel = "milliseconds a query", [svg, width] = frame(place, `${yLabel} against ${xLabel}`, 340);
  const power = (point) => Math.log10(Math.max(point.milliseconds, 1e-4));
  const [low, high] = range(points.map(power), 0.02), xs = [Math.floor(low), Math.ceil(high)];
  const x = scale(xs, 62, width - 20);
  xAxis(svg, x, ticks(xs, width / 60, 1), [8, 298], xLabel, (v) => digits(10 ** v));
  const y = yAxis(svg, range(points.map((point) => point.score), 0.06), [62, width - 20], 298, yLabel);
  const at = (point) => [x(power(point)), y(point.score)];
  const legend = add(place, "div", { class: "legend" });
  for (const point of [...points].reverse()) {
    const [cx, cy] = at(point);
    add(svg, "circle", { class: "mark", cx, cy, r: point.own ? 7 : 4.5, fill: point.look.colour });
  }
  for (const point of points.filter((one) => !one.faint)) {
    const entry = add(legend, "span", point.own ? { class: "own" } : {});
    add(entry, "span", { style: `color: ${point.look.colour}` }, "● ");
    entry.append(point.name);
  }
  showValues(svg, points.map(at), (across, down, layer) => {
    const point = nearest(points, (one) => Math.hypot(at(one)[0] - across, at(one)[1] - down));
    add(layer, "circle", { cx: at(point)[0], cy: at(point)[1], r: 8, ...stroke({ colour: "#000", width: 1 }) });
    return [[point.name], [`${yLabel}: ${digits(point.score)}`], [`${xLabel}: ${digits(point.milliseconds)}`]];
  });
}

// Each of `panels` has a name and the points that it picked.
function picksChart(place, { pool, classes, colours, panels }) {
  const all = [...pool, ...panels.flatMap((panel) => panel.points)];
  const x = scale(range(all.map((p) => p[0])), 10, 350), y = scale(range(all.map((p) => p[1])), 290, 10);
  const circle = (pen, point, radius) => {
    pen.beginPath();
    pen.arc(x(point[0]), y(point[1]), radius, 0, 2 * Math.PI);
  };
  const ground = new OffscreenCanvas(360, 300), brush = ground.getContext("2d");
  pool.forEach((point, row) => {
    brush.fillStyle = `${colours[classes[row] % colours.length]}77`;
    circle(brush, point, 3);
    brush.fill();
  });
  place.replaceChildren();
  for (const { name, points, own, look } of panels) {
    const figure = add(place, "figure");
    const style = own ? `border: 2px solid ${look.colour}` : "";
    const pen = add(figure, "canvas", { width: 360, height: 300, style }).getContext("2d");
    add(figure, "figcaption", own ? { class: "own" } : {}, name);
    pen.drawImage(ground, 0, 0);
    pen.lineWidth = 1.5;
    for (const point of points) {
      circle(pen, point, 4.5);
      pen.stroke();
    }
  }
}
