// Numbers and times as people read them.

const grouped = new Intl.NumberFormat("en");

export const number = (count) => grouped.format(count);

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded down, so that "100%" means all. */
export const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`;

export function clock(seconds) {
  const whole = Number.isFinite(seconds) ? Math.floor(seconds) : 0;
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function roughly(seconds) {
  if (seconds < 50) return "under a minute";
  return seconds < 5400
    ? `about ${plural(Math.round(seconds / 60), "minute")}`
    : `about ${plural(Math.round(seconds / 3600), "hour")}`;
}

/** As the library compares genres. */
export const fold = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");

/** As people search: without accents, spaces and punctuation. */
export const simplify = (text) =>
  fold(text)
    .normalize("NFD")
    .replace(/[\u0300-\u036f\s\p{P}]/gu, "");

export const megabytes = (bytes) => `${number(Math.ceil(bytes / 1e6))} MB`;

export const quoted = (track) => `“${track.title}”`;
