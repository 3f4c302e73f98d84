// Numbers, endings and settings as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DECIMAL = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 2, signDisplay: "negative" });

/** @type {Record<Ending, string>} */
export const ENDINGS = {
  cleared: "Cleared",
  wall: "Hit the wall",
  body: "Hit its body",
  timeout: "Timed out",
  step_limit: "Step limit",
};

/** @param {number} value */
export const compact = (value) => COMPACT.format(value);

/** @param {number | null | undefined} value */
export function decimal(value) {
  if (value === null || value === undefined) return "–";
  if (Math.abs(value) >= 1e15) return value.toExponential(2);
  return (Math.abs(value) < 0.1 ? SMALL : DECIMAL).format(value).replace("-", "−");
}

/**
 * @param {number} count
 * @param {string} thing
 */
export const counted = (count, thing) => `${decimal(count)} ${thing}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 4);
  const value = count / 1024 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} secs */
export function duration(secs) {
  if (secs < 120) return `${secs} s`;
  return secs < 7200 ? `${Math.floor(secs / 60)} min` : `${Math.floor(secs / 3600)} h`;
}

/** @param {PoolSummary} pool */
export function titleOf({ name, kind, number }) {
  const kinds = { pool: "Pool", world: "dm_env_rpc world", session: "OpenEnv session" };
  return name || `${kinds[kind]} ${number}`;
}

/** @param {PoolSummary} pool */
export function mainSettings({ settings, has_fixed_apples }) {
  return [
    `${settings.size}×${settings.size}`,
    counted(settings.apples, has_fixed_apples ? "fixed apple" : "apple"),
    ...(settings.respawn ? ["respawn"] : []),
    settings.observation,
  ];
}

/** @param {PoolSummary} pool */
export function otherSettings({ settings, autoreset }) {
  const [start, count] = settings.levels;
  const rewards = Object.entries(settings.rewards).filter(([, reward]) => reward !== 0);
  const resets = { NextStep: "next-step", SameStep: "same-step", Disabled: "no" };
  return [
    ...(settings.radius ? [`radius ${settings.radius}`] : []),
    `${settings.actions} actions`,
    `${resets[autoreset]} autoreset`,
    `${compact(count)} level${count === 1 ? "" : "s"} from ${start}`,
    rewards.map(([name, reward]) => `${name} ${decimal(reward)}`).join(", ") || "no rewards",
    `timeout after ${decimal(settings.max_idle_steps)} idle steps`,
    ...(settings.max_episode_steps
      ? [`at most ${counted(settings.max_episode_steps, "step")}`]
      : []),
  ];
}

/** @param {EpisodeResult} result */
export function resultText({ ending, moves, episode_return }) {
  return `${ENDINGS[ending]} after ${counted(moves, "move")}, return ${decimal(episode_return)}`;
}
