// Small things that both pages do.

export const $ = (id) => document.getElementById(id);

/** A new element. Strings among its children stay text. */
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** A user's text, kept from reordering the sentence round it if it runs right to left. */
export const isolated = (text) => `\u2068${text}\u2069`;

/** Show a message, or an Error as a problem. */
export function tell(element, message) {
  const text = message.message ?? message, shown = text.charAt(0).toUpperCase() + text.slice(1);
  if (element.textContent !== shown) element.textContent = shown; // Else it is read aloud again.
  element.classList.toggle("problem", message instanceof Error);
}

/** Have a key press a button, unless the control in focus needs that key. */
export function shortcut(code, button) {
  addEventListener("keydown", (event) => {
    const taken = event.target.closest(code === "Space" ? "input, button, a" : "input");
    const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (event.code !== code || taken || !plain || !button.offsetParent) return;
    event.preventDefault();
    button.focus();
    button.click();
  });
}

/** After a click on any other button, Space should still press `main`. */
export function returnFocusTo(main) {
  addEventListener("click", (event) => event.target.closest("button") && main.focus());
}

/** Controls stay hidden until their script has come: before that, what a user did would be lost. */
export function offer(controls, first) {
  controls.hidden = false;
  first.focus();
}

// A page that the browser kept for Back has lost its microphone and its connections.
addEventListener("pageshow", (event) => event.persisted && location.reload());
