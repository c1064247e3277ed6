// Change the labels of the tracks chosen in Review, after saying what that would do to any that cannot be seen.
import { ask, inTurn } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { askUser } from "../../core/dialogs.js";
import { number, plural } from "../../core/format.js";

export const MANY = 50; // more tracks than two stray keys should be able to change

// A choice is {ids, rows, wholesale}. `rows` are the tracks as shown, if there are few and all have been.
// `wholesale` means that all matches were selected at once. Both functions resolve to null if the user thinks again.

const look = (ids) => inTurn(() => ask("selection", { ids }));

export async function labelChoice({ ids, rows, wholesale }, wish) {
  const genres = await wish.genres();
  if (!genres) return null;
  if (rows && !wholesale) return change("label", { genres, add: wish.add }, { tracks: rows });

  const { labels, seen } = await look(ids);
  const names = genres.map((genre) => genre.name ?? genre).join("; ") || "none of your genres";
  const tracks = plural(ids.length, "track");
  const title = wish.add ? `Add ${names} to ${tracks}?` : `Label ${tracks} as ${names}?`;
  const own = wish.add ? 0 : labels.own;
  let answer = "go";
  if (own) {
    const keep = own < ids.length && wholesale ? [[`Keep ${number(own)}, label the rest`, "go"]] : [];
    const text = `You have labelled ${own < ids.length ? number(own) : "all"} of them one by one.`;
    answer = await askUser(title, text, [...keep, [`Replace ${plural(own, "label")}`, "replace"]]);
  } else if (ids.length > MANY && !wish.typed) answer = await askUser(title, null, [["Label them", "go"]]);
  const body = { genres, seen, add: wish.add, replace: answer === "replace", [wholesale ? "group" : "tracks"]: ids };
  return answer && change("label", body);
}

export async function unlabelChoice({ ids, rows }) {
  if (rows) return change("unlabel", {}, { tracks: rows });
  const { labels, seen } = await look(ids);
  const text = labels.own > 0 && `You gave ${number(labels.own)} of them one by one.`;
  const sure = !labels.tracks || (await askUser(`Remove ${plural(labels.tracks, "label")}?`, text, [["Remove", true]]));
  return sure && change("unlabel", { tracks: ids, seen });
}
