// Calls to the server, under the token of the link that opened the page.

const TOKEN = `warpglass token ${location.pathname}`;

export class Refusal extends Error {
  /** @param {number} status 0 if the server did not answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same call may well succeed in a moment. */
  get isPassing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/**
 * Moves a link's token out of the address bar, where a projector would show it. A tab keeps its own, so that a teacher
 * can try a student's link in another, and a new tab takes the latest. Returns whether there is one.
 */
export function signIn() {
  const query = new URLSearchParams(location.hash.slice(1));
  const given = query.get('token');
  if (given) {
    localStorage.setItem(TOKEN, given);
    query.delete('token');
    history.replaceState(null, '', `#${query}`);
  }
  const token = given || sessionStorage.getItem(TOKEN) || localStorage.getItem(TOKEN) || '';
  sessionStorage.setItem(TOKEN, token);
  return token !== '';
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  sessionStorage.removeItem(TOKEN);
  location.reload();
}

/** @param {string} name @param {object} body A Blob goes as it is. @returns {Promise<any>} */
export async function call(name, body = {}) {
  const response = await fetch(`api/${name}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, 'The server does not answer.');
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response.json();
}

/**
 * Waits for an attempt to finish, through a restart of the server too.
 * @param {number} id
 * @param {(words: string) => void} tell
 * @param {AbortSignal} left
 * @returns {Promise<Attempt | null>} Null once the view is left.
 */
export async function finished(id, tell, left) {
  while (!left.aborted) {
    let pause = 1000;
    try {
      const answer = await call('attempt', { id });
      if (answer.status) return answer;
      tell(answer.place === 0 ? 'Running…' : `Waiting: number ${answer.place} in the queue…`);
      if (answer.place <= 1) pause = 200;
    } catch (error) {
      if (!(error instanceof Refusal && error.isPassing)) throw error;
      tell(`${error.message} Your attempt keeps its place…`);
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  return null;
}
