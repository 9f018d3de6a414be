/** Gives numbers that are the same for one seed: from 0 up to 1, or whole ones below `below`. */
export function seeded(seed: number): (below?: number) => number {
  return (below) => {
    seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
    return below === undefined ? seed / 2 ** 32 : Math.floor((seed / 2 ** 32) * below);
  };
}
