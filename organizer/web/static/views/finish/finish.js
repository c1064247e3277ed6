// Finish: the tags, and the playlists.
import { h } from "../../core/dom.js";
import * as playlists from "./playlists.js";
import * as tags from "./tags.js";

export const element = h(".view.narrow", tags.element, playlists.element);

export function enter() {
  tags.forgetPlan();
  playlists.load();
}

export function update() {
  tags.update();
  playlists.update();
}
