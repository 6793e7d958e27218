// The three time charts. They hold what this page has seen, for up to five minutes.

import * as format from "./format.js";

const SHORTEST_S = 30;
const LONGEST_S = 300;
const GAP_S = 3;
const HEIGHT = 150;

const percentiles = (kind) => [
  { label: "p50", color: "good", value: (totals) => totals[`${kind}_p50_us`] },
  { label: "p95", color: "blue", value: (totals) => totals[`${kind}_p95_us`] },
  { label: "p99", color: "violet", value: (totals) => totals[`${kind}_p99_us`] },
];

const CHARTS = [
  {
    id: "throughput-chart",
    show: format.short,
    leastTop: 10,
    series: [
      { label: "queries", color: "blue", value: (totals) => totals.query_per_s },
      { label: "transactions", color: "good", value: (totals) => totals.xact_per_s },
      { label: "errors", color: "bad", value: (totals) => totals.errors_per_s + totals.refused_per_s },
    ],
  },
  { id: "wait-chart", show: format.duration, leastTop: 100, series: percentiles("wait") },
  { id: "query-chart", show: format.duration, leastTop: 100, series: percentiles("query") },
];

const history = [];
let plots = [];

// A canvas cannot use light-dark(), so an element resolves it.
function color(name, alpha = 1) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${red}, ${green}, ${blue}, ${alpha})`;
}

function data(chart) {
  const values = chart.series.map((series) => history.map(({ totals }) => (totals ? series.value(totals) : null)));
  return [history.map(({ time }) => time), ...values];
}

/** A value between two holes has no line, so it gets a dot. */
function loners(plot, index) {
  const values = plot.data[index];
  return [...values.keys()].filter((at) => values[at] != null && values[at - 1] == null && values[at + 1] == null);
}

function create(chart) {
  const container = document.getElementById(chart.id);
  const axis = { stroke: color("muted"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
  const options = {
    width: container.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    cursor: { y: false, drag: { x: false }, sync: { key: "time" } },
    legend: { markers: { width: 0, fill: (plot, index) => plot.series[index].stroke() } },
    scales: {
      x: { range: (_, from, to) => [Math.min(from, to - SHORTEST_S), to] },
      y: { range: (_, __, top) => [0, Math.max(top * 1.15, chart.leastTop)] },
    },
    axes: [
      { ...axis, size: 24, space: 90, grid: { show: false }, values: (_, times) => times.map((t) => format.clock(t * 1000)) },
      { ...axis, size: 58, grid: { stroke: color("line"), width: 1 }, values: (_, ticks) => ticks.map(chart.show) },
    ],
    series: [
      {},
      ...chart.series.map((series) => ({
        label: series.label,
        stroke: color(series.color),
        fill: color(series.color, 0.08),
        width: 1.75,
        points: { show: false, size: 4, fill: color(series.color), filter: loners },
        // Away from the pointer, the legend shows the latest values.
        value: (plot, value, index, at) => chart.show(at == null ? plot.data[index].at(-1) : value),
      })),
    ],
  };
  return new uPlot(options, data(chart), container);
}

/** Draws the charts anew, for a new size or theme. */
export function rebuild() {
  plots.forEach((plot) => plot.destroy());
  plots = CHARTS.map(create);
}

export function add(sample) {
  const time = sample.time_ms / 1000;
  const last = history.at(-1)?.time ?? time - 1;
  if (time === last) return;
  if (time < last) history.length = 0;
  // Leave a hole where the stream was down, instead of a line that nobody measured.
  if (time - last > GAP_S) history.push({ time: last + 1, totals: null });
  history.push({ time, totals: sample.totals });
  while (history[0].time < time - LONGEST_S) history.shift();
  plots.forEach((plot, index) => {
    plot.setData(data(CHARTS[index]));
    plot.setLegend({ idx: plot.cursor.idx });
  });
}
