// Brings a refused page's first error into view, and takes an error away once its question is answered.

import { showError } from "../common/dom.js";

/** @returns {boolean} whether the page has an error */
export function revealError() {
  const error = document.querySelector(".error:not(:empty)");
  if (!(error instanceof HTMLElement)) return false;
  const place = error.closest(".question") ?? error;
  if (place instanceof HTMLElement) {
    // Not its field: a second Enter on a slider would answer it, and a phone's keyboard would cover the message.
    place.tabIndex = -1;
    place.focus({ preventScroll: true });
  }
  place.scrollIntoView({ block: "start" });
  error.scrollIntoView({ block: "nearest" });
  return true;
}

/** @param {Event} event an input on the form */
export function dismissError({ target }) {
  const question = target instanceof Element ? target.closest(".question") : null;
  const error = question?.querySelector(".error:not(:empty)");
  if (!(error instanceof HTMLElement)) return;
  if ([...(question?.querySelectorAll(".statement") ?? [])].some((row) => !row.querySelector(":checked"))) return;
  // Its space stays, or else the answers would move under the pointer.
  error.style.minHeight = `${error.getBoundingClientRect().height}px`;
  showError(error.id.replace("error-", ""), "");
}
