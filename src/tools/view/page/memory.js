// Draws each rank's chunks and its FIFOs or counters, as they are at the current frame.

const MOST_RANKS = 16;
const MOST_CELLS = 24;
const MOST_GAUGES = 6;
const MOST_QUEUED = 8;

/** The `count` items of most weight, in their own order. */
function weightiest(items, count, weightOf) {
  if (items.length <= count) return items;
  const weights = Float64Array.from(items, weightOf);
  const least = weights.slice().sort()[items.length - count];
  let ties = count - weights.filter((weight) => weight > least).length;
  return items.filter((_, index) => weights[index] > least || (weights[index] === least && ties-- > 0));
}

function drawCell(ui, cell) {
  const { contents, frame, isEnd } = ui.moment;
  const node = contents[cell.id];
  const isWrong = isEnd && cell.endsWrong;
  const row = button({
    cell: true, output: cell.isOutput, marked: cell.isMarked, wrong: isWrong, picked: ui.picked.cell === cell,
    read: frame?.reads.includes(cell), changed: frame?.writes.some((write) => write.cell === cell),
  }, () => ui.pickCell(cell),
  element("span", "name", cell.name), element("span", { value: true, faint: !node }, isWrong && "✗ ", node?.sum ?? "undefined"));
  row.title = node?.sum ?? "";
  row.dataset.cell = `${cell.rank}:${cell.name}`;
  return row;
}

function drawGauge({ moment }, gauge) {
  const queued = [...moment.queues[gauge.id]];
  const more = queued.length > MOST_QUEUED && `and ${queued.length - MOST_QUEUED} more`;
  return element("div", { gauge: true, changed: moment.position > 0 && moment.readAt[gauge.id] === moment.position },
    element("span", "faint", gauge.name), element("b", "", moment.readings[gauge.id]),
    element("div", "queue", queued.slice(0, MOST_QUEUED).map((node) => element("code", "", node.sum)), more));
}

function drawRank(ui, { rank, cells, gauges }) {
  const { touchedAt, readAt, position } = ui.moment;
  const cellWeight = (cell) => (cell.isMarked || cell === ui.picked.cell ? position + 1 : touchedAt[cell.id] || cell.isOutput / 2);
  const someCells = weightiest(cells, MOST_CELLS, cellWeight);
  const someGauges = weightiest(gauges, MOST_GAUGES, (gauge) => readAt[gauge.id]);
  const hidden = cells.length - someCells.length + gauges.length - someGauges.length;
  return element("div", "rank", element("h3", { blamed: ui.finding?.steps[0]?.step.rank === rank }, `rank ${rank}`),
    someCells.map((cell) => drawCell(ui, cell)), someGauges.map((gauge) => drawGauge(ui, gauge)),
    hidden > 0 && element("p", "faint", `${withCommas(hidden)} more, used less recently: find them by name`));
}

/** The chunks and gauges, by rank, that match a search such as "o[3]", "2:o[3]" or "2:". */
function ranksMatching(run, search) {
  const [, wantedRank, name] = search.trim().toLowerCase().match(/^(?:(\d+)\s*:\s*)?(.*)$/);
  const ranks = [];
  for (const list of ["cells", "gauges"]) {
    for (const item of run[list]) {
      if (wantedRank && item.rank !== Number(wantedRank)) continue;
      if (name && !item.name.toLowerCase().includes(name)) continue;
      (ranks[item.rank] ??= { rank: item.rank, cells: [], gauges: [] })[list].push(item);
    }
  }
  return ranks.filter(Boolean);
}

function drawMemory(ui) {
  const { ranks } = ui;
  const inPlay = [...ui.blamed.keys(), ui.picked.cell, ui.moment.frame?.step].map((item) => item?.rank);
  const some = weightiest(ranks, MOST_RANKS, ({ rank }) => inPlay.lastIndexOf(rank));
  fill(byId("memory"), some.map((rank) => drawRank(ui, rank)),
    ranks.length === 0 && element("p", "faint", "Nothing has that name."),
    some.length < ranks.length && element("p", "rank faint", `${ranks.length - some.length} more ranks: find them as 17:`));
}

/** `classes` are in order of preference. */
function scrollMemoryTo(...classes) {
  const row = classes.map((name) => byId("memory").querySelector(`.${name}`)).find(Boolean);
  row?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
