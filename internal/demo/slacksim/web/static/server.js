// Calls to the demo's server. A failure throws an Error fit to show.

async function call(path, options) {
  const response = await fetch(`/ui/${path}`, options).catch(() => {
    throw new Error("The demo is not answering.");
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The demo answered ${response.status}.`);
}

export const get = (path, signal) => call(path, { signal });

export const post = (path, body) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

// names holds what to call each user, group and channel ID.
export const names = new Map();

export const nameOf = (id) => names.get(id) || id;
