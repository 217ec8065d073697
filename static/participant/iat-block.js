// Shows and times one block of any sorting task. It makes no request, and knows nothing of the server.

import { onPress } from "./iat-presses.js";

/**
 * @typedef {import("./iat-presses.js").Side} Side
 * @typedef {{ stimulus: number, side: Side }} Trial `stimulus` is a place in the list of elements
 * @typedef {{ first_side: Side | null, first_latency_ms: number | null, latency_ms: number | null, touched?: boolean }} Timing
 * @typedef {Timing & { stimulus: number, lost_focus: boolean }} Answer
 * @typedef {object} Block
 * @property {HTMLElement} stage shows one stimulus at a time
 * @property {HTMLElement} cross is unhidden after a wrong answer
 * @property {HTMLElement[]} stimuli
 * @property {Trial[]} trials
 * @property {number} pauseMs
 * @property {HTMLElement} [areas] takes taps
 * @property {{ ms: number, circle: HTMLElement, reminder: HTMLElement }} [deadline] with one, the first answer ends a trial
 */

const FEEDBACK_MS = 150;
const REMINDER_MS = 500;

/**
 * @param {Block} block
 * @returns {Promise<{ trials: Answer[], frame_rate: number | null, handler_timed_trials: number }>}
 */
export async function runBlock(block) {
  /** @type {Answer[]} */
  const answers = [];
  /** @type {number[]} */
  const frameGaps = [];
  let handlerTimedTrials = 0;
  let lostFocus = false;
  const noteLoss = () => {
    lostFocus = true;
  };
  window.addEventListener("blur", noteLoss);
  document.addEventListener("visibilitychange", noteLoss);
  for (const trial of block.trials) {
    lostFocus = !document.hasFocus();
    block.cross.hidden = true;
    block.stage.replaceChildren("+");
    const onset = await showAfterPause(block, block.stimuli[trial.stimulus], frameGaps);
    const { handlerTimed, ...timing } = await response(block, trial.side, onset);
    if (handlerTimed) handlerTimedTrials += 1;
    answers.push({ stimulus: trial.stimulus, ...timing, lost_focus: lostFocus });
    if (block.deadline) {
      const sign = timing.first_side === trial.side ? block.deadline.circle : block.cross;
      block.stage.replaceChildren();
      await (timing.first_side ? flash(sign, FEEDBACK_MS) : flash(block.deadline.reminder, REMINDER_MS));
    }
  }
  window.removeEventListener("blur", noteLoss);
  document.removeEventListener("visibilitychange", noteLoss);
  block.cross.hidden = true;
  block.stage.replaceChildren();
  const medianGap = frameGaps.sort((a, b) => a - b)[frameGaps.length >> 1];
  const frameRate = medianGap ? rounded(1000 / medianGap) : null;
  return { trials: answers, frame_rate: frameRate, handler_timed_trials: handlerTimedTrials };
}

/**
 * The smallest step of this browser's clock, in ms. Some browsers coarsen it for privacy.
 * @returns {number}
 */
export function clockStep() {
  const start = performance.now();
  let last = start;
  let smallest = Infinity;
  for (let ticks = 0; ticks < 20 && (ticks === 0 || last - start < 50); ) {
    const time = performance.now();
    if (time > last) {
      smallest = Math.min(smallest, time - last);
      last = time;
      ticks += 1;
    }
  }
  return rounded(smallest);
}

/**
 * @param {Block} block
 * @param {HTMLElement} stimulus
 * @param {number[]} frameGaps gains the time between the frames of the pause
 * @returns {Promise<number>} the onset, taken in the frame that draws the stimulus
 */
function showAfterPause(block, stimulus, frameGaps) {
  const due = performance.now() + block.pauseMs;
  return new Promise((resolve) => {
    let previous = 0;
    /** @param {number} frameTime */
    const onFrame = (frameTime) => {
      if (previous) frameGaps.push(frameTime - previous);
      previous = frameTime;
      if (performance.now() < due) {
        requestAnimationFrame(onFrame);
      } else {
        block.stage.replaceChildren(stimulus);
        // Not frameTime, which is when the frame began and can be well before this.
        resolve(performance.now());
      }
    };
    requestAnimationFrame(onFrame);
  });
}

/**
 * Waits for the correct side or, if the block has a deadline, for the first side or that deadline.
 * @param {Block} block
 * @param {Side} correct
 * @param {number} onset
 * @returns {Promise<Timing & { handlerTimed: boolean }>}
 */
function response({ cross, areas, deadline }, correct, onset) {
  const listening = new AbortController();
  return new Promise((resolve) => {
    /** @type {{ first_side: Side, first_latency_ms: number, touched: boolean } | undefined} */
    let first;
    let handlerTimed = false;
    onPress(areas, listening.signal, ({ side, time, stamped, touched }) => {
      const latency = rounded(time - onset);
      // A press stamped before the onset was queued during the pause.
      if (time < onset || (deadline && latency > deadline.ms)) return;
      if (!stamped && (!first || side === correct)) handlerTimed = true;
      first ??= { first_side: side, first_latency_ms: latency, touched };
      if (side === correct || deadline) {
        listening.abort();
        resolve({ ...first, latency_ms: Math.max(latency, first.first_latency_ms), handlerTimed });
      } else {
        cross.hidden = false;
      }
    });
    if (!deadline) return;
    const giveUp = () => {
      listening.abort();
      resolve({ first_side: null, first_latency_ms: null, latency_ms: null, handlerTimed });
    };
    // On a busy page, a press that was in time may still be queued when the timer fires. It is handled before a frame.
    setTimeout(() => requestAnimationFrame(giveUp), deadline.ms);
  });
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

/** @param {number} value */
function rounded(value) {
  return Math.round(value * 1000) / 1000;
}
