// Counts how a page is answered, into a field of its form. It notes no key, no text and no position.
//
// Pages load this as a plain script, which holds them back until it has run: on a slow network, a person could answer
// before a module arrives. In case that request fails, study.js imports it too.

if (!("watching" in document.documentElement.dataset)) {
  document.documentElement.dataset.watching = "";

  /** @typedef {{ automated: boolean, trusted: number, synthetic: number, entered: Record<string, number> }} Counts */

  /**
   * The field is part of the page's draft, so after a reload the counts come back with the text that they describe.
   * @param {(counts: Counts) => void} change
   */
  const count = (change) => {
    const field = document.querySelector("form[data-step] [name=watched]");
    if (!(field instanceof HTMLInputElement)) return;
    // A draft from before this field existed fills it with something else.
    const earlier = field.value.startsWith('{"automated"') ? JSON.parse(field.value) : {};
    /** @type {Counts} */
    const counts = { automated: false, trusted: 0, synthetic: 0, entered: {}, ...earlier };
    counts.automated ||= navigator.webdriver === true;
    change(counts);
    field.value = JSON.stringify(counts);
  };

  /**
   * Keys, dictation, input methods and assistive software each report their text differently, some by a script and
   * some without saying what was added. So all counts as entered, unless it says that it was pasted or deleted.
   * @param {Event} event
   */
  const onInput = (event) => {
    const box = event.target;
    const { inputType = "", data = null } = event instanceof InputEvent ? event : {};
    const isForWords = box instanceof HTMLTextAreaElement || (box instanceof HTMLInputElement && "words" in box.dataset);
    if (!isForWords || /^(delete|history|insertFrom(Paste|Drop))/.test(inputType)) return;
    const added = inputType === "insertLineBreak" ? 1 : (data ?? box.value).length;
    count(({ entered }) => (entered[box.name] = (entered[box.name] ?? 0) + added));
  };

  /** @param {Event} event */
  const onPress = (event) => count((counts) => (counts[event.isTrusted ? "trusted" : "synthetic"] += 1));

  for (const type of ["keydown", "pointerdown", "click"]) window.addEventListener(type, onPress, { capture: true });
  window.addEventListener("input", onInput, { capture: true });
  window.addEventListener("submit", () => count(() => {}), { capture: true });
}
