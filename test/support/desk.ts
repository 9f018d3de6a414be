import { inject } from 'vitest';

/** Asks the run's set-up for a shared server's port, or a program's command line. `null` if it cannot be had. */
export async function ask<T>(what: string): Promise<T | null> {
  const response = await fetch(`${inject('desk')}/${what}`);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T | null;
}
