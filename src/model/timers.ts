/** `setTimeout` fires at once for a longer wait. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
