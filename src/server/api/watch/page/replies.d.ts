// What the server sends. The Rust files one folder up say what each field means.

type Ending = "wall" | "body" | "cleared" | "timeout" | "step_limit";

interface Timeline {
  size: number;
  path: number[];
  lengths: number[];
  headings: string;
  apples: [place: number, from: number, until: number | null][];
  crash: number | null;
  ending: Exclude<Ending, "step_limit"> | "running";
  cleared_at: number | null;
  is_cut: boolean;
}

interface PoolSummary {
  number: number;
  name: string;
  kind: "pool" | "world" | "session";
  num_envs: number;
  autoreset: "NextStep" | "SameStep" | "Disabled";
  settings: {
    size: number;
    apples: number;
    respawn: boolean;
    levels: [start: number, count: number];
    actions: string;
    observation: string;
    radius?: number;
    rewards: Record<string, number>;
    max_idle_steps: number;
    max_episode_steps?: number;
  };
  has_fixed_apples: boolean;
  memory_bytes: number;
  age_secs: number;
  steps: number;
  episodes: number;
  steps_per_sec: number;
  mean_return: number | null;
  trend: number[];
}

interface ServerReply {
  version: string;
  instance: string;
  steps_per_sec: number;
  memory_bytes: number;
  memory_max_bytes: number;
  connections: number;
  connections_max: number;
  pool_count: number;
  envs: number;
  matches: number;
  page: number;
  pages: number;
  pools: PoolSummary[];
}

interface PoolKey {
  instance: string;
  number: number;
  name: string;
}

interface EpisodeResult {
  ending: Ending;
  moves: number;
  apples: number;
  episode_return: number;
}

interface PoolReply extends PoolSummary {
  instance: string;
  followed: number;
  best: EpisodeResult[];
  worst: EpisodeResult[];
  latest: Record<number, EpisodeReply | null>;
  curves: {
    steps: number[];
    returns: number[];
    moves: number[];
    endings: Record<Ending, number[]>;
  };
}

interface EpisodeReply {
  env: number;
  level: number;
  result: EpisodeResult | null;
  row: string | null;
  start: { size: number; apples: number; respawn: boolean; level: number } | null;
  timeline: Timeline;
}

interface PlayReply {
  timeline: Timeline;
  written: number | null;
  proved: boolean | null;
}

interface Replies {
  server: ServerReply;
  pool: PoolReply;
  episode: EpisodeReply;
  play: PlayReply;
  rival: PlayReply;
}

interface TextPlace {
  field: "game" | "moves";
  line: number;
  column: number;
}
