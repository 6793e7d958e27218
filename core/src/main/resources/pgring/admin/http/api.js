// Talks to pgring. It reads events with fetch, because EventSource cannot send a token.

const SILENCE_MS = 4000;
const RETRY_MS = 1000;

function headers() {
  const token = sessionStorage.getItem("pgring-token");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

export function useToken(token) {
  sessionStorage.setItem("pgring-token", token);
}

async function request(path, options) {
  const response = await fetch(path, { ...options, headers: headers() });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(body.error), { status: response.status });
}

export function post(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  return request(`${path}?${new URLSearchParams(given)}`, { method: "POST" });
}

async function readEvents(onSample) {
  const abort = new AbortController();
  const watch = () => setTimeout(() => abort.abort(new Error("pgring has gone silent")), SILENCE_MS);
  let watchdog = watch();
  try {
    const response = await request("events", { signal: abort.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      const events = (pending + chunk.value).split("\n\n");
      pending = events.pop();
      events.forEach((event) => onSample(JSON.parse(event.slice("data: ".length))));
    }
  } finally {
    clearTimeout(watchdog);
    abort.abort();
  }
}

/** Follows the stream until pgring asks for a token. A stream that ends in good order is simply opened again. */
export async function follow(onSample, onLost) {
  for (;;) {
    try {
      await readEvents(onSample);
    } catch (error) {
      onLost(error);
      if (error.status === 401) return;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
