/** Spells out the characters that have no shape, with which one name could pass for another. */
export const visible = (value: string): string => value.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/** It is exact at any size. */
export const whole = (value: string | number | bigint = 0): string => BigInt(value).toLocaleString("en");

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const short = (value: number): string => compact.format(value);

export function duration(seconds: number): string {
  if (seconds === 0) return "0";
  if (seconds < 1) return `${short(seconds * 1000)} ms`;
  return seconds < 120 ? `${short(seconds)} s` : seconds < 7200 ? `${short(seconds / 60)} min` : `${short(seconds / 3600)} h`;
}

export function bytes(value: string): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(value), 1)) / 10), 4);
  return `${Number((Number(value) / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** Times are in UTC, as the API's are. */
export const clock = (millis: number): string => new Date(millis).toISOString().slice(11, 19);

export const moment = (at: string): string => at.slice(0, 19).replace("T", " ");
