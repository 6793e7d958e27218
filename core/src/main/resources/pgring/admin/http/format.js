// Numbers as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const NO_VALUE = "–";

export const count = (n) => (n == null ? NO_VALUE : Math.round(n).toLocaleString("en"));
export const short = (n) => (n == null ? NO_VALUE : compact.format(n));
export const rate = (n) => (n > 0 && n < 10 ? n.toFixed(1) : count(n));
export const percent = (fraction) => `${Math.round(fraction * 100)}%`;
export const words = (keyword) => keyword.replaceAll("_", " ");
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clock = (ms) => new Date(ms).toLocaleTimeString("en-GB");

function scaled(value, units) {
  const [size, unit] = units.findLast(([from]) => value >= from) ?? units[0];
  return `${rounded.format(value / size)} ${unit}`;
}

export function duration(us) {
  if (us == null) return NO_VALUE;
  if (us === 0) return "0";
  return scaled(us, [[1, "µs"], [1e3, "ms"], [1e6, "s"], [6e7, "min"], [3.6e9, "h"], [8.64e10, "d"]]);
}

export const bytes = (n) => scaled(n, [[1, "B"], [1e3, "kB"], [1e6, "MB"], [1e9, "GB"]]);
