// A ranking, by dragging a row or by its arrows. It holds no answer until a row is moved or the order is confirmed.

import { part } from "../common/dom.js";

/** @param {Element} question */
export function setUpRank(question) {
  const list = part(question, "ol", HTMLOListElement);
  const confirmed = part(question, "[type=checkbox]", HTMLInputElement);
  const status = part(question, "[role=status]", HTMLElement);
  const rows = [...list.querySelectorAll("li")];
  const fields = /** @type {HTMLInputElement[]} */ ([...question.querySelectorAll("[type=hidden]")]);
  const placeOf = (/** @type {Element} */ row) => [...list.children].indexOf(row) + 1;
  const store = () => rows.forEach((row, at) => (fields[at].value = confirmed.checked ? String(placeOf(row)) : ""));

  /**
   * It is the neighbour that is moved in the page, so that the row keeps the focus and the pointer.
   * @param {Element} row
   * @param {number} direction -1 is up
   */
  const move = (row, direction) => {
    const neighbour = direction < 0 ? row.previousElementSibling : row.nextElementSibling;
    if (!neighbour) return;
    if (direction < 0) row.after(neighbour);
    else row.before(neighbour);
    status.textContent = (status.dataset.wording ?? "").replace("{place}", String(placeOf(row)));
    confirmed.checked = true;
    confirmed.dispatchEvent(new Event("input", { bubbles: true }));
  };

  for (const row of rows) {
    for (const button of row.querySelectorAll("button")) {
      button.addEventListener("click", () => move(row, Number(button.value)));
    }
    row.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      move(row, event.key === "ArrowUp" ? -1 : 1);
      row.scrollIntoView({ block: "nearest" });
    });
    followPointer(row, move);
  }
  confirmed.addEventListener("input", store);
  confirmed.checked = fields.every((field) => field.value);
  if (confirmed.checked) {
    const saved = (/** @type {HTMLLIElement} */ row) => Number(fields[rows.indexOf(row)].value);
    list.append(...[...rows].sort((one, other) => saved(one) - saved(other)));
  }
}

/**
 * A mouse drags a row anywhere. A finger drags it by its grip, and elsewhere scrolls the page.
 * @param {HTMLElement} row
 * @param {(row: Element, direction: number) => void} move
 */
function followPointer(row, move) {
  let grabbedAt = 0;
  const middleOf = (/** @type {Element} */ each) => each.getBoundingClientRect().top + each.clientHeight / 2;
  row.addEventListener("pointerdown", ({ target, button, pointerType, pointerId, clientY }) => {
    if (!(target instanceof Element) || button || target.closest("button")) return;
    if (pointerType !== "mouse" && !target.closest(".grip")) return;
    grabbedAt = clientY - row.getBoundingClientRect().top;
    row.setPointerCapture(pointerId);
    row.classList.add("dragged");
  });
  row.addEventListener("pointermove", ({ clientY }) => {
    if (!row.classList.contains("dragged")) return;
    const top = clientY - grabbedAt;
    row.style.translate = "";
    while (row.previousElementSibling && top < middleOf(row.previousElementSibling) - 4) move(row, -1);
    while (row.nextElementSibling && top + row.clientHeight > middleOf(row.nextElementSibling) + 4) move(row, 1);
    row.style.translate = `0 ${top - row.getBoundingClientRect().top}px`;
  });
  row.addEventListener("dragstart", (event) => event.preventDefault());
  for (const type of ["pointerup", "pointercancel"]) {
    row.addEventListener(type, () => {
      row.classList.remove("dragged");
      row.style.translate = "";
    });
  }
}
