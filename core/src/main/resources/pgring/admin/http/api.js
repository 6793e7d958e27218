// Talks to pgring. It polls, since a browser allows six connections to a host and a stream in each tab would use them up.

const POLL_MS = 1000;
const SILENCE_MS = 4000;
const TOKEN = "pgring-token";

let wake = () => {};

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export function useToken(token) {
  sessionStorage.setItem(TOKEN, token);
  refresh();
}

/** Asks for the next sample now. */
export const refresh = () => wake();

/** A header holds one byte for each character and no control characters, so the token goes as its UTF-8 bytes. */
function headers() {
  if (!hasToken()) return {};
  const bytes = new TextEncoder().encode(sessionStorage.getItem(TOKEN)).filter((byte) => byte >= 0x20 && byte !== 0x7f);
  return { Authorization: `Bearer ${Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")}` };
}

async function request(path, parameters, options) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, { ...options, headers: headers() });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(body.error), { status: response.status });
}

export const post = (path, parameters) => request(path, parameters, { method: "POST" }).finally(refresh);

/** Fetches a sample once a second. After a refused token it waits for another. */
export async function follow(query, onSample, onLost) {
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    let due = new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      onSample(await request("stats", { recent: 1, ...query }, { signal: AbortSignal.timeout(SILENCE_MS) }));
    } catch (error) {
      onLost(error.name === "TimeoutError" ? new Error("pgring has gone silent") : error);
      if (error.status === 401) due = woken;
    }
    await Promise.race([woken, due]);
  }
}
