// Shows the page's times in the participant's own time zone.

export function localiseTimes() {
  for (const time of document.querySelectorAll("time")) {
    const language = document.documentElement.dataset.lang;
    time.textContent = new Date(time.dateTime).toLocaleString(language, { dateStyle: "full", timeStyle: "short" });
  }
}
