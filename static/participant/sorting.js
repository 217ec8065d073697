// A trial of a sorting task: a fixation cross, a stimulus, an answer on the left or the right, and the feedback.

import { part } from "../common/dom.js";

const KEYS = { e: "left", i: "right" };
const FEEDBACK_MS = 150;
const REMINDER_MS = 500;

/** @typedef {{ pauseMs: number, deadlineMs?: number }} Rules without a deadline, a trial lasts until the correct side */

/**
 * @param {HTMLElement} task
 * @param {Rules} rules
 * @param {HTMLElement[]} stimuli
 * @returns {import("./block-runner.js").RunTrial<{ stimulus: number, side: string }>}
 */
export function sortingTrial(task, { pauseMs, deadlineMs }, stimuli) {
  const stage = part(task, ".stage", HTMLElement);
  const cross = part(task, ".cross", HTMLElement);
  return async ({ stimulus, side }, timer) => {
    stage.replaceChildren("+");
    const onset = await timer.drawAfter(pauseMs, () => stage.replaceChildren(stimuli[stimulus]));
    const ends = (/** @type {string} */ pressed) => {
      if (pressed === side || deadlineMs) return true;
      cross.hidden = false;
      return false;
    };
    const { first, lastMs } = await timer.response({ keys: KEYS, onset, deadlineMs, ends });
    stage.replaceChildren();
    if (deadlineMs) {
      const sign = !first ? ".reminder" : first.response === side ? ".circle" : ".cross";
      await flash(part(task, sign, HTMLElement), first ? FEEDBACK_MS : REMINDER_MS);
    } else {
      cross.hidden = true;
    }
    const firstAnswer = { first_side: first?.response ?? null, first_latency_ms: first?.ms ?? null };
    return { stimulus, ...firstAnswer, latency_ms: lastMs, touched: first?.touched };
  };
}

/**
 * @param {HTMLElement} sign
 * @param {number} ms
 */
async function flash(sign, ms) {
  sign.hidden = false;
  await new Promise((resolve) => setTimeout(resolve, ms));
  sign.hidden = true;
}
