// What the agents in TypeScript share.
import { z } from "zod";

export const PROMPT = "You are a travel assistant. Never guess: use the tools.";
export const SERVER = { command: "python3", args: ["mcp_server.py"] };
export const City = z.object({ city: z.string() });
export const Stay = City.extend({ nights: z.number() });
export const Forecast = City.extend({ degrees: z.number() });
export const Member = z.object({ user: z.string() });
export const Question = z.object({ input: z.string() });

export const getWeather = ({ city }) => `${city}: sunny, 23C`;

export function book({ city }) {
  if (city === "Nowhere") throw new Error("no such city: Nowhere");
  return `booked ${city}`;
}
