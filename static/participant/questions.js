// What the kinds of question do on their page. Each listens on its own element, and so acts before the draft is saved.

import { part } from "../common/dom.js";
import { numberIn } from "./conditions.js";
import { saveDraft } from "./drafts.js";
import { setUpRank } from "./rank.js";
import { setUpSlider } from "./slider.js";

/**
 * @param {Element} parent
 * @param {string} selector
 */
const inputs = (parent, selector) => /** @type {HTMLInputElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * Runs a function now, and after each input.
 * @param {Element} element
 * @param {() => void} update
 */
function keepUpToDate(element, update) {
  element.addEventListener("input", update);
  update();
}

/** @param {HTMLFormElement} form */
export function setUpQuestions(form) {
  form.querySelectorAll(".slider").forEach(setUpSlider);
  form.querySelectorAll(".rank").forEach(setUpRank);
  form.querySelectorAll(".sum").forEach(setUpSum);
  form.querySelectorAll(".choice, .statement").forEach(setUpExclusive);
  form.querySelectorAll(".choice").forEach(setUpWriteIns);
  form.querySelectorAll("[data-length-of]").forEach(setUpLength);
  form.querySelectorAll(".clear").forEach(setUpClearing);
  form.addEventListener("refused", () => {
    for (const asked of inputs(form, "[data-skipped]")) {
      if (asked.parentElement?.querySelector(".error")?.textContent === asked.dataset.skipped) asked.value = "1";
    }
    saveDraft(form);
  });
}

/** @param {Element} group */
function setUpExclusive(group) {
  group.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.checked)) return;
    const others = inputs(group, "exclusive" in target.dataset ? "[type=checkbox]" : "[type=checkbox][data-exclusive]");
    for (const box of others) box.checked = box === target;
  });
}

/** @param {Element} question */
function setUpWriteIns(question) {
  keepUpToDate(question, () => {
    const chosen = inputs(question, ":checked").map((each) => each.value);
    for (const box of inputs(question, "[data-write-in]")) box.hidden = !chosen.includes(box.dataset.writeIn ?? "");
  });
}

/** @param {Element} question */
function setUpSum(question) {
  const readout = part(question, ".left", HTMLElement);
  const decimal = question.getAttribute("data-decimal") ?? ".";
  keepUpToDate(question, () => {
    const shares = inputs(question, "input").map((box) => numberIn(box.value, decimal) ?? 0);
    const exact = shares.reduce((rest, share) => rest - share, Number(question.getAttribute("data-total")));
    const left = Number(exact.toFixed(8));
    const wording = (left < 0 ? readout.dataset.over : readout.dataset.left) ?? "";
    readout.textContent = wording.replace("{number}", String(Math.abs(left)).replace(".", decimal));
    readout.classList.toggle("good", left === 0);
    readout.classList.toggle("over", left < 0);
  });
}

/** @param {Element} readout */
function setUpLength(readout) {
  const box = /** @type {HTMLInputElement} */ (document.getElementById(readout.getAttribute("data-length-of") ?? ""));
  keepUpToDate(box, () => {
    const wording = readout.getAttribute("data-wording") ?? "";
    readout.textContent = wording.replace("{number}", String([...box.value.trim()].length));
  });
}

/** @param {Element} button takes back the answer to the question before it */
function setUpClearing(button) {
  const question = part(button.parentElement ?? button, ".question", HTMLElement);
  const filled = () => inputs(question, "input:checked, [type=hidden]").filter((each) => each.value);
  keepUpToDate(question, () => button.classList.toggle("idle", !filled().length));
  button.addEventListener("click", () => {
    for (const field of filled()) {
      if (field.type === "hidden") field.value = "";
      else field.checked = false;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    question.tabIndex = -1;
    question.focus({ preventScroll: true });
  });
}
