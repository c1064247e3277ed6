// A job's progress, and the files that it left out.
import { bar, button, h } from "../core/dom.js";
import { number, percent, plural, roughly } from "../core/format.js";

/** An element with `show(job, what)`. It is updated in place, so that its bar glides and its button keeps the focus. */
export function progress(stop) {
  const [text, meter] = [h("span.muted.grow"), bar(0)];
  const element = h(".stack", meter, h(".row", text, button("Stop", stop)));
  element.show = (job, what, before = "Looking for files…") => {
    element.hidden = !job?.running;
    if (element.hidden) return;
    const counting = job.done < job.total;
    meter.classList.toggle("endless", !counting);
    meter.firstChild.style.setProperty("--share", percent(job.done / (job.total || 1)));
    const left = job.seconds_left ? `, ${roughly(job.seconds_left)} left` : "";
    text.textContent = counting
      ? `${what} ${number(job.done)} of ${number(job.total)}${left}`
      : job.total
        ? "Finishing…"
        : before;
  };
  return element;
}

/** The files that a job left out, each with its cause. */
export const troubles = ({ trouble_count: count, troubles: first }, what, noun = "file") =>
  count > 0 &&
  h(
    "details",
    h("summary", `${plural(count, noun)} ${what}`),
    h(
      "ul.troubles.small",
      first.map(([path, cause]) => h("li.break", path, h("span.muted", `: ${cause}`))),
      count > first.length && h("li.muted", `and ${number(count - first.length)} more`),
    ),
  );
