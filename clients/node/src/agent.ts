// Plays a batch of boards through the Play stream, with nothing but the proto file.
// Usage: npm start -- [ADDRESS]

import { fileURLToPath } from "node:url";
import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { Array__Output as PackedArray } from "./generated/dummy_snake/v1/Array.js";
import type { PlayRequest } from "./generated/dummy_snake/v1/PlayRequest.js";
import type { PlayResponse__Output as PlayResponse } from "./generated/dummy_snake/v1/PlayResponse.js";
import type { ProtoGrpcType } from "./generated/env.js";

const BOARDS = 100;
const SIZE = 12;
const APPLE = 1;
const HEAD_MIN = 7;
const CLEARED = 3n;
/** The change of row and column for each absolute action. */
const MOVES = [
  { down: -1, right: 0 },
  { down: 0, right: 1 },
  { down: 1, right: 0 },
  { down: 0, right: -1 },
];

/** The safe move that ends nearest to an apple. */
function choose(grid: Uint8Array, mask: Uint8Array): number {
  const cells = Array.from(grid, (code, i) => ({ code, y: Math.floor(i / SIZE), x: i % SIZE }));
  const head = present(cells.find(({ code }) => code >= HEAD_MIN));
  const apples = cells.filter(({ code }) => code === APPLE);
  const distances = MOVES.map(({ down, right }, action) => {
    const away = apples.map(
      ({ y, x }) => Math.abs(head.y + down - y) + Math.abs(head.x + right - x),
    );
    return mask[action] ? Math.min(...away) : Infinity;
  });
  return distances.indexOf(Math.min(...distances));
}

/** One env's bytes of an array. */
function row(array: PackedArray | null | undefined, env: number): Buffer {
  const { data } = present(array);
  const bytes = data.length / BOARDS;
  return data.subarray(env * bytes, (env + 1) * bytes);
}

function present<T>(value: T | null | undefined): T {
  if (value == null) throw new Error("the server's reply is incomplete");
  return value;
}

const protoFile = new URL("../../../proto/dummy_snake/v1/env.proto", import.meta.url);
const definition = loadSync(fileURLToPath(protoFile), {
  longs: Number,
  defaults: true,
  oneofs: true,
});
const { EnvService } = (loadPackageDefinition(definition) as unknown as ProtoGrpcType).dummy_snake
  .v1;
const client = new EnvService(process.argv[2] ?? "127.0.0.1:50051", credentials.createInsecure());
const stream = client.play();
const responses: AsyncIterator<PlayResponse, undefined> = stream[Symbol.asyncIterator]();

async function ask(request: PlayRequest): Promise<PlayResponse> {
  stream.write(request);
  const response = present((await responses.next()).value);
  if (response.refusal) throw new Error(response.refusal.message);
  return response;
}

const settings = { size: SIZE, actions: "ACTIONS_ABSOLUTE" } as const;
const { poolId } = present((await ask({ create: { settings, numEnvs: BOARDS } })).create);
let batch = present((await ask({ reset: { poolId, seed: 0 } })).reset?.batch);

// An env starts over when its episode ends. Only its first episode counts.
const playing = new Set(Array(BOARDS).keys());
let [eaten, cleared] = [0, 0];
while (playing.size > 0) {
  const packedActions = Uint8Array.from({ length: BOARDS }, (_, env) =>
    choose(row(batch.observations, env), row(batch.info?.actionMask, env)),
  );
  batch = present((await ask({ step: { poolId, packedActions } })).step?.batch);
  for (const env of playing) {
    if (row(batch.rewards, env).readDoubleLE() > 0) eaten += 1;
    if (row(batch.info?.ending, env).readBigInt64LE() === CLEARED) cleared += 1;
    if (row(batch.terminated, env)[0] || row(batch.truncated, env)[0]) playing.delete(env);
  }
}

await ask({ close: { poolId } });
stream.end();
// The service's Close method hides the client's own close().
client.getChannel().close();
console.log(`${BOARDS} boards, ${cleared} cleared, ${eaten} apples eaten`);
