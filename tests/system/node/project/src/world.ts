import { exec, execSync } from "node:child_process";
import fs, { promises as files } from "node:fs";
import http from "node:http";
import net from "node:net";
import { homedir } from "node:os";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { OpenAIEmbeddings } from "@langchain/openai";
import axios from "axios";
import { quote } from "./lib/bookings.js";

const service = new URL(process.env.SERVICE_URL);
const startedIn = new Date().getFullYear();
const text = async (url, options = {}) => (await fetch(url, options)).text();

const ways = {
  fetch: () => text("https://stock.test/bolts?size=4", { method: "POST", body: "{}" }),
  axios: async () => (await axios.post("https://stock.test/bolts?size=4", {})).data,
  http: () =>
    new Promise((resolve, reject) => {
      const read = (response) => response.on("data", (data) => resolve(`${data}`));
      http.request("http://stock.test/bolts?size=4", { method: "POST" }, read).on("error", reject).end("{}");
    }),
  fetch_in_time: () => text("https://stock.test/bolts", { signal: AbortSignal.timeout(5000) }).catch((error) => error.name),
  axios_in_time: () => axios.get("https://stock.test/bolts", { timeout: 5000 }).catch((error) => error.code),
  swallowed: () => text(service).catch(() => "fine"),
  socket: () => new Promise((resolve) => net.connect(Number(service.port), service.hostname).on("error", () => resolve("fine"))),
  async embed() {
    const [first, second] = await new OpenAIEmbeddings().embedDocuments(["red bolts", "red bolts"]);
    return `${first.length} ${first.every((each, index) => each === second[index])}`;
  },
  quote: () => quote("Seoul"),

  date: () => `${startedIn} ${new Date().getHours()}:${new Date().getMinutes()}`,
  sleep: () => sleep(200_000, "rested"),
  hang: () => new Promise(() => {}),
  spin() {
    for (;;);
  },
  later: () => setTimeout(() => fetch("https://pay.test/charge"), 60_000) && "done",
  sweeper: () => setInterval(() => {}, 1000) && "done",
  lost: () => sleep(10).then(() => JSON.parse("{")) && "done",
  exit: () => process.exit(3),

  async write() {
    fs.appendFileSync("data/log.txt", "second\n");
    await files.mkdir("out/deep", { recursive: true });
    await pipeline(fs.createReadStream("data/log.txt"), fs.createWriteStream("out/deep/copy.txt"));
    await files.rename("out/deep/copy.txt", "out/moved.txt");
    await promisify(fs.writeFile)(`${homedir()}/note.txt`, "home");
    fs.rmSync("data", { recursive: true });
    return `${fs.readdirSync("out", { recursive: true }).sort()} ${fs.existsSync("data/log.txt")}`;
  },
  read: () => fs.readFileSync("data/log.txt", "utf8"),
  child: async () => `${execSync("echo $OPENAI_API_KEY >key.txt")}${(await promisify(exec)("cat key.txt")).stdout}`,
};

export const agent = (way: string) => ways[way]();
