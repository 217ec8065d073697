// Runs either IAT for bench_timing.py, and notes each stimulus's onset without that IAT's help.

/* global initJsPsych, jsPsychIatHtml */

import { clockStep, runBlock } from "./static/participant/block-runner.js";
import { sortingTrial } from "./static/participant/sorting.js";

const BLOCK_MS = 50;
const PAUSE_MS = 50;

const onsets = [];
let onOnset = () => {};
let shown = null;

new MutationObserver(() => {
  const time = performance.now();
  const stimulus = document.querySelector(".stimulus");
  if (!stimulus || stimulus === shown) return;
  shown = stimulus;
  onsets.push(time);
  onOnset();
}).observe(document.body, { childList: true, subtree: true });

function keepBusy() {
  const end = performance.now() + BLOCK_MS;
  while (performance.now() < end);
  setTimeout(keepBusy, BLOCK_MS);
}

function element(className, text) {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}

const tasks = {
  async biaslab(sides) {
    const [stage, cross] = [element("stage", ""), element("cross", "X")];
    cross.hidden = true;
    document.body.append(stage, cross);
    const stimuli = sides.map((side) => element("stimulus", side));
    const trials = sides.map((side, stimulus) => ({ stimulus, side }));
    const result = await runBlock(trials, sortingTrial(document.body, { pauseMs: PAUSE_MS }, stimuli));
    return result.trials.map((trial) => trial.latency_ms);
  },

  async jsPsych(sides) {
    const jsPsych = initJsPsych({ default_iti: PAUSE_MS });
    await jsPsych.run(
      sides.map((side) => ({
        type: jsPsychIatHtml,
        stimulus: `<span class="stimulus">${side}</span>`,
        stim_key_association: side,
        left_category_key: "e",
        right_category_key: "i",
        display_feedback: true,
        force_correct_key_press: true,
        response_ends_trial: true,
      })),
    );
    return jsPsych.data.get().select("rt").values;
  },
};

let latencies;

window.bench = {
  clockStep,
  start(task, sides, busy) {
    latencies = tasks[task](sides);
    if (busy) keepBusy();
  },
  waitForOnset: (trial) =>
    new Promise((resolve, reject) => {
      onOnset = () => onsets.length > trial && resolve();
      onOnset();
      setTimeout(() => reject(new Error(`Trial ${trial + 1} never began`)), 10_000);
    }),
  results: async () => ({ latencies: await latencies, onsets }),
};
