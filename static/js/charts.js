// <swarm-chart> draws a router.charts.Chart with Chart.js, and offers the same figures as a table.

const SERIES_COLOURS = 8;
// Series differ by shape as well as by colour.
const SHAPES = ["circle", "rect", "triangle", "rectRot", "rectRounded"];
const DASHES = [[], [6, 3], [2, 3], [10, 3, 2, 3]];
const LOG_LABEL_PIXELS = 64;
const Y_AXIS_PIXELS = 64;

const inStyle = (options) => new Intl.NumberFormat("en", options).format;
const money = (symbol) => (value) =>
  symbol + inStyle(value && Math.abs(value) < 0.1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: value % 1 ? 2 : 0, maximumFractionDigits: 2 })(value);
const FORMATS = {
  number: inStyle({ maximumFractionDigits: 3 }),
  tokens: inStyle({ notation: "compact", maximumSignificantDigits: 3 }),
  percent: inStyle({ style: "percent", maximumFractionDigits: 1 }),
  seconds: (value) => `${inStyle({ maximumSignificantDigits: 3 })(value)} s`,
  USD: money("$"),
  CNY: money("¥"),
};

class SwarmChart extends HTMLElement {
  async connectedCallback() {
    await Promise.all([import("../vendor/chart.js/chart.umd.min.js"), document.fonts.ready]);
    if (!this.isConnected) return;
    this.spec = JSON.parse(this.dataset.spec);
    this.canvas = element("canvas", { role: "img", ariaLabel: this.spec.title });
    const details = element("details", {}, element("summary", {}, "Show as a table"));
    details.addEventListener("toggle", () => details.append(table(this.spec)), { once: true });
    this.replaceChildren(element("div", { className: "plot" }, this.canvas), details);
    this.draw();
  }

  disconnectedCallback() {
    this.chart?.destroy();
  }

