// Numbers and names as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const CLOCK_UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
const NO_VALUE = "–";

export const count = (n) => (n == null ? NO_VALUE : Math.round(n).toLocaleString("en"));
export const short = (n) => (n == null ? NO_VALUE : compact.format(n));
export const rate = (n) => (n > 0 && n < 10 ? n.toFixed(1) : count(n));
export const percent = (fraction) => `${Math.round(fraction * 100)}%`;
export const words = (keyword) => keyword.replaceAll("_", " ");
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clock = (ms) => new Date(ms).toLocaleTimeString("en-GB");
export const poolName = (pool) => `${pool.database} / ${pool.user}`;
export const applicationName = (row) => row.application_name || "(unnamed)";

export const address = (row) => (row.port ? `${row.addr}:${row.port}` : row.addr);

export function scopeName({ db, user }) {
  if (db != null && user != null) return poolName({ database: db, user });
  if (db != null) return `database ${db}`;
  return user != null ? `user ${user}` : "all pools";
}

function scaled(value, units) {
  const [size, unit] = units.findLast(([from]) => value >= from) ?? units[0];
  return `${rounded.format(value / size)} ${unit}`;
}

export function duration(us) {
  if (us == null) return NO_VALUE;
  if (us === 0) return "0";
  const seconds = Math.floor(us / 1e6);
  if (seconds < 60) return scaled(us, [[1, "µs"], [1e3, "ms"], [1e6, "s"]]);
  const [[size, unit], [smallSize, smallUnit]] = CLOCK_UNITS.slice(CLOCK_UNITS.findIndex(([from]) => seconds >= from));
  return `${Math.floor(seconds / size)} ${unit} ${Math.floor((seconds % size) / smallSize)} ${smallUnit}`;
}

export const bytes = (n) => scaled(n, [[1, "B"], [1e3, "kB"], [1e6, "MB"], [1e9, "GB"]]);
