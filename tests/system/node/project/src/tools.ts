import { Cabin, save } from "@/lib/bookings";
import { tool } from "langchain";
import { z } from "zod";

const schema = z.object({ city: z.string() });

export const getWeather = tool(({ city }) => `${city}: sunny`, { name: "get_weather", description: "Weather.", schema });

export const book = tool(({ city }) => save(city, Cabin.Economy), { name: "book", description: "Book.", schema });
