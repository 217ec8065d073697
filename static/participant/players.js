// Runs a page's audio and video: one plays at a time, and each stimulus reports how much of it was played.

import { part } from "../common/dom.js";
import { saveDraft } from "./drafts.js";

// How much of a recording may be missing from one that counts as played through.
const SLACK_SECONDS = 0.5;

/** @typedef {[number, number]} Span */

/** @param {AbortSignal} signal ends when the page is replaced */
export function setUpPlayers(signal) {
  const players = /** @type {HTMLMediaElement[]} */ ([...document.querySelectorAll(".player")]);
  for (const player of players) {
    player.addEventListener("play", () => players.forEach((other) => other === player || other.pause()));
    player.addEventListener("error", () => offerReload(player));
    if (player.error) offerReload(player);
    if (player.nextElementSibling?.matches(".captions")) writeCaptions(player, player.nextElementSibling);
    const field = player.closest(".stimulus")?.querySelector("[name^=played_]");
    if (field instanceof HTMLInputElement) report(player, field, signal);
    // A player that came in another document has not begun to load, and a removed one would keep its connection.
    player.load();
    signal.addEventListener("abort", () => {
      player.removeAttribute("src");
      player.load();
    });
  }
}

/**
 * @param {HTMLMediaElement} player
 * @param {Element} place
 */
function writeCaptions(player, place) {
  const { track } = part(player, "track", HTMLTrackElement);
  track.mode = "hidden";
  track.addEventListener("cuechange", () => {
    const cues = /** @type {VTTCue[]} */ (Array.from(track.activeCues ?? []));
    place.textContent = cues.map((cue) => cue.getCueAsHTML().textContent).join("\n");
  });
}

/** @param {HTMLMediaElement} player */
function offerReload(player) {
  if (player.nextElementSibling?.matches(".caution")) return;
  const note = Object.assign(document.createElement("span"), { className: "note caution beside", role: "alert" });
  const label = document.querySelector("#status")?.getAttribute("data-try-again");
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  note.append(player.dataset.failed ?? "", button);
  player.after(note);
  button.addEventListener("click", () => {
    const at = player.currentTime;
    note.remove();
    player.load();
    player.currentTime = at;
    player.focus();
  });
}

/**
 * Keeps the field up to date. It is part of the page's draft, so a reload loses nothing that was played.
 * @param {HTMLMediaElement} player
 * @param {HTMLInputElement} field
 * @param {AbortSignal} signal
 */
function report(player, field, signal) {
  /** @type {{spans?: Span[], stalls?: number, finished?: boolean}} */
  const before = field.value.startsWith("{") ? JSON.parse(field.value) : {};
  let { spans = [], stalls = 0, finished = false } = before;
  const update = () => {
    if (signal.aborted) return;
    const { played } = player;
    spans = joined([...spans, ...Array.from({ length: played.length }, (_, at) => /** @type {Span} */ ([played.start(at), played.end(at)]))]);
    const seconds = spans.reduce((sum, [start, end]) => sum + end - start, 0);
    finished ||= seconds >= Math.max(player.duration - SLACK_SECONDS, 0.9 * player.duration);
    field.value = JSON.stringify({ seconds, stalls, finished, spans });
    if (field.form) saveDraft(field.form);
  };
  for (const type of ["timeupdate", "pause", "ended"]) player.addEventListener(type, update);
  let flowing = false;
  player.addEventListener("playing", () => (flowing = true));
  for (const type of ["seeking", "pause", "emptied"]) player.addEventListener(type, () => (flowing = false));
  player.addEventListener("waiting", () => {
    if (flowing && !player.seeking) stalls += 1;
    flowing = false;
    update();
  });
  update();
  if (!player.closest("[data-must-play]")) return;
  // Skipping ahead would leave a gap that nobody could find again.
  player.addEventListener("seeking", () => {
    const reached = spans.reduce((end, span) => (span[0] <= end + SLACK_SECONDS ? span[1] : end), 0);
    if (!finished && player.currentTime > reached + 0.05) player.currentTime = reached;
  });
  player.addEventListener("ratechange", () => {
    if (!finished && player.playbackRate > 1) player.playbackRate = 1;
  });
  document.addEventListener("visibilitychange", () => document.hidden && !finished && player.pause(), { signal });
}

/**
 * @param {Span[]} spans
 * @returns {Span[]} in order, with those that overlap made one
 */
function joined(spans) {
  /** @type {Span[]} */
  const whole = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = whole[whole.length - 1];
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else whole.push([start, end]);
  }
  return whole;
}