  draw() {
    if (!this.canvas) return;
    this.chart?.destroy();
    Chart.defaults.font.family = getComputedStyle(this).fontFamily;
    Chart.defaults.font.size = 11;
    Chart.defaults.color = colour("muted");
    this.chart = new Chart(this.canvas, configuration(this.spec));
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A token holds both themes' colours, and only an element that uses it knows which applies.
function colour(token) {
  const probe = document.body.appendChild(element("span", { hidden: true }));
  probe.style.color = `var(--${token})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

function configuration(spec) {
  const stacked = spec.kind === "bars";
  const labelled = spec.labels.length > 0;
  const categories = { stacked, grid: { display: false }, border: { color: colour("line-strong") }, ticks: { maxRotation: 0, autoSkipPadding: 24 } };
  return {
    type: { bars: "bar", lines: "line", scatter: "scatter" }[spec.kind],
    data: { labels: labelled ? spec.labels : undefined, datasets: spec.series.map((series, place) => dataset(spec, series, place)) },
    plugins: [intervals, pointLabels(spec)],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: labelled ? "index" : "nearest", intersect: false },
      scales: {
        x: labelled ? categories : scale(spec.x, []),
        y: { ...scale(spec.y, spec.series.flatMap((series) => series.points)), stacked },
      },
      plugins: {
        legend: { display: spec.series.length > 1, position: "bottom", align: "start", labels: { usePointStyle: true, boxHeight: 7, boxWidth: 7, padding: 14 } },
        tooltip: tooltip(spec),
      },
    },
  };
}

function dataset(spec, series, place) {
  const ink = colour(`series-${(place % SERIES_COLOURS) + 1}`);
  const data = series.points.length ? series.points : series.values;
  const common = { label: series.name, data, backgroundColor: ink, borderColor: ink };
  if (spec.kind === "bars") return { ...common, maxBarThickness: 36, borderRadius: 2, pointStyle: "rectRounded" };
  const marked = { ...common, pointStyle: SHAPES[place % SHAPES.length], borderWidth: 1.75, pointHoverRadius: 6, clip: 8 };
  if (spec.kind === "lines") return { ...marked, borderDash: DASHES[place % DASHES.length], pointRadius: data.length > 20 ? 0 : 2.5 };
  return { ...marked, showLine: series.joined, pointRadius: series.joined ? 2 : 4.5, order: series.joined ? 1 : 0 };
}

function scale(axis, points) {
  const ends = points.flatMap(({ low, high }) => [low, high]).filter((end) => end !== null);
  return {
    type: axis.log ? "logarithmic" : "linear",
    min: axis.min ?? undefined,
    max: axis.max ?? undefined,
    ...(ends.length && { suggestedMin: Math.min(...ends), suggestedMax: Math.max(...ends) }),
    title: { display: Boolean(axis.title), text: axis.title },
    grid: { color: colour("line"), drawTicks: false },
    border: { display: false },
    afterBuildTicks: axis.log ? keepRoundTicks : undefined,
    ticks: { maxTicksLimit: 7, maxRotation: 0, padding: 8, callback: (value) => FORMATS[axis.unit](value) },
  };
}

// On a logarithmic axis: the powers of ten, or where those are few, their doubles and halves as well.
// Of those, as many as have room for their labels.
function keepRoundTicks(axis) {
  const among = (digits) => axis.ticks.filter(({ value }) => digits.includes(Number(value.toExponential(3).split("e")[0])));
  const round = [among([1]), among([1, 2, 5])].find((ticks) => ticks.length > 2) ?? axis.ticks;
  const room = axis.isHorizontal() ? (LOG_LABEL_PIXELS / (axis.maxWidth - Y_AXIS_PIXELS)) * Math.log(axis.max / axis.min) : 0;
  axis.ticks = round.reduce((kept, tick) => (kept.length && Math.log(tick.value / kept.at(-1).value) < room ? kept : [...kept, tick]), []);
}

function tooltip(spec) {
  const [x, y] = [FORMATS[spec.x.unit], FORMATS[spec.y.unit]];
  return {
    backgroundColor: colour("surface"),
    borderColor: colour("line-strong"),
    borderWidth: 1,
    titleColor: colour("text"),
    bodyColor: colour("text"),
    padding: 10,
    boxPadding: 4,
    usePointStyle: true,
    filter: (item) => spec.kind !== "bars" || item.raw,
    callbacks: {
      title: ([item]) => item && (spec.labels.length ? item.label : [item.raw.label, `${spec.x.title} ${x(item.raw.x)}`].filter(Boolean)),
      label: (item) => `${item.dataset.label}: ${y(item.parsed.y)} ${interval(item.raw, y)}`,
    },
  };
}

function interval(point, format) {
  return point?.low == null ? "" : `(${format(point.low)} to ${format(point.high)})`;
}

function visibleSeries(chart) {
  return chart.getSortedVisibleDatasetMetas().map((meta) => ({ ...chart.data.datasets[meta.index], marks: meta.data }));
}

// Whiskers on lone points, and a band along a line.
const intervals = {
  id: "intervals",
  beforeDatasetsDraw(chart) {
    const { ctx, scales } = chart;
    for (const series of visibleSeries(chart)) {
      const spans = series.data
        .filter((point) => point?.low != null)
        .map(({ x, low, high }) => [scales.x.getPixelForValue(x), scales.y.getPixelForValue(low), scales.y.getPixelForValue(high)]);
      const banded = chart.config.type === "line" || series.showLine;
      ctx.save();
      Object.assign(ctx, { globalAlpha: banded ? 0.14 : 0.45, strokeStyle: series.borderColor, fillStyle: series.borderColor, lineWidth: 1.5 });
      ctx.beginPath();
      if (banded) {
        spans.forEach(([x, low]) => ctx.lineTo(x, low));
        spans.toReversed().forEach(([x, , high]) => ctx.lineTo(x, high));
        ctx.fill();
      } else {
        for (const [x, low, high] of spans) {
          ctx.moveTo(x, low);
          ctx.lineTo(x, high);
        }
        ctx.stroke();
      }
      ctx.restore();
    }
  },
};

// Names beside a scatter's points, leaving out any that would cover a point or another name.
const pointLabels = (spec) => ({
  id: "pointLabels",
  afterDatasetsDraw(chart) {
    if (spec.kind !== "scatter") return;
    const { ctx, chartArea } = chart;
    const taken = visibleSeries(chart).flatMap(({ marks }) => marks.map(({ x, y }) => ({ y, left: x - 5, right: x + 5 })));
    ctx.save();
    Object.assign(ctx, { font: `11px ${Chart.defaults.font.family}`, fillStyle: Chart.defaults.color, textBaseline: "middle" });
    for (const series of visibleSeries(chart).filter((each) => !each.showLine)) {
      series.data.forEach(({ label }, place) => {
        const { x, y } = series.marks[place];
        const { width } = ctx.measureText(label);
        const isFree = (left) =>
          left >= chartArea.left &&
          left + width <= chartArea.right &&
          !taken.some((other) => Math.abs(other.y - y) < 12 && left < other.right && other.left < left + width);
        const left = [x + 9, x - 9 - width].find(isFree);
        if (!label || left === undefined) return;
        taken.push({ y, left, right: left + width });
        ctx.fillText(label, left, y);
      });
    }
    ctx.restore();
  },
});

function table(spec) {
  const [x, y] = [FORMATS[spec.x.unit], FORMATS[spec.y.unit]];
  const [head, ...body] = spec.labels.length
    ? [
        [spec.x.title || spec.title, ...spec.series.map((series) => series.name)],
        ...spec.labels.map((label, place) => [label, ...spec.series.map(({ values }) => (values[place] == null ? "–" : y(values[place])))]),
      ]
    : [
        [spec.title, spec.x.title, spec.y.title],
        ...spec.series.flatMap(({ name, points }) => points.map((point) => [point.label || name, x(point.x), `${y(point.y)} ${interval(point, y)}`])),
      ];
  const row = (tag, cells) => element("tr", {}, ...cells.map((text, place) => element(tag, { className: place ? "num" : "" }, text)));
  const parts = [element("thead", {}, row("th", head)), element("tbody", {}, ...body.map((cells) => row("td", cells)))];
  return element("div", { className: "table", tabIndex: 0 }, element("table", {}, ...parts));
}

const redraw = () => document.querySelectorAll("swarm-chart").forEach((chart) => chart.draw());
customElements.define("swarm-chart", SwarmChart);
document.addEventListener("themechange", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
