export class SoldOut extends Error {}

export enum Cabin {
  Economy = "economy",
}

export async function save(city: string, cabin: Cabin): Promise<string> {
  if (city === "Nowhere") throw new RangeError("no such city: Nowhere");
  return `booked ${city} in ${cabin}`;
}

export const price: (city: string) => number = (city) => city.length;

export const quote = (city: string) => `${price(city)} euros`;

export class Desk {
  constructor(private region: string) {}

  rate(city: string) {
    return city.length;
  }

  async offer(city: string, nights: number) {
    return { text: `${this.region}: ${this.rate(city) * nights}` };
  }
}
