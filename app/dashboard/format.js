// Figures as people read them. What is unknown is a dash.

const known = (format) => (value) => (value === null || value === undefined ? "–" : format(value));
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const two = (number) => String(number).padStart(2, "0");

export const whole = known((value) => value.toLocaleString("en"));
export const short = known((value) => compact.format(value < 10 ? Math.round(value * 10) / 10 : Math.round(value)));
export const rate = known((value) => `${short(value)}/s`);
export const percent = known((share) => `${Math.round(share * 100)}%`);
export const bytes = known((value) => (value < 2 ** 30 ? `${Math.round(value / 2 ** 20)} MiB` : `${short(value / 2 ** 30)} GiB`));
export const duration = known((ms) => (ms < 1000 ? `${short(ms)} ms` : `${short(ms / 1000)} s`));
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export function clock(time) {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":");
}

export const moment = known((time) => {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return `${day} ${clock(time)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
});
