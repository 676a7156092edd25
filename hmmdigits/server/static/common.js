// Talking to the server, and small things that both pages do.

export const $ = (id) => document.getElementById(id);

// The token is in the fragment, which a browser never sends.
const token = () => new URLSearchParams(location.hash.slice(1)).get("token");
addEventListener("hashchange", () => location.reload());

function address(path, query) {
  const url = new URL(path, location.href);
  url.search = new URLSearchParams(query);
  return url;
}

/** GET, or POST `body`. A refusal is thrown, with the server's reason as its message. */
export async function ask(path, query = {}, body = undefined) {
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  const response = await fetch(address(path, query), { method: body ? "POST" : "GET", headers, body })
    .catch(() => Promise.reject(new Error("The server does not answer. Is it still running?")));
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}

export function connect(path, query) {
  const url = address(path, query);
  url.protocol = url.protocol.replace("http", "ws");
  return new WebSocket(url, token() ? ["hmmdigits", `token.${token()}`] : ["hmmdigits"]);
}

/** Show a message, or an Error as a problem. */
export function tell(element, message) {
  const text = message.message ?? message;
  element.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  element.classList.toggle("problem", message instanceof Error);
}

/** Have a key press a button, unless the control in focus has its own use for that key. */
export function shortcut(code, button) {
  addEventListener("keydown", (event) => {
    const taken = event.target.closest(code === "Space" ? "input, select, button" : "input, select");
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (event.code !== code || taken || !plain || !button.offsetParent) return;
    event.preventDefault();
    button.click();
  });
}
