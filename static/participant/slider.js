// A slider that shows no thumb, and holds no answer, until it is touched.

import { part } from "../common/dom.js";

// As in style.css. The thumb's centre stops half of this short of each end.
const THUMB_REM = 1.6;
// A finger that moves less than this has tapped.
const TAP_PX = 10;

/**
 * The input itself rounds this to a step, and keeps it in its range.
 * @param {HTMLInputElement} range
 * @param {number} x
 */
function valueAt(range, x) {
  const { left, width } = range.getBoundingClientRect();
  const thumb = THUMB_REM * parseFloat(getComputedStyle(document.documentElement).fontSize);
  const share = (x - left - thumb / 2) / (width - thumb);
  return String(Number(range.min) + share * (Number(range.max) - Number(range.min)));
}

/**
 * A finger answers by a tap or by a sideways drag, and never by a scroll. Browsers do not agree on that: Chrome moves
 * the thumb as soon as a finger lands, and an iPhone not even at a tap beside it. So what they do is undone.
 * @param {HTMLInputElement} range
 * @param {HTMLInputElement} answer
 * @param {(value: string) => void} choose
 */
function followFinger(range, answer, choose) {
  /** @type {{ x: number, y: number, before: string, move: "tap" | "drag" | "scroll" } | undefined} */
  let touch;
  let isDown = false;

  const undoBrowser = (/** @type {Event} */ event) => {
    if (!isDown || !event.isTrusted) return;
    event.stopImmediatePropagation();
    range.value = answer.value || range.defaultValue;
  };
  range.addEventListener("input", undoBrowser, { capture: true });
  const onTouchStart = (/** @type {TouchEvent} */ event) => {
    isDown = true;
    // It cannot be cancelled if it only stops a page that is still gliding.
    if (touch && !event.cancelable) touch.move = "scroll";
  };
  range.addEventListener("touchstart", onTouchStart, { passive: false });
  for (const type of ["touchend", "touchcancel"]) {
    // The browser has its own say after the listeners.
    range.addEventListener(type, () => setTimeout(() => (isDown = Boolean(touch))));
  }

  range.addEventListener("pointerdown", ({ pointerType, clientX: x, clientY: y }) => {
    touch = pointerType === "mouse" ? undefined : { x, y, before: answer.value, move: "tap" };
  });
  range.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!touch) return;
    const [across, down] = [Math.abs(clientX - touch.x), Math.abs(clientY - touch.y)];
    if (touch.move === "tap" && Math.max(across, down) > TAP_PX) touch.move = across > down ? "drag" : "scroll";
    if (touch.move === "drag") choose(valueAt(range, clientX));
  });
  range.addEventListener("pointerup", ({ clientX }) => {
    if (touch && touch.move !== "scroll") choose(valueAt(range, clientX));
    touch = undefined;
  });
  // The browser has taken the finger for a scroll or a pinch after all.
  range.addEventListener("pointercancel", () => {
    if (touch && answer.value !== touch.before) choose(touch.before);
    touch = undefined;
  });
}

/** @param {Element} slider */
export function setUpSlider(slider) {
  const range = part(slider, "[type=range]", HTMLInputElement);
  const answer = part(slider, "[type=hidden]", HTMLInputElement);
  const readout = part(slider, ".readout", HTMLElement);
  const untouched = readout.textContent ?? "";
  const { wording = "", decimal = "." } = readout.dataset;

  /** @param {string} value empty for no answer */
  const take = (value) => {
    range.value = value || range.defaultValue;
    answer.value = value && range.value;
    slider.classList.toggle("touched", Boolean(value));
    if (value) {
      const number = document.createElement("span");
      number.dir = "ltr";
      number.textContent = range.value.replace("-", "−").replace(".", decimal);
      const [first, ...rest] = wording.split("{value}");
      readout.replaceChildren(first, ...rest.flatMap((words) => [number.cloneNode(true), words]));
      range.removeAttribute("aria-valuetext");
    } else {
      readout.textContent = untouched;
      range.setAttribute("aria-valuetext", untouched);
    }
  };
  /** @param {string} value */
  const choose = (value) => {
    answer.value = value;
    answer.dispatchEvent(new Event("input", { bubbles: true }));
  };

  answer.addEventListener("input", () => take(answer.value));
  followFinger(range, answer, choose);
  range.addEventListener("input", () => take(range.value));
  // A click on the unseen thumb changes nothing, so the browser reports no input.
  range.addEventListener("click", () => choose(range.value));
  range.addEventListener("keydown", (event) => {
    if (event.key === " " || (event.key === "Enter" && !answer.value)) {
      event.preventDefault();
      choose(range.value);
    }
  });
  const middle = slider.querySelector("button");
  middle?.addEventListener("click", () => choose(middle.value));
  take(answer.value);
}
