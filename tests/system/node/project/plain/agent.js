import { next } from "./counter.js";

export default async (text) => `${text} ${next()}`;
