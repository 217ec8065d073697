// The editor of a study file: line numbers, a jump to each message's line, and saving that never loses the text.

import { part } from "../common/dom.js";

/** @param {HTMLFormElement} form */
function setUpEditor(form) {
  const text = part(form, "textarea", HTMLTextAreaElement);
  // An unseen copy of the text lies under it and wraps as it does, to number its lines and give it its height.
  const copy = part(form, ".lines", HTMLElement);
  const saving = part(form, "#saving", HTMLElement);
  let saved = saving.className === "error" ? null : text.value;

  /** @type {(words: string, failed?: boolean) => void} */
  const say = (words, failed = false) => {
    saving.textContent = words;
    saving.className = failed ? "error" : "soft";
  };
  const number = () => {
    const lines = text.value.split("\n");
    while (copy.children.length > lines.length) copy.lastChild?.remove();
    let row = copy.firstElementChild;
    for (const line of lines) {
      row ??= copy.appendChild(document.createElement("div"));
      if (row.textContent !== line) row.textContent = line;
      row = row.nextElementSibling;
    }
  };

  /** @param {HTMLElement | null} button */
  async function send(button) {
    const sent = text.value;
    say("Saving…");
    try {
      const body = new FormData(form);
      if (button instanceof HTMLButtonElement && button.name) body.set(button.name, button.value);
      // A redirect is the sign-in page.
      const response = await fetch(form.action, { method: "POST", body, redirect: "error" });
      const reply = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!reply.getElementById("editor")) throw new Error(reply.querySelector("main p")?.textContent ?? "");
      part(form, "#findings", HTMLElement).replaceChildren(...part(reply, "#findings", HTMLElement).childNodes);
      if (response.ok) saved = sent;
      const behind = response.ok && text.value !== sent;
      say(behind ? "Not saved yet." : (reply.getElementById("saving")?.textContent ?? ""), !response.ok);
    } catch (error) {
      const cause = error instanceof TypeError ? "If you were signed out, sign in again in another tab." : "";
      say(`Not saved, but your text is still here. ${cause || /** @type {Error} */ (error).message}`, true);
    }
  }

  // One save at a time, since each must name the version that the one before it made.
  let queue = Promise.resolve();
  /** @param {HTMLElement | null} button */
  const save = (button = null) => (queue = queue.then(() => send(button)));

  /** @param {number} line */
  function goTo(line) {
    const lines = text.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((length, each) => length + each.length + 1, 0);
    text.focus({ preventScroll: true });
    text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    const row = copy.children[line - 1];
    if (row instanceof HTMLElement) copy.parentElement?.scrollTo(0, row.offsetTop - innerHeight / 5);
  }

  number();
  text.addEventListener("input", () => {
    number();
    say("Not saved yet.");
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void save(event.submitter);
  });
  form.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.line) goTo(Number(target.dataset.line));
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    void save();
  });
  addEventListener("beforeunload", (event) => {
    if (text.value !== saved) event.preventDefault();
  });
}

const editor = document.getElementById("editor");
if (editor instanceof HTMLFormElement) setUpEditor(editor);
