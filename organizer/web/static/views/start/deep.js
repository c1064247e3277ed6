// The deep pass: one button, which says first what it will download and how long it will take.
import { ask } from "../../core/api.js";
import { button, h, refill } from "../../core/dom.js";
import { megabytes, plural, roughly } from "../../core/format.js";
import { analysed, listening, state } from "../../core/state.js";
import { progress } from "../../parts/jobs.js";

const offer = h(".stack");
const meter = progress(() => ask("stop/scan", {}));
export const element = h(".card.stack", { hidden: true }, h("h2", "Listen more closely"), offer, meter);

export function draw(deep) {
  const job = state.jobs.scan?.kind === "deep" ? state.jobs.scan : null;
  element.hidden = !deep || !analysed();
  meter.show(job, "Listened to", "Getting the model…");
  if (deep) refill(offer, [deep, listening(), job?.error], () => drawOffer(deep, job));
}

function drawOffer({ on, models, downloads, tracks, seconds }, job) {
  if (job?.running) return h("p.muted", "You can go on labelling meanwhile. The guesses use it once it is done.");
  const names = models.join(" and ");
  const sized = downloads.map(({ name, size }) => (size ? `${name} (${megabytes(size)})` : name)).join(" and ");
  const disabled = listening();
  const cost = `${sized ? `It downloads ${sized} from Hugging Face` : "It downloads nothing"}, and takes ${roughly(seconds)} for ${plural(tracks, "track")}.`;
  return [
    h(
      "p.muted.break",
      on
        ? `The deep pass is on, with ${names}. Each scan keeps new tracks up to date.`
        : "The deep pass lets a neural network listen to every track as well, which makes more guesses right. Your music stays on this computer.",
      tracks > 0 && ` ${cost}`,
    ),
    job?.error && h("p.warning.break", job.error),
    h(
      ".row.wrap",
      (!on || tracks > 0) &&
        button(on ? "Go on with the deep pass" : "Start the deep pass", () => ask("deep", { on: true }), "", {
          disabled,
        }),
      on &&
        button(
          "Turn it off",
          () => ask("deep", { on: false }).then(() => element.dispatchEvent(new Event("change"))),
          ".quiet",
          { disabled },
        ),
    ),
  ];
}
