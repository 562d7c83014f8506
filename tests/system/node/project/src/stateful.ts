import "dotenv/config";
import axios from "axios";
import { next } from "../plain/counter.js";
import required from "../plain/required.cjs";

let calls = 0;
globalThis.seen ??= [];

export function agent(text: string) {
  process.env.COUNT = `${process.env.COUNT ?? ""}1`;
  return [++calls, globalThis.seen.push(text), process.env.COUNT, next(), required.next(), process.env.REGION].join(" ");
}

export function inALibrary(text: string) {
  const before = axios.defaults.headers.common.Authorization;
  axios.defaults.headers.common.Authorization = text;
  return `${before}`;
}

export function onNodesObjects(place: string) {
  const owner = { global: globalThis, process, prototype: Array.prototype }[place];
  const before = owner.extra;
  Object.defineProperty(owner, "extra", { value: 1, enumerable: owner === process });
  return `${before}`;
}
