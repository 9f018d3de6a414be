// Hosts take turns. But where very many wait, a host's connection would be closed long before its next turn. So there
// a host that has just been served goes first, a few times in a row; then it waits for all the others again.

/** Fewer hosts than this all keep their connections between turns. */
export const MANY_HOSTS = 512;
/** So no host waits more than this many times as long as it would with plain turns. */
export const TURNS_IN_A_ROW = 8;
