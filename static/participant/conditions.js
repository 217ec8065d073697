// Shows and hides the questions that depend on answers higher up on their page. The server decides again.

import { evaluate } from "./expressions.js";

/** @param {HTMLFormElement} form */
export function setUpConditions(form) {
  const places = /** @type {HTMLElement[]} */ ([...form.querySelectorAll("[data-when]")]);
  const rules = places.map((place) => JSON.parse(place.dataset.when ?? ""));
  const decimal = form.querySelector("[data-questions]")?.getAttribute("data-decimal") ?? ".";
  const update = () => {
    const data = new FormData(form);
    for (const sum of form.querySelectorAll(".sum")) {
      const names = [...sum.querySelectorAll("input")].map((box) => box.name);
      const empty = names.filter((name) => !String(data.get(name)).trim());
      // Beside a filled box, an empty one counts as 0.
      if (empty.length < names.length) for (const name of empty) data.set(name, "0");
    }
    const answers = {
      text: (/** @type {string} */ field) => String(data.get(field) ?? ""),
      number: (/** @type {string} */ text) => numberIn(text, decimal),
    };
    places.forEach((place, index) => {
      // The server may read a typed number otherwise, so a question that it asks for stays.
      place.hidden = !evaluate(rules[index], answers) && !place.querySelector(".error:not(:empty)");
      // What a hidden question still holds counts for nothing further down.
      if (place.hidden) for (const field of place.querySelectorAll("[name]")) data.delete(field.getAttribute("name") ?? "");
    });
  };
  form.addEventListener("input", (event) => {
    // An error on a question must not keep it in view once the answer that led to it has changed.
    const edited = event.target instanceof Element ? event.target.closest("[data-when]") : null;
    for (const place of places) if (place !== edited) place.querySelector(".error")?.replaceChildren();
    update();
  });
  form.addEventListener("refused", update);
  update();
}

/**
 * @param {string} text
 * @param {string} decimal the language's decimal mark
 */
export function numberIn(text, decimal) {
  const typed = text.replace(/[\s']/g, "").replace("−", "-").replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16));
  const grouped = decimal === "," ? /^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/ : /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
  const plain = grouped.test(typed) ? typed.replaceAll(decimal === "," ? "." : ",", "") : typed;
  const number = Number(plain.replace(/[,٫]/, "."));
  return plain && Number.isFinite(number) ? number : null;
}
