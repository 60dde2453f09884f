// Plays each .replay element. replay.py makes its data. Names are only ever set as text.
"use strict";

const MARGIN = 0.08;
const LARGEST_RING = 0.05;
const FRAME_MILLISECONDS = 120;

function add(parent, name, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function drawMap(svg, data) {
  const [width, height] = [0, 1].map((axis) => Math.max(...data.places.map((place) => place[axis])));
  const places = data.places.map(([x, y]) => [x, height - y]);
  const left = (width - 1) / 2 - MARGIN;
  svg.setAttribute("viewBox", `${left} ${-MARGIN} ${1 + 2 * MARGIN} ${height + 2 * MARGIN}`);
  // A port is the half of its link that is nearest to its own router.
  const ports = data.origin.map((origin, port) => {
    const [[x1, y1], [x, y]] = [places[origin], places[data.target[port]]];
    const ends = { x1, y1, x2: (x1 + x) / 2, y2: (y1 + y) / 2 };
    const line = add(svg, "line", { ...ends, "stroke-width": data.lineWidth });
    add(line, "title");
    return line;
  });
  const rings = places.map(([cx, cy]) => add(svg, "circle", { cx, cy, class: "drops" }));
  const dots = places.map(([cx, cy]) => {
    const size = { r: 0.8 * data.lineWidth, "stroke-width": data.lineWidth / 4 };
    return add(add(svg, "circle", { cx, cy, class: "router", ...size }), "title");
  });
  // Browsers round very small type sizes, so the labels are drawn large and scaled down.
  const labels = add(svg, "g", { transform: "scale(0.001)", "font-size": 1000 * data.typeSize });
  for (const [name, x, y] of data.labels) add(labels, "text", { x: 1000 * x, y: 1000 * (height - y) }, name);
  return { ports, rings, dots };
}

function linksDown(policy, before) {
  const down = new Set();
  for (const [slot, link, up] of policy.linkChanges) {
    if (slot < before) up ? down.delete(link) : down.add(link);
  }
  return down;
}

function showInterval(side, data, interval) {
  const policy = data.policies[side.select.selectedIndex];
  const uses = policy.ports[interval] ?? data.origin.map(() => 0);
  const drops = policy.drops[interval] ?? data.names.map(() => 0);
  const down = linksDown(policy, data.slots[interval] + data.intervalSlots);
  side.ports.forEach((line, port) => {
    const shade = Math.round(Math.min(1, uses[port] / data.full) * (data.shades.length - 1));
    const isDown = down.has(port >> 1);
    const ends = `${data.names[data.origin[port]]} → ${data.names[data.target[port]]}`;
    line.setAttribute("stroke", data.shades[shade]);
    line.classList.toggle("down", isDown);
    line.firstChild.textContent = `${ends}: ${isDown ? "down" : uses[port] + data.unit}`;
  });
  drops.forEach((count, router) => {
    side.rings[router].setAttribute("r", LARGEST_RING * Math.sqrt(count / data.mostDrops));
    side.dots[router].textContent = `${data.names[router]}: ${count} dropped`;
  });
  const dropped = drops.reduce((sum, count) => sum + count, 0);
  side.status.textContent = `${dropped} dropped; busiest link ${Math.max(...uses)}${data.unit}`;
}

function start(replay) {
  const data = JSON.parse(replay.querySelector("script").textContent);
  const [slider, button, clock] = ["input", "button", ".clock"].map((name) => replay.querySelector(name));
  const sides = [...replay.querySelectorAll(".side")].map((side, at) => {
    const select = side.querySelector("select");
    for (const policy of data.policies) add(select, "option", {}, policy.label);
    select.selectedIndex = data.shown[at];
    return { select, status: side.querySelector("output"), ...drawMap(side.querySelector("svg"), data) };
  });
  replay.querySelector(".shades").style.background = `linear-gradient(to right, ${data.shades})`;
  replay.querySelector(".full").textContent = data.full + data.unit;

  function show() {
    const [factor, unit] = data.clock;
    const time = Number((factor * data.slots[slider.value]).toPrecision(5));
    clock.textContent = unit === "slots" ? `slot ${time}` : `${time} ${unit}`;
    for (const side of sides) showInterval(side, data, Number(slider.value));
  }

  let timer = null;
  function setPlaying(plays) {
    clearInterval(timer);
    timer = plays ? setInterval(advance, FRAME_MILLISECONDS) : null;
    button.textContent = plays ? "Pause" : "Play";
  }
  function advance() {
    slider.value = (Number(slider.value) + 1) % data.slots.length;
    show();
    if (slider.value === slider.max) setPlaying(false);
  }

  slider.max = data.slots.length - 1;
  replay.addEventListener("input", show);
  replay.addEventListener("change", show);
  button.addEventListener("click", () => setPlaying(timer === null));
  show();
}

document.querySelectorAll(".replay").forEach(start);
